-- Refuses a database that the plain edition must not go into.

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

    -- The script runs the steps of an update by this. schema.sql refuses a schema of another role's.
    PERFORM set_config('seckill_plain.installed', '{}', true);
    IF NOT EXISTS (SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                   WHERE (nspname, relname, pg_get_userbyid(nspowner))
                         = ('seckill', 'edition', current_user)) THEN
        RETURN;
    END IF;
    SELECT *, string_to_array(version, '.')::int[] AS numbers INTO installed FROM seckill.edition;
    IF installed.numbers > string_to_array('@version@', '.')::int[] THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('seckill %s is installed, and this is the older @version@',
                             installed.version);
    ELSIF installed.schema <> '@extschema@' THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('seckill is installed in schema "%s"', installed.schema),
            HINT = format('Use the script of "make plain PLAIN_SCHEMA=%s".', installed.schema);
    END IF;
    PERFORM set_config('seckill_plain.installed', installed.numbers::text, true);
END
$$;
