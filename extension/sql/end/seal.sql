-- Applies to everything above.

-- Nobody but the owner starts with a privilege: not PUBLIC, and not a role that ALTER DEFAULT
-- PRIVILEGES would have let read the secrets. An update makes the shop's grants again afterwards.
CREATE OR REPLACE PROCEDURE seckill.seal(role regrole DEFAULT NULL)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT DISTINCT object,
               CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee
        FROM (SELECT 'ROUTINE ' || oid::regprocedure, coalesce(proacl, acldefault('f', proowner)),
                     proowner
              FROM pg_proc JOIN seckill.members ON (classid, objid) = (tableoid, oid)
              UNION ALL
              SELECT oid::regclass::text, relacl, relowner
              FROM pg_class JOIN seckill.members ON (classid, objid) = (tableoid, oid)
              UNION ALL
              SELECT c.oid::regclass::text, attacl, relowner
              FROM pg_class c JOIN seckill.members ON (classid, objid) = (c.tableoid, c.oid)
                              JOIN pg_attribute ON attrelid = c.oid AND NOT attisdropped
              UNION ALL
              SELECT 'SCHEMA ' || oid::regnamespace, nspacl, nspowner
              FROM pg_namespace JOIN seckill.members ON (classid, objid) = (tableoid, oid)
        ) AS objects (object, privileges, owner), aclexplode(privileges)
        WHERE grantee <> owner AND grantee = coalesce(role, grantee)
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', granted.object, granted.grantee);
    END LOOP;
END
$$;
COMMENT ON PROCEDURE seckill.seal IS 'private: revokes all from a role, from PUBLIC (0), or from all but the owner';

CALL seckill.seal();

