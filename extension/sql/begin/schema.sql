-- The schema, and helpers that every part uses.

-- Whoever can create objects in the schema could plant some for privileged functions to call.
DO $$
DECLARE
    existing pg_catalog.pg_namespace;
BEGIN
    SELECT * INTO existing FROM pg_catalog.pg_namespace WHERE nspname = 'seckill';
    IF NOT FOUND THEN
        CREATE SCHEMA seckill;
        COMMENT ON SCHEMA seckill IS 'views and private tables of the seckill extension';
    ELSIF pg_catalog.pg_get_userbyid(existing.nspowner) <> current_user THEN
        RAISE duplicate_schema USING
            MESSAGE = 'schema "seckill" already exists and belongs to another role',
            HINT = 'Rename or drop that schema first.';
    END IF;
END
$$;

-- The message starts with the name of what is wrong. Our errors carry a code in CONSTRAINT and that
-- name in COLUMN, so that no program has to read their text.
CREATE OR REPLACE FUNCTION seckill.require(condition boolean, message text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF condition IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = message, SCHEMA = 'seckill',
            CONSTRAINT = 'invalid', COLUMN = split_part(message, ' ', 1);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require IS 'private: raises SQLSTATE 22023 unless the condition holds';

CREATE OR REPLACE FUNCTION seckill.trimmed(value text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN pg_catalog.btrim(value, E' \t\r\n');
COMMENT ON FUNCTION seckill.trimmed IS 'private: the text without white space around it';

