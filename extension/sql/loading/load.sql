-- Creating many sales and groups at once. The columns are the arguments of the functions that create
-- one, as the catalog has them, so a new setting needs nothing here.

CREATE OR REPLACE FUNCTION seckill.column_key(name text) RETURNS text
LANGUAGE sql STABLE
RETURN translate(lower(seckill.plainly_typed(name) COLLATE "C"), ' _-', '');
COMMENT ON FUNCTION seckill.column_key IS 'private: the same for starts_at, Starts At and startsAt';

-- What the storefront shows of a sale's details may have a column of its own.
CREATE OR REPLACE FUNCTION seckill.creator(name name) RETURNS jsonb
LANGUAGE sql STABLE
RETURN (SELECT jsonb_build_object(
                   'function', p.oid::regproc,
                   'required', p.proargnames[:p.pronargs - p.pronargdefaults],
                   'columns', jsonb_object_agg(seckill.column_key(a.name), ARRAY[a.name, a.type::text])
                              || '{"listprice": ["list_price", "numeric", "details"],
                                   "description": ["description", "text", "details"],
                                   "picture": ["picture", "text", "details"]}')
        FROM pg_proc p, unnest(p.proargnames, p.proargtypes::regtype[]) AS a (name, type)
        WHERE p.proname = creator.name AND p.pronamespace = to_regnamespace('@extschema@')
        GROUP BY p.oid, p.proargnames, p.pronargs, p.pronargdefaults);
COMMENT ON FUNCTION seckill.creator IS 'private: one of our functions, with its arguments by key';

