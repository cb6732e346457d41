-- A spreadsheet of sales. The gateway has split it into rows of cells, and seckill_load() judges them.

CREATE OR REPLACE FUNCTION seckill_http.require_row(condition boolean, row_number bigint,
                                                    column_name text, objection text)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- In the form of seckill_load()'s errors.
    IF condition IS NOT TRUE THEN
        RAISE invalid_parameter_value USING MESSAGE = format('row %s %s', row_number, objection),
            SCHEMA = 'seckill', COLUMN = column_name, DATATYPE = row_number;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_http.require_row IS 'private: refuses the file unless the condition holds';

-- The header and blank rows become empty objects, so that an error's row is the spreadsheet's.
CREATE OR REPLACE FUNCTION seckill_http.import_rows(body text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    file CONSTANT jsonb := body;
    names text[];
    header_row bigint;
BEGIN
    -- The ids are read here too, so they get one spelling.
    SELECT ARRAY(SELECT regexp_replace(lower(jsonb_array_elements_text(cells) COLLATE "C"),
                                       '^(sale|group)[ _-]*id$', '\1_id')), n
    INTO names, header_row
    FROM jsonb_array_elements(file) WITH ORDINALITY AS lines (cells, n)
    WHERE cells @? '$[*] ? (@ != "")' ORDER BY n LIMIT 1;

    PERFORM seckill_http.require_row(names && '{sale_id,group_id}', coalesce(header_row, 1), 'sale_id',
                                     'must name the columns, such as sale_id, name and stock');
    PERFORM seckill_http.require_row(false, header_row, left(name, 64),
                                     format('names the column %s twice', left(name, 64)))
    FROM unnest(names) AS name WHERE name <> '' GROUP BY name HAVING count(*) > 1;
    PERFORM seckill_http.require_row(false, n, '', format('has a value in column %s, which has no name', i))
    FROM jsonb_array_elements(file) WITH ORDINALITY AS lines (cells, n),
         jsonb_array_elements_text(cells) WITH ORDINALITY AS line (cell, i)
    WHERE cell <> '' AND coalesce(names[i], '') = '';
    PERFORM seckill_http.require_row(false, n, names[i], format('must have plain digits as its %s', names[i]))
    FROM jsonb_array_elements(file) WITH ORDINALITY AS lines (cells, n),
         jsonb_array_elements_text(cells) WITH ORDINALITY AS line (cell, i)
    WHERE n > header_row AND names[i] IN ('sale_id', 'group_id') AND cell !~* '^(|none|null)$'
      AND seckill_http.as_bigint(cell) IS NULL;

    RETURN (SELECT jsonb_agg((SELECT coalesce(jsonb_object_agg(names[i], cell), '{}')
                              FROM jsonb_array_elements_text(cells) WITH ORDINALITY AS line (cell, i)
                              WHERE cell <> '' AND n > header_row) ORDER BY n)
            FROM jsonb_array_elements(file) WITH ORDINALITY AS lines (cells, n));
END
$$;
COMMENT ON FUNCTION seckill_http.import_rows IS 'private: rows of cells as the objects of seckill_load()';

CREATE OR REPLACE FUNCTION seckill_http.loaded(objects jsonb, time_zone text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    total CONSTANT bigint := @extschema@.seckill_load(objects, time_zone);
    items text[] := '{}';
    bytes int := 0;
    id bigint;
BEGIN
    FOR id IN SELECT coalesce(seckill_http.as_bigint(object ->> 'sale_id'),
                              seckill_http.as_bigint(object ->> 'group_id'))
              FROM jsonb_array_elements(objects) AS object WHERE object <> '{}' LOOP
        EXIT WHEN bytes >= seckill_http.page_bytes();
        items := array_append(items, coalesce(seckill_http.sale_json(id), seckill_http.group_json(id)));
        bytes := bytes + octet_length(items[cardinality(items)]);
    END LOOP;
    RETURN format('{"count":%s,"rows":[%s]}', total, array_to_string(items, ','));
END
$$;
COMMENT ON FUNCTION seckill_http.loaded IS 'private: loads the objects, and shows what they became';

-- A check does the whole import and undoes it, so it cannot judge differently.
CREATE OR REPLACE FUNCTION seckill_http.admin_import(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    query CONSTANT jsonb := seckill_http.parameters(request, 'check', 'time_zone');
    is_check CONSTANT boolean := seckill_http.choice(query, 'check', 'true', 'false');
    shown text;
    schema text;
    code text;
    member text;
    row_number text;
BEGIN
    PERFORM seckill_http.require(request -> 'query' -> 'check' IS DISTINCT FROM '""', 'check',
                                 'check must be true or false.');
    shown := seckill_http.loaded(seckill_http.import_rows(body), query ->> 'time_zone');
    IF is_check THEN
        RAISE SQLSTATE 'SK200';
    END IF;
    RETURN seckill_http.reply(shown, 201);
EXCEPTION
    WHEN SQLSTATE 'SK200' THEN
        RETURN seckill_http.reply(shown);
    WHEN invalid_parameter_value OR unique_violation OR no_data_found THEN
        GET STACKED DIAGNOSTICS schema = SCHEMA_NAME, code = CONSTRAINT_NAME, member = COLUMN_NAME,
                                row_number = PG_DATATYPE_NAME;
        IF schema <> 'seckill' OR row_number = '' THEN
            RAISE;
        END IF;
        RETURN seckill_http.problem(
            CASE SQLSTATE WHEN '23505' THEN 409 ELSE 400 END, coalesce(nullif(code, ''), 'invalid'), SQLERRM,
            jsonb_strip_nulls(jsonb_build_object('member', nullif(member, ''), 'row', row_number::int))::text);
END
$$;
COMMENT ON FUNCTION seckill_http.admin_import IS 'private: POST /v1/admin/sales/import';
