\set ON_ERROR_STOP on
-- seckill @version@, the plain SQL edition. The database's owner installs or updates it with
--
--     psql -f seckill-plain.sql
--
-- Make joins it from the files in extension/sql/. It is one transaction.

BEGIN;

-- Whoever can create objects in the functions' schema must not get them into ours.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL check_function_bodies = off;
SET LOCAL client_min_messages = warning;
SET LOCAL standard_conforming_strings = on;
SET LOCAL jit = off;

DO $$
DECLARE
    installed record;
BEGIN
    IF current_setting('server_version_num')::int < 150000 THEN
        RAISE feature_not_supported USING MESSAGE = 'seckill needs PostgreSQL 15 or later';
    ELSIF to_regnamespace('@extschema@') IS NULL THEN
        RAISE invalid_schema_name USING MESSAGE = 'schema "@extschema@" does not exist',
            HINT = 'Create it, or name another with "make plain PLAIN_SCHEMA=name".';
    ELSIF EXISTS (SELECT FROM pg_extension WHERE extname = 'seckill') THEN
        RAISE duplicate_object USING MESSAGE = 'this database has the seckill extension',
            HINT = 'To change editions, move the data to another database.';
    END IF;

    -- The next part refuses a schema of another role's.
    IF NOT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                   WHERE (nspname, relname, pg_get_userbyid(nspowner))
                         = ('seckill', 'edition', current_user)) THEN
        RETURN;
    END IF;
    SELECT * INTO installed FROM seckill.edition;
    IF string_to_array(installed.version, '.')::int[] > string_to_array('@version@', '.')::int[] THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('seckill %s is installed, and this is the older @version@',
                             installed.version);
    ELSIF installed.schema <> '@extschema@' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('seckill is installed in schema "%s"', installed.schema),
            HINT = format('Use the script of "make plain PLAIN_SCHEMA=%s".', installed.schema);
    END IF;
    PERFORM set_config('seckill_plain.old_objects', array_agg(objid)::text, true) FROM seckill.members;
END
$$;

