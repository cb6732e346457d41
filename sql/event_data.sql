-- What an event tells, and which kinds a consumer gets.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

CREATE FUNCTION pg_temp.take(consumer text) RETURNS TABLE (kind text, data jsonb) LANGUAGE plpgsql AS $$
DECLARE
    e record;
BEGIN
    FOR e IN SELECT * FROM seckill_events(consumer) LOOP
        kind := e.kind;
        data := jsonb_strip_nulls(e.data || jsonb_build_object('expires_at', e.data ->> 'expires_at' > '2001'));
        PERFORM seckill_acknowledge(consumer, e.event_id);
        RETURN NEXT;
    END LOOP;
END
$$;
PREPARE lag AS SELECT consumer, kinds, lag FROM seckill.consumers ORDER BY consumer;

SELECT seckill_subscribe('mail'), seckill_subscribe('archive'), seckill_subscribe('bank', '{finished,refund_due}');
SELECT seckill_create_group(10, 'Shoe', per_buyer => 3, hold => '1 hour', allocation => 'waitlist'),
       seckill_create_sale(11, 'EU 41', 3, price => 129.50, currency => 'EUR', group_id => 10),
       seckill_create_sale(2, 'Laces', 9, price => 3, currency => 'EUR');

-- Each event has the order as it was then, however late it is read.
SELECT order_id FROM seckill_checkout('ann', '{11,2}', '{3,1}');
SELECT result FROM seckill_enter(11, 'bob');
SELECT seckill_confirm(2, 2, 'short', 5), seckill_confirm(11, 1, 'card'), seckill_return(11, 1, 1, 'r');
SELECT seckill_sweep() > 0;
SELECT seckill_extend(11, 3, '2000-01-01'), seckill_expire(), seckill_cancel(11, 1);
EXECUTE lag;
SELECT * FROM pg_temp.take('mail');
SELECT * FROM pg_temp.take('bank');

-- Dropping a sale changes none of that, nor does another sale with its id. Erasure still reaches it.
CREATE TEMP TABLE before AS SELECT * FROM seckill_events('archive');
SELECT count(seckill_refunded(refund_id, 'x')) FROM seckill.refunds;
SELECT seckill_drop_sale(10), seckill_create_sale(11, 'Another', 1);
SELECT count(*), count(*) FILTER (WHERE e.data = b.data) FROM seckill_events('archive') e JOIN before b USING (event_id);
SELECT seckill_forget('ann'), seckill_forget('bob');
SELECT count(*) FROM seckill.event_runs r WHERE r::text ~ '\m(ann|bob)\M';
SELECT bool_and(data ->> 'buyer_id' = buyer_id), bool_and(buyer_id ~ '^forgotten-') FROM seckill_events('archive');

-- The log does not grow for a consumer that wants none of it, and a kind that nobody wants is not written.
SELECT seckill_unsubscribe('mail'), seckill_unsubscribe('archive'), count(*) >= 0 FROM pg_temp.take('bank');
SELECT result FROM seckill_execute(2, 'cat');
SELECT count(*) FROM seckill_events('bank');
SELECT count(*) FROM seckill.event_log;

-- Subscribing again sets the kinds.
SELECT seckill_subscribe('bank', '{cancelled}');
SELECT seckill_confirm(2, 4, 'cash'), seckill_cancel(2, 4);
SELECT kind FROM seckill.event_log;
EXECUTE lag;

SELECT seckill_subscribe('bank', '{}');
SELECT seckill_subscribe('bank', '{created,shipped}');
SELECT seckill_subscribe('bank', '{NULL}');
SELECT * FROM seckill_check();
