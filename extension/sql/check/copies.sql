-- Auditing what a bad copy of the database leaves behind. These are about no one sale.

CREATE OR REPLACE FUNCTION seckill.repeated_ids() RETURNS TABLE (problem text, detail text)
LANGUAGE sql STABLE AS $$
    SELECT 'repeated_id', format('%s ids that were given twice: %s, such as %s', kind, count(*), min(id))
    FROM (SELECT 'order', order_id FROM seckill.order_data GROUP BY order_id HAVING count(*) > 1
          UNION ALL
          SELECT 'event', first_id
          FROM (SELECT first_id, lag(last_id) OVER (ORDER BY last_id) AS previous
                FROM seckill.event_runs) runs
          WHERE first_id <= previous) AS repeated (kind, id)
    GROUP BY kind
$$;
COMMENT ON FUNCTION seckill.repeated_ids IS 'private: ids that two orders or two events have';

-- A shop may grant more by hand than an access has, so this looks only for what makes a role a manager.
CREATE OR REPLACE FUNCTION seckill.stray_access() RETURNS TABLE (problem text, detail text)
LANGUAGE sql STABLE AS $$
    WITH powers (grantee, power) AS (
        SELECT grantee, 'call seckill_grant()'
        FROM seckill.members JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid),
             aclexplode(coalesce(proacl, acldefault('f', proowner)))
        WHERE proname = 'seckill_grant' AND prosecdef AND grantee <> proowner
          AND EXISTS (SELECT FROM pg_namespace n, aclexplode(nspacl) u
                      WHERE n.oid = pronamespace AND u.grantee <> proowner)
        EXCEPT
        SELECT grantee, 'call seckill_grant()' FROM pg_attribute, aclexplode(attacl)
        WHERE attrelid = 'seckill.accesses'::regclass AND attname = 'manage'
        UNION ALL
        SELECT grantee, format('%s %s', lower(privilege_type), c.oid::regclass)
        FROM seckill.members JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid), aclexplode(relacl)
        WHERE relkind = 'r' AND grantee <> relowner
          AND (privilege_type IN ('INSERT', 'UPDATE', 'DELETE', 'TRUNCATE', 'TRIGGER')
               OR relname = 'secrets')
    )
    SELECT 'stray_access',
           format('%s has privileges that no access gave: %s, such as to %s',
                  CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, count(*), min(power))
    FROM powers GROUP BY grantee
$$;
COMMENT ON FUNCTION seckill.stray_access IS 'private: roles that could take over, and are no managers';
