-- Entrants hear that they were not drawn or were passed, and the shop that a sale has finished.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;
SELECT seckill_subscribe('mail', '{not_drawn,passed,finished}');

-- Sweeps, and reads what is new.
CREATE FUNCTION pg_temp.news() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    news text[];
BEGIN
    WHILE seckill_sweep() > 0 LOOP END LOOP;
    news := ARRAY(SELECT concat_ws(' ', kind, sale_id, data ->> 'reason', data ->> 'unsold', CASE
               WHEN count(*) > 5 THEN count(DISTINCT buyer_id) || ' buyers, ' || count(*) || ' events'
               WHEN kind = 'not_drawn' THEN string_agg(data ->> 'place', ',' ORDER BY data -> 'place')
               ELSE string_agg(buyer_id, ',' ORDER BY buyer_id) END)
    FROM seckill_events('mail', 100000)
    GROUP BY kind, sale_id, data ->> 'reason', data ->> 'unsold' ORDER BY 1);
    PERFORM seckill_acknowledge('mail', max(event_id)) FROM seckill_events('mail', 100000) HAVING count(*) > 0;
    RETURN array_to_string(news, '; ');
END
$$;

-- Stands for the clock's reaching starts_at.
CREATE FUNCTION pg_temp.open(id bigint) RETURNS void LANGUAGE sql AS $$
    UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = id;
    UPDATE seckill.draw_data SET due_at = now() WHERE line_id = id;
$$;

-- The losers of a draw are told once, after all of its first offers. A latecomer was never in it.
SELECT seckill_create_sale(1, 'Kettle', 600, '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT count(*) FROM seckill_enter_batch(1, ARRAY(SELECT generate_series(1, 3000)::text));
SELECT pg_temp.open(1), seckill_pause(1), pg_temp.news();
SELECT seckill_resume(1), (seckill_enter(1, 'late')).result;
SELECT pg_temp.news();
SELECT state, not_drawn, min(place), max(place) FROM seckill.entries GROUP BY 1, 2 ORDER BY 3;
SELECT seckill_restock(1, 1), pg_temp.news();

-- Those who still wait at the end are passed. The sale finishes when its last hold has gone.
SELECT seckill_close(1), pg_temp.news();
SELECT count(seckill_confirm(1, order_id, 'card ' || order_id)) FROM (TABLE seckill.orders LIMIT 599) o;
SELECT pg_temp.news();
SELECT seckill_extend(1, order_id, now()) FROM seckill.orders WHERE state = 'held' LIMIT 1;
SELECT pg_temp.news();
SELECT seckill_confirm(1, order_id, 'last') FROM seckill.orders WHERE state = 'held';
SELECT pg_temp.news();

-- Taking the rest back, a return and a change of the past say nothing more.
SELECT seckill_restock(1, -1), seckill_alter_sale(1, ends_at => now() - interval '1 microsecond');
SELECT seckill_cancel(1, min(order_id)) FROM seckill.orders WHERE state = 'confirmed';
SELECT pg_temp.news();

-- A sale that is reopened finishes again, unless it was reopened before the sweep saw its end.
SELECT seckill_create_sale(2, 'Mug', 5, ends_at => '2100-01-01'), seckill_close(2), pg_temp.news();
SELECT seckill_alter_sale(2, ends_at => '2100-01-01'), (seckill_execute(2, 'ann')).result;
SELECT seckill_close(2), seckill_alter_sale(2, ends_at => 'infinity'), pg_temp.news();
SELECT seckill_close(2), pg_temp.news();
SELECT seckill_create_sale(3, 'Gone by', 7, '2001-01-01', '2001-01-02'), pg_temp.news();

-- The clock alone ends a sale, and a group's members.
SELECT seckill_create_group(10, 'Shoe', ends_at => now() + '0.2 seconds'),
       seckill_create_sale(11, 'Size', 1, group_id => 10), seckill_create_sale(12, 'Size', 2, group_id => 10);
SELECT pg_sleep_until(ends_at) FROM seckill.groups;
SELECT pg_temp.news();

-- Bob's price tier ends. Cat, who waits for any, and Dan, who waits for the next, still wait.
SELECT seckill_create_group(20, 'Talk', per_buyer => 2, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(id, 'Tier', 0, per_buyer => 2, group_id => 20) FROM generate_series(21, 24) id;
SELECT count(*) FROM (VALUES (21, 'bob'), (20, 'cat'), (22, 'dan'), (23, 'dan'), (22, 'eve'), (24, 'fay')) e (id, buyer),
                     seckill_enter(id, buyer);
SELECT seckill_close(21), pg_temp.news();

-- Dan is offered one of his two. Eve has reached her limit meanwhile, and Fay's tier is dropped.
SELECT seckill_restock(23, 4), pg_temp.news();
SELECT result FROM seckill_execute(23, 'eve', quantity => 2);
SELECT seckill_restock(22, 1), seckill_drop_sale(24), pg_temp.news();

-- A draw's entrants for a paused size are told when its offers have been made.
SELECT seckill_create_group(30, 'Boot', starts_at => '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT seckill_create_sale(id, 'Size', 0, group_id => 30) FROM generate_series(31, 32) id;
SELECT count(*) FROM seckill_enter_batch(31, ARRAY(SELECT generate_series(1, 10)::text));
SELECT count(*) FROM seckill_enter_batch(32, ARRAY(SELECT generate_series(8, 20)::text));
SELECT seckill_pause(32), pg_temp.open(30), pg_temp.news();
SELECT seckill_resume(32), seckill_sweep();
SELECT count(*), count(DISTINCT buyer_id), min(buyer_id::int) FROM seckill_events('mail');
SELECT pg_temp.news() <> '';

-- A room that sells out tells those who wait, and does not again after a return is sold.
SELECT seckill_create_sale(40, 'Gig', 1, allocation => 'room', pace => 1);
SELECT count(*) FROM seckill_enter_batch(40, '{ann,bob,cat}');
SELECT pg_temp.news();
SELECT e.order_id FROM seckill_expose(40, 'ann') x, seckill_execute(40, 'ann', x.token) e \gset
SELECT pg_temp.news();
SELECT seckill_cancel(40, :order_id), (seckill_enter(40, 'dan')).result, pg_temp.news();
SELECT e.result FROM seckill_expose(40, 'ann') x, seckill_execute(40, 'ann', x.token) e;
SELECT pg_temp.news();

-- An erasure in the middle of a pass leaves the name nowhere, and the others are told.
SELECT seckill_create_sale(50, 'Tray', 0, hold => '1 hour', allocation => 'waitlist');
SELECT count(*) FROM seckill_enter_batch(50, ARRAY(SELECT 'fan ' || generate_series(1, 6500)));
SELECT seckill_close(50), seckill_sweep();
SELECT told_through FROM seckill.lines WHERE line_id = 50 \gset
SELECT seckill_forget(:'told_through');
SELECT count(*) FROM seckill.lines WHERE told_through = :'told_through';
SELECT count(*) FROM seckill_events('mail', 100000) WHERE buyer_id = :'told_through';
SELECT pg_temp.news();
SELECT * FROM seckill_check();
