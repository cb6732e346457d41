-- Who may do what. Access is made of ordinary privileges, so it is dumped, inherited and dropped
-- like any other.

-- A role has been granted an access if it may read that column.
CREATE OR REPLACE VIEW seckill.accesses AS
SELECT true AS sell, true AS settle, true AS manage, true AS accounts;
COMMENT ON VIEW seckill.accesses IS 'private: its column privileges record each seckill_grant()';

-- "manage" has every public function and view. To give one to another access, name it here.
CREATE OR REPLACE VIEW seckill.access_lists (names, accesses) AS
SELECT names::name[], accesses::text[] FROM (VALUES
    ('{seckill_execute, seckill_execute_batch, seckill_execute_many, seckill_checkout,
       seckill_checkout_batch, seckill_release, seckill_claim, seckill_challenge, seckill_expose,
       seckill_gate_wait, seckill_enter, seckill_enter_batch, seckill_leave, seckill_redeem}',
     '{sell}'),
    ('{seckill_confirm, seckill_cancel, seckill_extend, seckill_expire, seckill_return,
       seckill_subscribe, seckill_unsubscribe, seckill_events, seckill_acknowledge,
       seckill_refunded, seckill_refund_failed, seckill_record_refund, seckill_record_stray,
       payments, refunds, orders, returns, consumers, entries}',
     '{settle}'),
    ('{seckill_deliver, seckill_retry_delivery, seckill_retry_deliveries, seckill_skip_delivery,
       deliveries}',
     '{settle}'),
    ('{seckill_pay_token, seckill_sold_out, seckill_result, seckill_orders_of, seckill_entry, seckill_tickets,
       seckill_entries_of, seckill_ahead,
       seckill_invitation, seckill_bill, sales, groups, draws}',
     '{sell, settle}'),
    ('{seckill_book, seckill_change_seats}', '{sell}'),
    ('{seckill_reseat}', '{settle}'),
    ('{seat_maps}', '{sell, settle}'),
    ('{seckill_sweep, seckill_keep_sweeping, seckill_has_worker, seckill_await_standby, settings}',
     '{sell, settle, accounts}')
) AS lists (names, accesses);
COMMENT ON VIEW seckill.access_lists IS 'private: which accesses, besides manage, have which names';

CREATE OR REPLACE VIEW seckill.privileges AS
WITH RECURSIVE everyone (accesses) AS (VALUES ('{sell,settle,manage,accounts}'::text[])),
public_objects (classid, objid, name, accesses) AS (
    -- seckill_http and the router's relay run with their caller's rights, and so give none.
    SELECT classid, objid, proname,
           CASE WHEN nspname = 'seckill_http' OR proname = 'relay' THEN (TABLE everyone)
                WHEN proname ~ '^(seckill_)?(account|session)_' THEN '{accounts}' END
    FROM seckill.members JOIN pg_proc p ON (p.tableoid, p.oid) = (classid, objid)
                         JOIN pg_namespace n ON n.oid = pronamespace
    WHERE proname ~ '^(seckill|account|session)_' OR nspname = 'seckill_http' OR proname = 'relay'
    UNION ALL
    SELECT classid, objid, relname, NULL
    FROM seckill.members JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
    WHERE relkind = 'v' AND obj_description(objid, 'pg_class') !~ '^private'
    UNION ALL
    SELECT tableoid, oid, NULL, (TABLE everyone)
    FROM pg_namespace WHERE nspname IN ('seckill', 'seckill_http', 'seckill_definer')
), needs (classid, objid, is_granted, accesses) AS (
    SELECT classid, objid, true, coalesce(o.accesses, l.accesses) || '{manage}'
    FROM public_objects o LEFT JOIN seckill.access_lists l ON o.accesses IS NULL AND o.name = ANY (l.names)
    UNION
    -- A view reads other views as its owner, but calls functions as its reader.
    SELECT m.classid, m.objid, m.classid = 'pg_proc'::regclass, n.accesses
    FROM needs n JOIN pg_rewrite r ON n.classid = 'pg_class'::regclass AND r.ev_class = n.objid
                 JOIN pg_depend d ON (d.classid, d.objid) = (r.tableoid, r.oid)
                 JOIN seckill.members m ON (m.classid, m.objid) = (d.refclassid, d.refobjid)
)
SELECT CASE o.type WHEN 'schema' THEN 'USAGE ON SCHEMA ' WHEN 'view' THEN 'SELECT ON '
                   ELSE 'EXECUTE ON ROUTINE ' END || o.identity COLLATE "C" AS privilege,
       array_agg(DISTINCT access) AS accesses, o.identity
FROM needs, unnest(accesses) AS access, pg_identify_object(classid, objid, 0) o
WHERE is_granted
GROUP BY o.type, o.identity;
COMMENT ON VIEW seckill.privileges IS 'private: the privileges that make up each access';

CREATE OR REPLACE FUNCTION seckill.set_access(role regrole, access text, is_granted boolean)
RETURNS void
LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    kept text[];
    wanted record;
BEGIN
    access := lower(seckill.trimmed(access) COLLATE "C");
    PERFORM seckill.require(EXISTS (SELECT FROM pg_roles WHERE oid = role), 'role must name a role'),
            seckill.require(access IN ('sell', 'settle', 'manage', 'accounts'),
                            'access must be sell, settle, manage or accounts');

    -- Two transactions that grant on one object do not wait for each other: the second fails.
    LOCK TABLE seckill.accesses IN SHARE UPDATE EXCLUSIVE MODE;

    -- After a restore with --no-acl, only our schemas keep anyone from the functions in them.
    IF has_function_privilege('public', 'seckill.set_access(regrole, text, boolean)', 'EXECUTE') THEN
        CALL seckill.seal(0);
    END IF;
    EXECUTE format(CASE WHEN is_granted THEN 'GRANT SELECT (%I) ON seckill.accesses TO %s'
                        ELSE 'REVOKE SELECT (%I) ON seckill.accesses FROM %s' END, access, role);

    kept := ARRAY(SELECT attname::text FROM pg_attribute, aclexplode(attacl)
                  WHERE attrelid = 'seckill.accesses'::regclass AND grantee = role);
    FOR wanted IN SELECT * FROM seckill.privileges WHERE access = ANY (accesses) LOOP
        IF is_granted THEN
            EXECUTE format('GRANT %s TO %s', wanted.privilege, role);
        ELSIF NOT wanted.accesses && kept THEN
            EXECUTE format('REVOKE %s FROM %s', wanted.privilege, role);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.set_access IS 'private: grants or revokes the privileges of an access';

CREATE OR REPLACE FUNCTION seckill_grant(role regrole, access text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN seckill.set_access(role, access, true);
COMMENT ON FUNCTION seckill_grant IS 'give a role sell, settle, manage or accounts access';

CREATE OR REPLACE FUNCTION seckill_revoke(role regrole, access text) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN seckill.set_access(role, access, false);
COMMENT ON FUNCTION seckill_revoke IS 'take one access from a role, and leave its others whole';

