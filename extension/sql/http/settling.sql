-- Payments and refunds, for operators and payment systems. These routes need only settle access.

-- As in a buyer's body, null is the same as absent.
CREATE OR REPLACE FUNCTION seckill_http.settle(request jsonb, function_name name, body text)
RETURNS text
LANGUAGE sql
RETURN seckill_http.call(function_name, jsonb_strip_nulls(seckill_http.members(body)),
                         jsonb_build_object('sale_id', seckill_http.path_id(request),
                                            'order_id', seckill_http.path_id(request, 'order_id')));
COMMENT ON FUNCTION seckill_http.settle IS 'private: calls a function for the order in the path';

CREATE OR REPLACE FUNCTION seckill_http.admin_confirm(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.result(seckill_http.settle(request, 'seckill_confirm', body));
COMMENT ON FUNCTION seckill_http.admin_confirm
IS 'private: POST /v1/admin/sales/{sale_id}/orders/{order_id}/confirm';

CREATE OR REPLACE FUNCTION seckill_http.admin_cancel(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    number CONSTANT bigint := seckill_http.path_id(request, 'order_id');
    state CONSTANT text := seckill_http.settle(request, 'seckill_cancel', body);
BEGIN
    IF state IN ('held', 'confirmed') THEN
        RETURN seckill_http.problem(412, 'changed', format('The order is %s, so it stays.', state),
                                    format('{"state":"%s"}', state));
    ELSIF state = 'no_such_order' THEN
        RETURN seckill_http.result(state);
    END IF;

    -- Someone else may have cancelled it first, and otherwise.
    RETURN seckill_http.reply(format('{"result":"%s","written_off":%s}', state, to_json(EXISTS (
        SELECT FROM seckill.orders o WHERE (o.sale_id, o.order_id) = (id, number) AND o.written_off))));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_cancel
IS 'private: POST /v1/admin/sales/{sale_id}/orders/{order_id}/cancel';

CREATE OR REPLACE FUNCTION seckill_http.admin_return(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.result(seckill_http.settle(request, 'seckill_return', body));
COMMENT ON FUNCTION seckill_http.admin_return
IS 'private: POST /v1/admin/sales/{sale_id}/orders/{order_id}/return';

CREATE OR REPLACE FUNCTION seckill_http.admin_extend(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    state CONSTANT text := seckill_http.settle(request, 'seckill_extend', body);
BEGIN
    RETURN CASE WHEN state IN ('held', 'no_such_order') THEN seckill_http.result(state)
                ELSE seckill_http.problem(409, 'not_held', format('The order is %s, so it has no hold.', state),
                                          format('{"state":"%s"}', state)) END;
END
$$;
COMMENT ON FUNCTION seckill_http.admin_extend
IS 'private: POST /v1/admin/sales/{sale_id}/orders/{order_id}/extend';

-- Refunds

CREATE OR REPLACE FUNCTION seckill_http.refund_result(word text) RETURNS seckill_http.answer
LANGUAGE sql STABLE
RETURN CASE word
    WHEN 'no_such_refund' THEN seckill_http.refused(404, word, 'There is no such refund.')
    WHEN 'no_such_payment' THEN seckill_http.refused(404, word, 'The order has no such payment.')
    WHEN 'already_done' THEN seckill_http.refused(409, word, 'The refund was paid under another reference.')
    WHEN 'too_much' THEN seckill_http.refused(409, word, 'That is more than is left of the payment.')
    ELSE seckill_http.result(word)
END;
COMMENT ON FUNCTION seckill_http.refund_result IS 'private: a word about a refund as an answer';

CREATE OR REPLACE FUNCTION seckill_http.settle_refund(request jsonb, function_name name, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.refund_result(seckill_http.call(
    function_name, seckill_http.members(body),
    jsonb_build_object('refund_id', seckill_http.path_id(request, 'refund_id'))));
COMMENT ON FUNCTION seckill_http.settle_refund IS 'private: calls a function for the refund in the path';

CREATE OR REPLACE FUNCTION seckill_http.admin_refunded(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.settle_refund(request, 'seckill_refunded', body);
COMMENT ON FUNCTION seckill_http.admin_refunded IS 'private: POST /v1/admin/refunds/{refund_id}/done';

CREATE OR REPLACE FUNCTION seckill_http.admin_refund_failed(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.settle_refund(request, 'seckill_refund_failed', body);
COMMENT ON FUNCTION seckill_http.admin_refund_failed IS 'private: POST /v1/admin/refunds/{refund_id}/failed';

CREATE OR REPLACE FUNCTION seckill_http.admin_record_refund(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.refund_result(seckill_http.settle(request, 'seckill_record_refund', body));
COMMENT ON FUNCTION seckill_http.admin_record_refund
IS 'private: POST /v1/admin/sales/{sale_id}/orders/{order_id}/refunds';

-- Lists. Each is planned for the parameters that it was given.

CREATE OR REPLACE FUNCTION seckill_http.admin_list_refunds(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    query CONSTANT jsonb := seckill_http.parameters(request, 'state', 'sale_id', 'payment_ref', 'limit', 'after');
    id CONSTANT bigint := seckill_http.whole(query, 'sale_id');
    max_items CONSTANT int := seckill_http.page_limit(query);
    source refcursor;
BEGIN
    OPEN source FOR EXECUTE
        'SELECT refund_id::text, seckill_http.json_of(r::seckill.refunds)
         FROM (SELECT * FROM seckill.refunds
               WHERE ($1 IS NULL OR state = $1) AND ($2 IS NULL OR sale_id = ANY ($2))
                 AND ($3 IS NULL OR payment_ref = $3) AND ($4 IS NULL OR refund_id > $4)
               ORDER BY refund_id LIMIT $5) r'
    USING seckill_http.choice(query, 'state', 'due', 'done'),
          CASE WHEN id IS NOT NULL THEN seckill_http.sale_or_members(id) END,
          seckill_http.trimmed(query ->> 'payment_ref'), seckill_http.whole(query, 'after'), max_items + 1;
    RETURN seckill_http.reply(seckill_http.page('refunds', source, max_items));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_refunds IS 'private: GET /v1/admin/refunds';

-- A page ends with an order, and has all of that order's payments. So that only its payments are
-- worked out, it is found by walking the orders.
CREATE OR REPLACE FUNCTION seckill_http.admin_list_payments(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    query CONSTANT jsonb := seckill_http.parameters(request, 'payment_ref', 'sale_id', 'result', 'limit', 'after');
    id CONSTANT bigint := seckill_http.whole(query, 'sale_id');
    ids CONSTANT bigint[] := CASE WHEN id IS NOT NULL THEN seckill_http.sale_or_members(id) END;
    reference CONSTANT text := seckill_http.trimmed(query ->> 'payment_ref');
    wanted CONSTANT text := seckill_http.choice(query, 'result', 'confirmed', 'refund_needed');
    max_items CONSTANT int := seckill_http.page_limit(query);
    after bigint := coalesce(seckill_http.whole(query, 'after'), 0);
    through bigint;
    items text[] := '{}';
    payment record;
BEGIN
    PERFORM seckill_http.require(id IS NOT NULL OR reference IS NOT NULL, 'payment_ref',
                                 '"payment_ref" or "sale_id" is required.');
    LOOP
        SELECT CASE WHEN count(*) = 1000 THEN max(o.order_id) END INTO through
        FROM (SELECT o.order_id
              FROM unnest(ids) AS sale,
                   LATERAL (SELECT order_id FROM seckill.orders WHERE sale_id = sale AND order_id > after
                            ORDER BY order_id LIMIT 1000) o
              WHERE reference IS NULL ORDER BY 1 LIMIT 1000) o;

        FOR payment IN EXECUTE
            'SELECT order_id, seckill_http.json_of(p) AS json FROM seckill.payments p
             WHERE ($1 IS NULL OR sale_id = ANY ($1)) AND ($2 IS NULL OR payment_ref = $2)
               AND ($3 IS NULL OR result = $3) AND order_id > $4 AND ($5 IS NULL OR order_id <= $5)
             ORDER BY order_id, received_at'
            USING ids, reference, wanted, after, through
        LOOP
            IF cardinality(items) >= max_items AND payment.order_id > after THEN
                RETURN seckill_http.reply(seckill_http.page_json('payments', items, after::text));
            END IF;
            items := items || payment.json;
            after := payment.order_id;
        END LOOP;
        EXIT WHEN through IS NULL;
        after := through;
    END LOOP;
    RETURN seckill_http.reply(seckill_http.page_json('payments', items, NULL));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_payments IS 'private: GET /v1/admin/payments';

CREATE OR REPLACE FUNCTION seckill_http.admin_show_order(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql STABLE SET jit = off AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    number CONSTANT bigint := seckill_http.path_id(request, 'order_id');
    named seckill.orders;
    money text;
BEGIN
    SELECT * INTO named FROM seckill.orders WHERE (sale_id, order_id) = (id, number);
    IF NOT FOUND THEN
        RETURN seckill_http.result('no_such_order');
    END IF;

    WITH items AS MATERIALIZED (
        SELECT sale_id, order_id FROM seckill.orders WHERE buyer_id = named.buyer_id AND basket_id = named.basket_id
        UNION SELECT id, number
    )
    SELECT format('{"payments":[%s],"refunds":[%s]}',
                  (SELECT string_agg(p.json, ',' ORDER BY p.received_at)
                   FROM items i, LATERAL (SELECT seckill_http.json_of(p) AS json, received_at FROM seckill.payments p
                                          WHERE (sale_id, order_id) = (i.sale_id, i.order_id) OFFSET 0) p),
                  (SELECT string_agg(seckill_http.json_of(r), ',' ORDER BY refund_id)
                   FROM seckill.refunds r JOIN items USING (sale_id, order_id)))
    INTO money;
    RETURN seckill_http.reply(seckill_http.joined(seckill_http.order_json(named, true), money));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_show_order IS 'private: GET /v1/admin/sales/{sale_id}/orders/{order_id}';
