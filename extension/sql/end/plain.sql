
-- A role with an access gains what an update has added to it.
DO $$
DECLARE
    added CONSTANT text[] :=
        ARRAY(SELECT o.identity FROM seckill.members, pg_identify_object(classid, objid, 0) o);
    due record;
BEGIN
    CREATE OR REPLACE VIEW seckill.members AS TABLE seckill.own_objects;
    FOR due IN
        SELECT DISTINCT p.privilege, grantee::regrole AS role
        FROM pg_attribute, aclexplode(attacl), seckill.privileges p
        WHERE attrelid = 'seckill.accesses'::regclass AND grantee <> 0
          AND attname = ANY (p.accesses) AND p.identity = ANY (added)
    LOOP
        EXECUTE format('GRANT %s TO %s', due.privilege, due.role);
    END LOOP;
END
$$;

COMMIT;
