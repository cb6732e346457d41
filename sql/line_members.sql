-- A group's line, while its members pause, end and open later.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

CREATE FUNCTION pg_temp.line(id bigint) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(concat_ws(' ', place, buyer_id, nullif(sale_id, id), state), ', '
                      ORDER BY place, buyer_id, sale_id)
    FROM seckill.entries WHERE line_id = id
$$;

-- Stands for the clock's reaching starts_at.
CREATE FUNCTION pg_temp.open(id bigint) RETURNS void LANGUAGE sql AS $$
    UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = id;
    UPDATE seckill.draw_data SET due_at = now() WHERE line_id = id;
$$;

-- A size is paused across the opening. Its entrants keep the cap, from walk-ins and from latecomers.
SELECT seckill_create_group(10, 'Shoe', 2, '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT seckill_create_sale(id, 'Size', 5, group_id => 10) FROM generate_series(11, 12) id;
SELECT count(*) FROM seckill_enter_batch(11, '{ann,bob,cat}');
SELECT seckill_pause(11), pg_temp.open(10), seckill_sweep();
SELECT result FROM seckill_execute_batch(12, '{dan,eve}');
SELECT result, place FROM seckill_enter_batch(12, '{dan,eve}');
SELECT seckill_sweep(), bool_or(not_drawn) FILTER (WHERE sale_id = 11) FROM seckill.entries;

-- What they do not need goes to the next in line.
SELECT seckill_restock(10, 2), seckill_sweep();
SELECT buyer_id, state FROM seckill.entries WHERE sale_id = 12 ORDER BY place;
SELECT DISTINCT seckill_leave(11, buyer_id) FROM seckill.entries WHERE place = 1;
SELECT seckill_sweep();
SELECT seckill_resume(11), seckill_sweep();
SELECT place, sale_id, state FROM seckill.entries ORDER BY place;

-- Ann has an unpaid offer and room in her limit. Another size is a new entry, at the back.
SELECT seckill_create_group(20, 'Sock', per_buyer => 2, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(id, 'Size', 0, per_buyer => 2, group_id => 20) FROM generate_series(21, 23) id;
SELECT ticket FROM seckill_enter(21, 'ann') \gset
SELECT place FROM seckill_enter(22, 'bob');
SELECT seckill_restock(21, 1), seckill_sweep();
SELECT result, ticket = :'ticket', place FROM seckill_enter(22, 'ann');
SELECT result, ticket = :'ticket', place FROM seckill_enter(21, 'ann');
SELECT result FROM seckill_enter(23, 'ann', quantity => 2);
SELECT e.sale_id, ticket = :'ticket', place, e.state, o.state
FROM seckill_entry(20, 'ann') e LEFT JOIN seckill.orders o USING (sale_id, order_id) ORDER BY 1;
SELECT seckill_restock(22, 2), seckill_sweep(), pg_temp.line(20);

-- Leaving gives up the earlier offer too, unless it is paid.
BEGIN;
SELECT seckill_leave(20, 'ann'), pg_temp.line(20);
SELECT state FROM seckill_orders_of('ann') WHERE sale_id > 20;
ROLLBACK;
SELECT seckill_confirm(21, order_id, 'card') FROM seckill_entry(21, 'ann');
SELECT seckill_leave(21, 'ann'), seckill_leave(20, 'ann'), pg_temp.line(20);

-- Bob waits for any price tier, so he is still first when the cheap one has ended.
SELECT seckill_create_group(30, 'Talk', 1, per_buyer => 4, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(id, 'Tier', 5, per_buyer => 2, price => 100 - id, group_id => 30)
FROM generate_series(31, 33) id;
SELECT result FROM seckill_enter(30, 'bob');
SELECT order_id FROM seckill_execute(33, 'ann') \gset
SELECT result FROM seckill_enter(30, 'bob', quantity => 3);
SELECT result, place FROM seckill_enter(30, 'bob');
SELECT seckill_close(33), place FROM seckill_enter(32, 'cat');
SELECT seckill_ahead(30, 'bob'), seckill_ahead(32, 'cat'), seckill_ahead(31, 'cat');
SELECT seckill_cancel(33, :order_id);
SELECT result FROM seckill_execute(31, 'walk-in');

-- He is offered the cheapest that is on. Sending his entry again changes nothing.
SELECT seckill_sweep(), pg_temp.line(30);
SELECT result, place FROM seckill_enter(30, 'bob');
SELECT o.price FROM seckill_entry(30, 'bob') JOIN seckill.orders o USING (sale_id, order_id);

-- A named member comes before any member if it was asked for first, and is not listed twice.
SELECT place FROM seckill_enter(31, 'dan') UNION SELECT place FROM seckill_enter(30, 'dan');
SELECT place FROM seckill_enter(30, 'eve') UNION SELECT place FROM seckill_enter(32, 'eve');
SELECT seckill_restock(30, 3), seckill_sweep(), pg_temp.line(30);

-- Bob waits for the first wave, and enters for the second before it opens. He passes its gate then.
SELECT seckill_create_group(40, 'Console', hold => '1 hour', gate => 'token', allocation => 'waitlist',
                            starts_at => '2100-01-01');
SELECT seckill_create_sale(41, 'First wave', 0, group_id => 40),
       seckill_create_sale(42, 'Second wave', 1, '2100-01-02', group_id => 40);
SELECT x.result, e.result FROM seckill_expose(42, 'bob') x, seckill_enter(42, 'bob', x.token) e;
SELECT seckill_alter_sale(40, starts_at => now());
SELECT e.result, e.place FROM seckill_expose(41, 'bob') x, seckill_enter(41, 'bob', x.token) e;
SELECT e.result, e.place FROM seckill_expose(42, 'cat') x, seckill_enter(42, 'cat', x.token) e;
SELECT result, place FROM seckill_enter(42, 'bob');
SELECT seckill_sweep(), pg_temp.open(42);
SELECT e.result FROM seckill_expose(42, 'newcomer') x, seckill_execute(42, 'newcomer', x.token) e;
SELECT seckill_sweep(), pg_temp.line(40);

-- Such an entry keeps nothing of the cap before then.
SELECT seckill_create_group(50, 'Fair', 1, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(51, 'Now', 1, group_id => 50), seckill_create_sale(52, 'Later', 1, '2100-01-01', group_id => 50);
SELECT result FROM seckill_enter(52, 'bob');
SELECT result FROM seckill_execute(51, 'walk-in');

-- A draw can be entered for any member.
SELECT seckill_create_group(60, 'Boot', starts_at => '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT seckill_create_sale(id, 'Size', 1, group_id => 60) FROM generate_series(61, 62) id;
SELECT DISTINCT result FROM seckill_enter_batch(60, '{ann,bob,cat}');
SELECT pg_temp.open(60), seckill_sweep();
SELECT place, sale_id, state, not_drawn FROM seckill.entries WHERE line_id = 60 ORDER BY place;

-- Only those who wait for the same units, and are still there, are ahead.
SELECT seckill_create_group(70, 'Hat', hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(id, 'Size', 0, group_id => 70) FROM generate_series(71, 72) id;
SELECT count(*) FROM seckill_enter_batch(71, ARRAY(SELECT 'fan ' || generate_series(1, 30)));
SELECT place, seckill_ahead(72, 'ann') FROM seckill_enter(72, 'ann');
SELECT place, seckill_ahead(71, 'bob') FROM seckill_enter(71, 'bob');
SELECT count(seckill_leave(71, 'fan ' || n)) FROM generate_series(1, 29) n;
SELECT seckill_ahead(71, 'bob'), seckill_ahead(71, 'fan 1');
SELECT count(*) FROM seckill_enter_batch(71, ARRAY(SELECT generate_series(1, 1000)::text));
SELECT seckill_ahead(71, '900'), seckill_ahead(71, '1000');

SELECT line_id, count(*) FROM seckill_entries_of('bob') GROUP BY 1 ORDER BY 1;
SELECT * FROM seckill_check();
