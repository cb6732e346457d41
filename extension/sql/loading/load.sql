-- Creating many sales and groups at once. The columns are the arguments of the functions that create
-- one, as the catalog has them, so a new setting needs nothing here.

CREATE OR REPLACE FUNCTION seckill.column_key(name text) RETURNS text
LANGUAGE sql STABLE
RETURN translate(lower(CASE WHEN name COLLATE "C" ~ '^[ -~]*$' THEN name
                            ELSE seckill.plainly_typed(name) END COLLATE "C"), ' _-', '');
COMMENT ON FUNCTION seckill.column_key IS 'private: the same for starts_at, Starts At and startsAt';

CREATE OR REPLACE FUNCTION seckill.creator(name name) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (SELECT jsonb_build_object(
                   'function', p.oid::regproc,
                   'required', p.proargnames[:p.pronargs - p.pronargdefaults],
                   'columns', jsonb_object_agg(seckill.column_key(a.name), ARRAY[a.name, a.type::text]))
        FROM pg_proc p, unnest(p.proargnames, p.proargtypes::regtype[]) AS a (name, type)
        WHERE p.proname = creator.name AND p.pronamespace = to_regnamespace('@extschema@')
        GROUP BY p.oid, p.proargnames, p.pronargs, p.pronargdefaults);
COMMENT ON FUNCTION seckill.creator IS 'private: one of our functions, with its arguments by key';

CREATE OR REPLACE FUNCTION seckill.is_empty_cell(value jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN coalesce(seckill.trimmed(value #>> '{}') = '', false);
COMMENT ON FUNCTION seckill.is_empty_cell IS 'private: whether a cell is a blank string';

-- It writes nothing, so its subtransaction takes no transaction id.
CREATE OR REPLACE FUNCTION seckill.call_for(creator jsonb, cells jsonb, zone text, zones jsonb)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    cell record;
    setting jsonb;
    name text;
    given text[] := '{}';
    arguments text[] := '{}';
BEGIN
    FOR cell IN SELECT key, value FROM jsonb_each(cells) WHERE NOT seckill.is_empty_cell(value) LOOP
        setting := creator -> 'columns' -> seckill.column_key(cell.key);
        name := coalesce(setting ->> 0, left(cell.key, 63));
        CONTINUE WHEN setting IS NULL AND cell.value = 'null';
        IF setting IS NULL THEN
            RAISE data_exception USING MESSAGE = 'there is no such setting';
        ELSIF name = ANY (given) THEN
            RAISE data_exception USING MESSAGE = 'it is given twice';
        END IF;
        given := given || name;
        arguments := arguments || format('%I => %L::%s', name, seckill.read_cell(
            cell.value, (setting ->> 1)::regtype, zone, zones), setting ->> 1);
    END LOOP;

    FOR name IN SELECT jsonb_array_elements_text(creator -> 'required') LOOP
        IF name <> ALL (given) THEN
            RAISE data_exception USING MESSAGE = 'it is missing';
        END IF;
    END LOOP;
    RETURN format('SELECT %s(%s)', creator ->> 'function', array_to_string(arguments, ', '));
EXCEPTION WHEN data_exception THEN
    RAISE invalid_parameter_value USING MESSAGE = SQLERRM, CONSTRAINT = 'invalid', COLUMN = name;
END
$$;
COMMENT ON FUNCTION seckill.call_for IS 'private: the statement that creates what a row describes';

CREATE OR REPLACE FUNCTION seckill_load(rows jsonb, time_zone text DEFAULT NULL) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = off SET datestyle = 'ISO, YMD' AS $$
DECLARE
    for_sales CONSTANT jsonb := seckill.creator('seckill_create_sale');
    for_groups CONSTANT jsonb := seckill.creator('seckill_create_group');
    zones CONSTANT jsonb := seckill.zone_names();
    zone CONSTANT text := zones ->> lower(seckill.trimmed(time_zone) COLLATE "C");
    row_number bigint;
    cells jsonb;
    is_group boolean;
    created bigint := 0;
    code text;
    blamed text;
BEGIN
    PERFORM seckill.require(jsonb_typeof(rows) = 'array', 'rows must be a JSON array of objects'),
            seckill.require(zone IS NOT NULL OR coalesce(seckill.trimmed(time_zone), '') = '',
                            'time_zone must name an IANA zone, such as Europe/Berlin');
    SELECT min(n) INTO row_number FROM jsonb_array_elements(rows) WITH ORDINALITY AS r (value, n)
    WHERE jsonb_typeof(value) <> 'object';
    PERFORM seckill.require(row_number IS NULL,
                            format('rows must each be an object, and row %s is not', row_number));

    BEGIN
        -- Groups go first, so that a member may stand above its group.
        FOR row_number, cells, is_group IN
            SELECT r.n, r.value, 'groupid' = ANY (filled.keys) AND 'saleid' <> ALL (filled.keys)
            FROM jsonb_array_elements(rows) WITH ORDINALITY AS r (value, n),
                 LATERAL (SELECT array_agg(seckill.column_key(c.key)) AS keys FROM jsonb_each(r.value) c
                          WHERE c.value <> 'null' AND NOT seckill.is_empty_cell(c.value)) filled
            WHERE filled.keys IS NOT NULL ORDER BY 3 DESC, 1
        LOOP
            EXECUTE seckill.call_for(CASE WHEN is_group THEN for_groups ELSE for_sales END, cells,
                                     zone, zones);
            created := created + 1;
        END LOOP;
    EXCEPTION WHEN data_exception OR unique_violation OR no_data_found OR object_in_use THEN
        GET STACKED DIAGNOSTICS code = CONSTRAINT_NAME, blamed = COLUMN_NAME;
        RAISE USING ERRCODE = SQLSTATE, SCHEMA = 'seckill', CONSTRAINT = code, COLUMN = blamed,
            DATATYPE = row_number,
            MESSAGE = format('row %s, column %s: %s', row_number, blamed, SQLERRM);
    END;
    RETURN created;
END
$$;
COMMENT ON FUNCTION seckill_load IS 'create sales and groups from objects, all or none';
