-- What a shard does for a router (deploy/router.sql).

-- PL/Proxy rewords an error and drops its fields, so the error travels as a value. The call is made
-- with the caller's own rights.
CREATE OR REPLACE FUNCTION seckill.relay(called regprocedure, arguments text[],
                                         OUT rows jsonb, OUT error jsonb)
LANGUAGE plpgsql AS $$
DECLARE
    call text;
    message text;
    detail text;
    hint text;
    schema_name text;
    table_name text;
    column_name text;
    datatype_name text;
    constraint_name text;
BEGIN
    SELECT pg_catalog.format('%s.%I(%s)', pronamespace::regnamespace, proname, (
        SELECT pg_catalog.string_agg(pg_catalog.format('$1[%s]::%s', n, type::regtype), ', ' ORDER BY n)
        FROM pg_catalog.unnest(proargtypes) WITH ORDINALITY AS parameters (type, n)))
    INTO STRICT call FROM pg_catalog.pg_proc WHERE oid = called;

    EXECUTE 'SELECT pg_catalog.jsonb_agg(r) FROM (SELECT * FROM ' || call || ') r'
    INTO rows USING arguments;
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS message = MESSAGE_TEXT, detail = PG_EXCEPTION_DETAIL,
        hint = PG_EXCEPTION_HINT, schema_name = SCHEMA_NAME, column_name = COLUMN_NAME,
        table_name = TABLE_NAME, datatype_name = PG_DATATYPE_NAME, constraint_name = CONSTRAINT_NAME;
    error := pg_catalog.jsonb_build_object(
        'errcode', SQLSTATE, 'message', message, 'detail', detail, 'hint', hint,
        'schema', schema_name, 'table', table_name, 'column', column_name,
        'datatype', datatype_name, 'constraint', constraint_name);
END
$$;
COMMENT ON FUNCTION seckill.relay IS 'private: calls a function for a router; returns its rows or its error';
