-- A sale's orders, for operators and payment systems.
--
-- Just after a rush the statistics say that the sale has few orders, and a plan made from them sorts
-- them all for each page. So subqueries hide the keys and the limit from the planner, which then
-- walks the primary key and stops at the end of the page.

CREATE OR REPLACE FUNCTION seckill_http.admin_list_orders(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    query CONSTANT jsonb :=
        seckill_http.parameters(request, 'state', 'buyer_id', 'q', 'sort', 'limit', 'after');
    sort CONSTANT text :=
        coalesce(seckill_http.choice(query, 'sort', 'oldest', 'newest', 'latest'), 'oldest');
    after CONSTANT record := seckill_http.after_place(query, sort = 'latest');
    max_items CONSTANT int := seckill_http.page_limit(query);
    sought CONSTANT text := nullif(seckill_http.trimmed(query ->> 'q'), '');
    matches bigint[];
    source refcursor;
BEGIN
    IF sought IS NOT NULL THEN
        matches := ARRAY(SELECT o.order_id FROM @extschema@.seckill_result(id, sought) o)
                   || seckill_http.as_bigint(ltrim(sought, '#'));
    END IF;

    OPEN source FOR EXECUTE format(
        'SELECT %s, seckill_http.json_of(o::seckill.orders)
         FROM (SELECT * FROM seckill.orders
               WHERE sale_id = (SELECT $1) AND ($3 IS NULL OR %s)
                 AND ($4 IS NULL OR state = ANY ($4)) AND ($5 IS NULL OR buyer_id = $5)
                 AND ($6 IS NULL OR order_id = ANY ($6))
               ORDER BY %s LIMIT (SELECT $7)) o',
        VARIADIC CASE sort
            WHEN 'oldest' THEN ARRAY['order_id::text', 'order_id > (SELECT $3)', 'order_id']
            WHEN 'newest' THEN ARRAY['order_id::text', 'order_id < (SELECT $3)', 'order_id DESC']
            -- Each connection takes ids in blocks, so their order is only roughly that of time. An
            -- index by time would cost every purchase; this reads the sale's orders instead.
            ELSE ARRAY['seckill_http.place(created_at, order_id)',
                       '(created_at, order_id) < ($2, $3)', 'created_at DESC, order_id DESC']
        END)
    USING id, after.moment, after.id, seckill_http.order_states(query), query ->> 'buyer_id', matches,
          max_items + 1;
    RETURN seckill_http.if_sale_exists(
        id, seckill_http.reply(seckill_http.page('orders', source, max_items)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_orders IS 'private: GET /v1/admin/sales/{sale_id}/orders';

-- The gateway asks for each piece when the client has taken the last, and writes the cells as CSV.
CREATE OR REPLACE FUNCTION seckill_http.admin_export_orders(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    piece_rows CONSTANT int := 1000;
    id CONSTANT bigint := seckill_http.path_id(request);
    query CONSTANT jsonb := seckill_http.parameters(request, 'columns', 'after');
    after CONSTANT bigint := seckill_http.whole(query, 'after');
    -- Programs read this file by position, so more columns come only when asked for.
    width CONSTANT int := CASE WHEN seckill_http.choice(query, 'columns', 'all') IS NULL THEN 13 END;
    headers jsonb := jsonb_build_object(
        'content-type', 'text/csv; charset=utf-8',
        'content-disposition', format('attachment; filename="sale-%s-orders.csv"', id));
    lines json[];
    last_id bigint;
BEGIN
    EXECUTE 'SELECT array_agg(to_json(ARRAY(
                        SELECT value FROM json_each_text(seckill_http.json_of(o::seckill.orders)::json)
                        LIMIT $4)) ORDER BY order_id), max(order_id)
             FROM (SELECT * FROM seckill.orders
                   WHERE sale_id = (SELECT $1) AND ($2 IS NULL OR order_id > (SELECT $2))
                   ORDER BY order_id LIMIT (SELECT $3)) o'
    INTO lines, last_id USING id, after, piece_rows, width;

    IF cardinality(lines) = piece_rows THEN
        headers['next'] := to_jsonb(last_id::text);
    END IF;
    IF after IS NULL THEN
        lines := to_json(ARRAY(SELECT json_object_keys(seckill_http.json_of(NULL::seckill.orders)::json)
                               LIMIT width)) || lines;
    END IF;
    RETURN seckill_http.if_sale_exists(
        id, seckill_http.reply(to_json(coalesce(lines, '{}'))::text, 200, headers));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_export_orders
IS 'private: GET /v1/admin/sales/{sale_id}/orders.csv';

-- The buyer is named in the body, which no access log keeps.
CREATE OR REPLACE FUNCTION seckill_http.admin_forget(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.reply(format('{"orders":%s}',
                                 seckill_http.call('seckill_forget', seckill_http.members(body))));
COMMENT ON FUNCTION seckill_http.admin_forget IS 'private: POST /v1/admin/buyers/forget';
