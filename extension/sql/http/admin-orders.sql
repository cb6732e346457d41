-- The orders of a sale, or of a group's members, as pages and as a file.
--
-- Just after a rush the statistics say that the sale has few orders, and a plan made from them sorts
-- them all for each page. So subqueries hide the keys and the limit from the planner, which then
-- walks the primary key and stops at the end of the page.

CREATE OR REPLACE FUNCTION seckill_http.admin_list_orders(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    ids CONSTANT bigint[] := seckill_http.sale_or_members(id);
    query CONSTANT jsonb :=
        seckill_http.parameters(request, 'state', 'buyer_id', 'q', 'sort', 'limit', 'after');
    sort CONSTANT text :=
        coalesce(seckill_http.choice(query, 'sort', 'oldest', 'newest', 'latest'), 'oldest');
    after CONSTANT record := seckill_http.after_place(query, sort = 'latest');
    max_items CONSTANT int := seckill_http.page_limit(query);
    matches bigint[];
    source refcursor;
BEGIN
    IF seckill_http.trimmed(query ->> 'q') <> '' THEN
        matches := ARRAY(SELECT o.order_id FROM seckill_http.orders_meant(query ->> 'q', ids) o
                         UNION
                         SELECT o.order_id FROM unnest(seckill_http.buyers_meant(query ->> 'q')) AS buyer,
                                                @extschema@.seckill_orders_of(buyer) o);
    END IF;

    OPEN source FOR EXECUTE format(
        'SELECT %s, seckill_http.named(seckill_http.order_json(o::seckill.orders, true), sale_id)
         FROM (SELECT o.* FROM unnest($1) AS member,
                   LATERAL (SELECT * FROM seckill.orders
                            WHERE sale_id = (SELECT member) AND ($3 IS NULL OR %s)
                              AND ($4 IS NULL OR state = ANY ($4)) AND ($5 IS NULL OR buyer_id = $5)
                              AND ($6 IS NULL OR order_id = ANY ($6))
                            ORDER BY %3$s LIMIT (SELECT $7)) o
               ORDER BY %3$s LIMIT $7) o',
        VARIADIC CASE sort
            WHEN 'oldest' THEN ARRAY['order_id::text', 'order_id > (SELECT $3)', 'order_id']
            WHEN 'newest' THEN ARRAY['order_id::text', 'order_id < (SELECT $3)', 'order_id DESC']
            -- Each connection takes ids in blocks, so their order is only roughly that of time. An
            -- index by time would cost every purchase; this reads the sale's orders instead.
            ELSE ARRAY['seckill_http.place(created_at, order_id)',
                       '(created_at, order_id) < ($2, $3)', 'created_at DESC, order_id DESC']
        END)
    USING ids, after.moment, after.id, seckill_http.order_states(query), query ->> 'buyer_id', matches,
          max_items + 1;
    RETURN seckill_http.if_sale_exists(
        id, seckill_http.reply(seckill_http.page('orders', source, max_items)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_orders IS 'private: GET /v1/admin/sales/{sale_id}/orders';

CREATE OR REPLACE FUNCTION seckill_http.exported(o seckill.orders) RETURNS json
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN seckill_http.json_of(o);
END
$$;
COMMENT ON FUNCTION seckill_http.exported IS 'private: an order, with a member for each column of the export';

CREATE OR REPLACE FUNCTION seckill_http.export_columns(query jsonb) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    known CONSTANT text[] := ARRAY(SELECT json_object_keys(seckill_http.exported(NULL)));
    chosen CONSTANT text[] := seckill_http.choices(query, 'columns', VARIADIC known || '{all}');
BEGIN
    PERFORM seckill_http.require(count(*) = count(DISTINCT name), 'columns', 'columns names one twice.')
    FROM unnest(chosen) AS name;
    RETURN CASE WHEN 'all' <> ALL (chosen) THEN chosen ELSE known END;
END
$$;
COMMENT ON FUNCTION seckill_http.export_columns IS 'private: the columns that are asked for, or all';

-- The gateway asks for each piece when the client has taken the last, and writes the cells as CSV.
-- A cell in an array of its own is a number, and any other is text.
CREATE OR REPLACE FUNCTION seckill_http.admin_export_orders(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    piece_rows CONSTANT int := 1000;
    id CONSTANT bigint := seckill_http.path_id(request);
    query CONSTANT jsonb := seckill_http.parameters(request, 'columns', 'after');
    names CONSTANT text[] := seckill_http.export_columns(query);
    after CONSTANT bigint[] := ARRAY[seckill_http.as_bigint(split_part(query ->> 'after', '_', 1)),
                                     seckill_http.as_bigint(split_part(query ->> 'after', '_', 2))];
    cells CONSTANT text := string_agg(format(CASE name WHEN 'price' THEN 'ARRAY[o ->> %L]' ELSE 'o ->> %L' END,
                                             name), ', ') FROM unnest(names) AS name;
    headers jsonb := jsonb_build_object(
        'content-type', 'text/csv; charset=utf-8',
        'content-disposition', format('attachment; filename="sale-%s-orders.csv"', id));
    rows json[] := '{}';
    more json[];
    member bigint;
    last_id bigint;
BEGIN
    FOR member IN SELECT m FROM unnest(seckill_http.sale_or_members(id)) AS m
                  WHERE m >= coalesce(after[1], m) ORDER BY m LOOP
        EXECUTE format(
            'SELECT array_agg(json_build_array(%s) ORDER BY order_id), max(order_id)
             FROM (SELECT order_id, seckill_http.exported(o)::jsonb AS o FROM seckill.orders o
                   WHERE sale_id = (SELECT $1) AND ($2 IS NULL OR order_id > (SELECT $2))
                   ORDER BY order_id LIMIT (SELECT $3)) piece', cells)
        INTO more, last_id
        USING member, CASE member WHEN after[1] THEN after[2] END, piece_rows - cardinality(rows);
        rows := rows || more;
        IF cardinality(rows) = piece_rows THEN
            headers['next'] := to_jsonb(format('%s_%s', member, last_id));
            EXIT;
        END IF;
    END LOOP;

    IF NOT query ? 'after' THEN
        rows := to_json(names) || rows;
    END IF;
    RETURN seckill_http.if_sale_exists(id, seckill_http.reply(to_json(rows)::text, 200, headers));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_export_orders
IS 'private: GET /v1/admin/sales/{sale_id}/orders.csv';
