-- Webhooks that are in trouble, for operators.

CREATE OR REPLACE FUNCTION seckill_http.admin_list_deliveries(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    query CONSTANT jsonb := seckill_http.parameters(request, 'limit', 'after');
    after CONSTANT record := seckill_http.after_place(query, true);
    max_items CONSTANT int := seckill_http.page_limit(query);
    source refcursor;
BEGIN
    OPEN source FOR
        SELECT seckill_http.place(d.occurred_at, d.event_id), seckill_http.json_of(d::seckill.deliveries)
        FROM (SELECT * FROM seckill.deliveries
              WHERE state <> 'sending' AND (after.id IS NULL OR (occurred_at, event_id) > (after.moment, after.id))
              ORDER BY occurred_at, event_id LIMIT max_items + 1) d;
    RETURN seckill_http.reply(seckill_http.joined(
        (SELECT row_to_json(totals)::text
         FROM (SELECT c.lag + d.taken AS waiting,
                      seckill_http.time_text(least(c.oldest_at, d.oldest_at)) AS oldest_at
               FROM (SELECT count(*) AS taken, min(occurred_at) AS oldest_at FROM seckill.deliveries) d
               LEFT JOIN seckill.consumers c ON c.consumer = 'seckill-gateway') totals),
        seckill_http.page('deliveries', source, max_items)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_deliveries IS 'private: GET /v1/admin/deliveries';

CREATE OR REPLACE FUNCTION seckill_http.delivery_result(word text) RETURNS seckill_http.answer
LANGUAGE sql STABLE
RETURN CASE word
    WHEN 'no_such_delivery' THEN seckill_http.refused(404, word, 'No such event is waiting to be delivered.')
    WHEN 'blocked' THEN seckill_http.refused(409, word, 'An earlier event of this order has to go first.')
    ELSE seckill_http.result(word)
END;
COMMENT ON FUNCTION seckill_http.delivery_result IS 'private: a word about a delivery as an answer';

CREATE OR REPLACE FUNCTION seckill_http.admin_retry_delivery(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.delivery_result(@extschema@.seckill_retry_delivery(
    seckill_http.path_id(request), seckill_http.path_id(request, 'event_id')));
COMMENT ON FUNCTION seckill_http.admin_retry_delivery
IS 'private: POST /v1/admin/sales/{sale_id}/deliveries/{event_id}/retry';

CREATE OR REPLACE FUNCTION seckill_http.admin_skip_delivery(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.delivery_result(@extschema@.seckill_skip_delivery(
    seckill_http.path_id(request), seckill_http.path_id(request, 'event_id')));
COMMENT ON FUNCTION seckill_http.admin_skip_delivery
IS 'private: POST /v1/admin/sales/{sale_id}/deliveries/{event_id}/skip';

CREATE OR REPLACE FUNCTION seckill_http.admin_retry_deliveries(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.reply(format('{"deliveries":%s}', @extschema@.seckill_retry_deliveries()));
COMMENT ON FUNCTION seckill_http.admin_retry_deliveries IS 'private: POST /v1/admin/deliveries/retry';
