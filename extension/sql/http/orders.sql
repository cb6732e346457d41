-- A buyer's own orders.

-- The amounts are those of the order's whole basket.
CREATE OR REPLACE FUNCTION seckill_http.order_details(o seckill.orders, is_for_operator boolean) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT row_to_json(details)::text
            FROM (SELECT b.total::text, b.to_pay::text, b.paid::text, b.refunded::text, b.refund_due::text,
                         (SELECT s.unit_kind FROM seckill.sales s WHERE s.sale_id = o.sale_id),
                         CASE WHEN o.state = 'held' OR b.to_pay > 0
                              THEN @extschema@.seckill_pay_token(o.sale_id, o.order_id) END AS pay_token
                  FROM (SELECT) AS always LEFT JOIN @extschema@.seckill_bill(o.sale_id, o.order_id) b ON true) details);
END
$$;
COMMENT ON FUNCTION seckill_http.order_details IS 'private: what an order''s JSON has beside the view''s columns';

CREATE OR REPLACE FUNCTION seckill_http.order_json(o seckill.orders, is_for_operator boolean) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN seckill_http.joined(CASE WHEN is_for_operator THEN seckill_http.json_of(o)
                                    ELSE seckill_http.json_for_buyer(o) END,
                               seckill_http.order_details(o, is_for_operator));
END
$$;
COMMENT ON FUNCTION seckill_http.order_json IS 'private: an order as JSON, with what was paid and refunded';

CREATE OR REPLACE FUNCTION seckill_http.list_orders(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
BEGIN
    RETURN seckill_http.reply(format('{"orders":[%s]}', (
        SELECT string_agg(seckill_http.order_json(o, false), ',' ORDER BY (o).created_at, (o).order_id)
        FROM (SELECT o FROM unnest(seckill_http.sale_or_members(id)) AS sale,
                            @extschema@.seckill_result(sale, request ->> 'buyer_id') o
              ORDER BY o.created_at DESC, o.order_id DESC LIMIT 1000) AS latest)));
END
$$;
COMMENT ON FUNCTION seckill_http.list_orders IS 'private: GET /v1/sales/{sale_id}/orders';

CREATE OR REPLACE FUNCTION seckill_http.own_order(sale_id bigint, buyer_id text, order_id bigint)
RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT seckill_http.order_json(o, false)
            FROM @extschema@.seckill_result(own_order.sale_id, own_order.buyer_id) o
            WHERE o.order_id = own_order.order_id);
END
$$;
COMMENT ON FUNCTION seckill_http.own_order IS 'private: an order as JSON, if it is this buyer''s';

CREATE OR REPLACE FUNCTION seckill_http.show_order(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.found_or(
    seckill_http.own_order(seckill_http.path_id(request), request ->> 'buyer_id',
                           seckill_http.path_id(request, 'order_id')), 'no_such_order');
COMMENT ON FUNCTION seckill_http.show_order IS 'private: GET /v1/sales/{sale_id}/orders/{order_id}';

CREATE OR REPLACE FUNCTION seckill_http.release_order(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    order_id CONSTANT bigint := seckill_http.path_id(request, 'order_id');
    state CONSTANT text :=
        @extschema@.seckill_release(seckill_http.path_id(request), order_id, request ->> 'buyer_id');
    members CONSTANT text :=
        format('{"result":"%1$s","order_id":"%2$s","state":"%1$s"}', state, order_id);
BEGIN
    RETURN CASE state
        WHEN 'no_such_order' THEN seckill_http.result(state)
        WHEN 'confirmed' THEN seckill_http.problem(
            409, 'not_held', 'The order is confirmed, so only the shop can cancel it.', members)
        ELSE seckill_http.reply(members)
    END;
END
$$;
COMMENT ON FUNCTION seckill_http.release_order
IS 'private: POST /v1/sales/{sale_id}/orders/{order_id}/cancel';

CREATE OR REPLACE FUNCTION seckill_http.claim_order(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    order_id CONSTANT bigint := seckill_http.path_id(request, 'order_id');
    state CONSTANT text := @extschema@.seckill_claim(seckill_http.path_id(request), order_id, request ->> 'buyer_id');
    members CONSTANT text := format('{"result":"%1$s","order_id":"%2$s","state":"%1$s"}', state, order_id);
BEGIN
    RETURN CASE state
        WHEN 'confirmed' THEN seckill_http.reply(members)
        WHEN 'no_such_order' THEN seckill_http.result(state)
        WHEN 'not_free' THEN seckill_http.refused(409, state, 'The order has to be paid for.')
        ELSE seckill_http.problem(409, 'not_held', format('The order is %s.', state), members)
    END;
END
$$;
COMMENT ON FUNCTION seckill_http.claim_order IS 'private: POST /v1/sales/{sale_id}/orders/{order_id}/confirm';

-- Over all sales

CREATE OR REPLACE FUNCTION seckill_http.order_states(query jsonb) RETURNS text[]
LANGUAGE sql RETURN seckill_http.choices(query, 'state', 'held', 'confirmed', 'cancelled', 'expired');
COMMENT ON FUNCTION seckill_http.order_states IS 'private: the states that a list is to show, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.orders_of(buyer text, query jsonb, is_for_operator boolean)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    states CONSTANT text[] := seckill_http.order_states(query);
    after CONSTANT record := seckill_http.after_place(query, true);
    max_items CONSTANT int := seckill_http.page_limit(query);
    source refcursor;
BEGIN
    OPEN source FOR
        SELECT seckill_http.place(o.created_at, o.order_id), seckill_http.joined(
                   seckill_http.order_json(o, is_for_operator),
                   (SELECT row_to_json(names)::text
                    FROM (SELECT s.name AS sale_name, s.group_id::text,
                                 (SELECT g.name FROM seckill.groups g
                                  WHERE g.group_id = s.group_id) AS group_name
                          FROM seckill.sales s WHERE s.sale_id = o.sale_id) names))
        FROM @extschema@.seckill_orders_of(buyer) o
        WHERE (states IS NULL OR o.state = ANY (states))
          AND (after.id IS NULL OR (o.created_at, o.order_id) < (after.moment, after.id))
        ORDER BY o.created_at DESC, o.order_id DESC LIMIT max_items + 1;
    RETURN seckill_http.reply(seckill_http.page('orders', source, max_items));
END
$$;
COMMENT ON FUNCTION seckill_http.orders_of IS 'private: a page of a buyer''s orders, with their sales'' names';

CREATE OR REPLACE FUNCTION seckill_http.list_all_orders(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.orders_of(request ->> 'buyer_id',
                              seckill_http.parameters(request, 'state', 'limit', 'after'), false);
COMMENT ON FUNCTION seckill_http.list_all_orders IS 'private: GET /v1/orders';

CREATE OR REPLACE FUNCTION seckill_http.admin_list_all_orders(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    query CONSTANT jsonb := seckill_http.parameters(request, 'buyer_id', 'state', 'limit', 'after');
BEGIN
    PERFORM seckill_http.require(query ? 'buyer_id', 'buyer_id', '"buyer_id" is required.');
    RETURN seckill_http.orders_of(query ->> 'buyer_id', query, true);
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_all_orders IS 'private: GET /v1/admin/orders';
