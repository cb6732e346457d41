-- pg_dump takes the contents of every logged table and of every sequence.
DO $$
DECLARE
    relation regclass;
BEGIN
    FOR relation IN
        SELECT oid FROM pg_class JOIN seckill.members ON (classid, objid) = (tableoid, oid)
        WHERE relkind IN ('r', 'S') AND relpersistence = 'p' ORDER BY oid
    LOOP
        PERFORM pg_extension_config_dump(relation, '');
    END LOOP;
END
$$;

-- Only a dump's script turns row security off. copies/restoring.sql says what the lock is for.
SELECT pg_advisory_lock_shared(seckill.loader_lock()) WHERE current_setting('row_security') = 'off';

