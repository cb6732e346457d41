-- Leaves nothing in the shop's schema that runs with the owner's rights.
--
-- A dump of this edition makes each function anew. After --no-acl, or under default privileges,
-- strangers may then call it. But they cannot use a schema of ours, so the real function goes there,
-- and its public name only passes the call on. That one's body is a string, because the schema is
-- checked when it is parsed.

DO $$
DECLARE
    f record;
BEGIN
    IF to_regnamespace('seckill_definer') IS NULL THEN
        CREATE SCHEMA seckill_definer;
    ELSIF (SELECT pg_get_userbyid(nspowner) FROM pg_namespace WHERE nspname = 'seckill_definer')
          <> current_user THEN
        RAISE duplicate_schema USING
            MESSAGE = 'schema "seckill_definer" already exists and belongs to another role';
    END IF;
    COMMENT ON SCHEMA seckill_definer IS 'private: what the public functions call, to run as their owner';

    FOR f IN
        SELECT p.*, pg_get_functiondef(oid) AS definition,
               (SELECT string_agg('$' || n, ', ' ORDER BY n) FROM generate_series(1, pronargs) n) AS passed
        FROM pg_proc p JOIN seckill.members ON (classid, objid) = (tableoid, oid)
        WHERE prosecdef AND pronamespace = '@extschema@'::regnamespace
    LOOP
        EXECUTE regexp_replace(f.definition, 'FUNCTION [^.]+', 'FUNCTION seckill_definer');
        EXECUTE format('COMMENT ON FUNCTION seckill_definer.%I(%s) IS %L', f.proname,
                       pg_get_function_identity_arguments(f.oid), 'private: the work of its namesake');
        EXECUTE format(
            'CREATE OR REPLACE FUNCTION %s.%I(%s) RETURNS %s LANGUAGE sql %s %s AS %L',
            f.pronamespace::regnamespace, f.proname, pg_get_function_arguments(f.oid),
            pg_get_function_result(f.oid), CASE WHEN f.provolatile = 's' THEN 'STABLE' END,
            CASE WHEN f.proretset THEN 'ROWS ' || f.prorows END,
            format('SELECT %s seckill_definer.%I(%s)',
                   CASE WHEN f.proretset OR f.prorettype = 'record'::regtype THEN '* FROM' END,
                   f.proname, f.passed));
    END LOOP;
END
$$;