CREATE OR REPLACE FUNCTION seckill.is_empty_cell(value jsonb) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN coalesce(seckill.trimmed(value #>> '{}') = '', false);
COMMENT ON FUNCTION seckill.is_empty_cell IS 'private: whether a cell is a blank string';

CREATE OR REPLACE FUNCTION seckill.refuse_row(row_number bigint, blamed text, message text,
                                              state text DEFAULT '22023', code text DEFAULT 'invalid')
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE USING ERRCODE = state, SCHEMA = 'seckill', CONSTRAINT = code, COLUMN = blamed,
        DATATYPE = row_number, MESSAGE = format('row %s, column %s: %s', row_number, blamed, message);
END
$$;
COMMENT ON FUNCTION seckill.refuse_row IS 'private: raises an error that names a row and a column';

CREATE OR REPLACE FUNCTION seckill.require_known_columns(rows jsonb, known jsonb) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    SELECT seckill.refuse_row(min(n), (array_agg(name ORDER BY n, name))[1], format(
               'no setting is named %s', left(string_agg(format('"%s"', name), ', ' ORDER BY n, name), 10000)))
    FROM (SELECT left(c.key, 63) COLLATE "C" AS name, min(r.n) AS n
          FROM jsonb_array_elements(rows) WITH ORDINALITY AS r (value, n), jsonb_each(r.value) c
          WHERE c.value <> 'null' AND NOT seckill.is_empty_cell(c.value)
          GROUP BY c.key HAVING NOT known ? seckill.column_key(c.key)) unknown
    HAVING count(*) > 0;
END;
COMMENT ON FUNCTION seckill.require_known_columns IS 'private: names all unknown columns at once';

-- It writes nothing, so its subtransaction takes no transaction id.
CREATE OR REPLACE FUNCTION seckill.call_for(creator jsonb, cells jsonb, customs jsonb) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    cell record;
    name text;
    literal text;
    given text[] := '{}';
    arguments text[] := '{}';
    details jsonb := '{}';
BEGIN
    FOR cell IN SELECT value, setting
                FROM jsonb_each(cells), LATERAL (SELECT creator -> 'columns' -> seckill.column_key(key)) s (setting)
                WHERE setting IS NOT NULL AND NOT seckill.is_empty_cell(value) LOOP
        name := cell.setting ->> 0;
        IF name = ANY (given) THEN
            RAISE data_exception USING MESSAGE = 'it is given twice';
        END IF;
        given := given || name;
        literal := seckill.read_cell(cell.value, name, (cell.setting ->> 1)::regtype, customs);
        IF name = 'details' THEN
            details := coalesce(literal::jsonb, '{}') || details;
        ELSIF cell.setting ->> 2 = 'details' THEN
            details := details || jsonb_strip_nulls(jsonb_build_object(name, literal));
        ELSE
            arguments := arguments || format('%I => %L::%s', name, literal, cell.setting ->> 1);
        END IF;
    END LOOP;

    FOR name IN SELECT jsonb_array_elements_text(creator -> 'required') LOOP
        IF name <> ALL (given) THEN
            RAISE data_exception USING MESSAGE = 'it is missing';
        END IF;
    END LOOP;
    RETURN format('SELECT %s(%s, details => %L::jsonb)', creator ->> 'function',
                  array_to_string(arguments, ', '), details);
EXCEPTION WHEN data_exception THEN
    RAISE invalid_parameter_value USING MESSAGE = SQLERRM, CONSTRAINT = 'invalid', COLUMN = name;
END
$$;
COMMENT ON FUNCTION seckill.call_for IS 'private: the statement that creates what a row describes';

CREATE OR REPLACE FUNCTION seckill_load(rows jsonb, time_zone text DEFAULT NULL,
                                        date_order text DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = off SET datestyle = 'ISO, YMD' AS $$
DECLARE
    for_sales CONSTANT jsonb := seckill.creator('seckill_create_sale');
    for_groups CONSTANT jsonb := seckill.creator('seckill_create_group');
    zones CONSTANT jsonb := seckill.zone_names();
    customs CONSTANT jsonb := jsonb_build_object(
        'zones', zones, 'zone', zones -> lower(seckill.trimmed(time_zone) COLLATE "C"),
        'date_order', nullif(lower(seckill.trimmed(date_order) COLLATE "C"), ''));
    row_number bigint;
    cells jsonb;
    is_group boolean;
    first_row bigint;
    created bigint := 0;
    code text;
    blamed text;
BEGIN
    PERFORM seckill.require(jsonb_typeof(rows) = 'array', 'rows must be a JSON array of objects'),
            seckill.require(customs ->> 'zone' IS NOT NULL OR coalesce(seckill.trimmed(time_zone), '') = '',
                            'time_zone must name an IANA zone, such as Europe/Berlin'),
            seckill.require(coalesce(customs ->> 'date_order' IN ('dmy', 'mdy'), true),
                            'date_order must be dmy or mdy');
    SELECT min(n) INTO row_number FROM jsonb_array_elements(rows) WITH ORDINALITY AS r (value, n)
    WHERE jsonb_typeof(value) <> 'object';
    PERFORM seckill.require(row_number IS NULL,
                            format('rows must each be an object, and row %s is not', row_number));
    PERFORM seckill.require_known_columns(rows, for_sales -> 'columns');

    BEGIN
        -- Groups go first, so that a member may stand above its group.
        FOR row_number, cells, is_group, first_row IN
            SELECT r.n, r.value, filled ? 'groupid' AND NOT filled ? 'saleid',
                   min(r.n) OVER (PARTITION BY filled ->> 'groupid', filled ->> 'saleid')
            FROM jsonb_array_elements(rows) WITH ORDINALITY AS r (value, n),
                 LATERAL (SELECT jsonb_object_agg(seckill.column_key(c.key), c.value) FROM jsonb_each(r.value) c
                          WHERE c.value <> 'null' AND NOT seckill.is_empty_cell(c.value)) f (filled)
            WHERE filled IS NOT NULL ORDER BY 3 DESC, 1
        LOOP
            EXECUTE seckill.call_for(CASE WHEN is_group THEN for_groups ELSE for_sales END, cells, customs);
            created := created + 1;
        END LOOP;
    EXCEPTION WHEN data_exception OR unique_violation OR no_data_found OR object_in_use THEN
        GET STACKED DIAGNOSTICS code = CONSTRAINT_NAME, blamed = COLUMN_NAME;
        IF is_group AND code = 'sale_exists' THEN
            PERFORM seckill.refuse_row(row_number, 'sale_id', CASE
                WHEN first_row < row_number THEN format('it is missing here or in row %s, since only one '
                                                        'row with this group_id can be the group', first_row)
                ELSE 'it is missing, so this row is a new group, but its group_id is taken' END, SQLSTATE, code);
        END IF;
        PERFORM seckill.refuse_row(row_number, blamed, SQLERRM, SQLSTATE, code);
    END;
    RETURN created;
END
$$;
COMMENT ON FUNCTION seckill_load IS 'create sales and groups from objects, all or none';
