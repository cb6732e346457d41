-- Spreadsheets. The gateway has decoded each, and split it into rows of cells.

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

CREATE OR REPLACE FUNCTION seckill_http.admin_read_sheet(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.reply('{"rows":' || body || '}');
COMMENT ON FUNCTION seckill_http.admin_read_sheet IS 'private: POST /v1/admin/sheets';

-- The header is the first row that has one of the known names, in any spelling. Without one it is the
-- first of the widest, whose names the caller will refuse. It becomes an empty object, as do a title
-- and blank rows, so that an error's row is the spreadsheet's.
CREATE OR REPLACE FUNCTION seckill_http.sheet(body text, VARIADIC known text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    file CONSTANT jsonb := body;
    names text[];
    header_row bigint;
    objects jsonb;
BEGIN
    SELECT header.names, n INTO names, header_row
    FROM jsonb_path_query(file, '$[0 to 99]') WITH ORDINALITY AS rows (cells, n),
         LATERAL (SELECT array_agg(coalesce(name, cell) ORDER BY i) AS names, count(name) > 0 AS is_known,
                         count(nullif(cell, '')) AS filled
                  FROM jsonb_array_elements_text(cells) WITH ORDINALITY AS c (cell, i)
                  LEFT JOIN unnest(known) AS name
                       ON translate(name, '_', '') = translate(lower(cell COLLATE "C"), ' _-', '')) header
    ORDER BY is_known DESC, CASE WHEN NOT is_known THEN header.filled END DESC, n LIMIT 1;

    PERFORM seckill_http.require_row(false, 1, known[1], 'must name the columns, such as ' || known[1])
    FROM unnest(names) AS name WHERE name ~ '^[0-9]+$' AND NOT names && known;
    PERFORM seckill_http.require_row(false, header_row, left(min(name), 64),
                                     format('names the column %s twice', left(min(name), 64)))
    FROM unnest(names) AS name WHERE name <> '' GROUP BY lower(name COLLATE "C") HAVING count(*) > 1;
    -- Sorting a sheet can move the header down among its rows.
    PERFORM seckill_http.require_row(false, n, '', format('has values, but the header is row %s', header_row))
    FROM jsonb_array_elements(file) WITH ORDINALITY AS rows (cells, n)
    WHERE n < header_row AND jsonb_array_length(jsonb_path_query_array(cells, '$[*] ? (@ != "")')) > 1
      AND EXISTS (SELECT FROM unnest(known) AS name
                  WHERE cells ->> (array_position(names, name) - 1) ~ '^[0-9]+$');
    PERFORM seckill_http.require_row(false, n, '', format('has a value in column %s, which has no name', i))
    FROM jsonb_array_elements(file) WITH ORDINALITY AS rows (cells, n),
         jsonb_array_elements_text(cells) WITH ORDINALITY AS c (cell, i)
    WHERE n > header_row AND cell <> '' AND coalesce(names[i], '') = '';

    SELECT jsonb_agg((SELECT coalesce(jsonb_object_agg(names[i], cell), '{}')
                      FROM jsonb_array_elements_text(cells) WITH ORDINALITY AS c (cell, i)
                      WHERE cell <> '' AND n > header_row) ORDER BY n)
    INTO objects FROM jsonb_array_elements(file) WITH ORDINALITY AS rows (cells, n);
    PERFORM seckill_http.require_row(objects @? '$[*].*', coalesce(header_row, 1), known[1],
                                     'must name the columns, and have rows under it');
    RETURN objects;
END
$$;
COMMENT ON FUNCTION seckill_http.sheet IS 'private: rows of cells as objects, keyed by the header';

-- The ids are read here too, so they get one spelling.
CREATE OR REPLACE FUNCTION seckill_http.import_rows(body text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    objects CONSTANT jsonb := seckill_http.sheet(body, 'sale_id', 'group_id');
BEGIN
    PERFORM seckill_http.require_row(false, n, name, format(
                'must have plain digits as its %s, not "%s"', name, left(object ->> name, 40)))
    FROM jsonb_array_elements(objects) WITH ORDINALITY AS rows (object, n),
         unnest('{sale_id,group_id}'::text[]) AS name
    WHERE object ->> name !~* '^(none|null)$' AND seckill_http.as_bigint(object ->> name) IS NULL;
    RETURN objects;
END
$$;
COMMENT ON FUNCTION seckill_http.import_rows IS 'private: rows of cells as the objects of seckill_load()';

CREATE OR REPLACE FUNCTION seckill_http.loaded(objects jsonb, query jsonb) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    total CONSTANT bigint :=
        @extschema@.seckill_load(objects, query ->> 'time_zone', query ->> 'date_order');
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
    query CONSTANT jsonb := seckill_http.parameters(request, 'check', 'time_zone', 'date_order');
    is_check CONSTANT boolean := seckill_http.choice(query, 'check', 'true', 'false');
    shown text;
    schema text;
    code text;
    member text;
    row_number text;
BEGIN
    PERFORM seckill_http.require(request -> 'query' -> 'check' IS DISTINCT FROM '""', 'check',
                                 'check must be true or false.');
    shown := seckill_http.loaded(seckill_http.import_rows(body), query);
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
