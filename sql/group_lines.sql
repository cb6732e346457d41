-- One line for all the members of a group.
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

SELECT seckill_create_group(10, 'Shoe', per_buyer => 1, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(size, 'Size ' || size, 0, group_id => 10) FROM generate_series(41, 43) size;

-- Ann has one ticket and one place for two sizes.
SELECT place FROM seckill_enter(42, 'ann');
SELECT place FROM seckill_enter_batch(41, '{bob,ann,cat}');
SELECT count(*), count(DISTINCT ticket) FROM seckill_entry(10, 'ann');
SELECT sale_id, group_id FROM seckill_entry(41, 'ann');
SELECT waiting FROM seckill.groups;
SELECT sale_id, allocation, waiting FROM seckill.sales ORDER BY 1;

-- She is offered the size that she named first, and the other goes to Bob. Nobody waits for the third.
SELECT seckill_restock(size, 1) FROM generate_series(41, 43) size;
SELECT result FROM generate_series(41, 43) size, seckill_execute(size, 'walk-in');
SELECT seckill_sweep(), pg_temp.line(10);
SELECT waiting, serving FROM seckill.groups;

-- Cat leaves one size, and keeps her place for another until that one is dropped.
SELECT seckill_create_sale(44, 'Size 44', 0, group_id => 10);
SELECT place, seckill_leave(41, 'cat') FROM seckill_enter(44, 'cat');
SELECT sale_id, state FROM seckill_entry(10, 'cat');
SELECT seckill_drop_sale(44);
SELECT waiting FROM seckill.groups;

-- Under a cap, a seat that a child gives up is kept for the adult who waits.
SELECT seckill_create_group(20, 'Concert', 1, per_buyer => 4, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(id, 'Ticket', 5, per_buyer => NULL, group_id => 20) FROM generate_series(21, 22) id;
SELECT order_id FROM seckill_execute(22, 'ann') \gset
SELECT result, place FROM seckill_enter(21, 'bob');
SELECT result FROM seckill_enter(21, 'ann', quantity => 4);
SELECT seckill_cancel(22, :order_id), result FROM seckill_enter(22, 'cat');
SELECT result FROM seckill_execute(22, 'walk-in');
SELECT seckill_sweep(), pg_temp.line(20);

-- Where the cap has room for everybody, those who wait for one member do not hold up another.
SELECT seckill_restock(20, 20);
SELECT result FROM generate_series(21, 22) id, seckill_execute(id, 'walk-in');
SELECT seckill_sweep();

-- A group is drawn as one. Sizes that are added or left while it waits for its beacon count.
SELECT seckill_create_group(30, 'Boot', starts_at => '2100-01-01', per_buyer => 1, hold => '1 hour',
                            allocation => 'draw', beacon => 'the evening paper');
SELECT seckill_create_sale(id, 'Size', id - 31, group_id => 30) FROM generate_series(31, 33) id;
SELECT count(*) FROM seckill_enter_batch(31, '{ann,bob,cat,dan}');
SELECT result FROM seckill_enter(32, 'ann');
SELECT pg_temp.open(30), seckill_sweep();
SELECT result, place FROM seckill_enter_batch(33, '{bob,cat,eve}');
SELECT seckill_leave(33, 'cat'), seckill_draw(31, '17');
SELECT result FROM seckill_execute(33, 'walk-in');
SELECT seckill_sweep();
SELECT buyer_id, sale_id, state, place <= 4 FROM seckill.entries WHERE group_id = 30 ORDER BY 1, 2;

-- The line's settings are the group's.
SELECT seckill_alter_sale(31, allocation => 'room', pace => 1);
SELECT * FROM seckill_check();

-- A late payment for a member that has ended does not take the cap's last seat from those who wait.
SELECT seckill_create_group(50, 'Gala', 1, per_buyer => 4, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(id, 'Ticket', 5, group_id => 50) FROM generate_series(51, 52) id;
SELECT order_id FROM seckill_execute(51, 'ann') \gset
SELECT result FROM seckill_enter(52, 'bob');
SELECT seckill_close(51), seckill_extend(51, :order_id, now()), seckill_expire();
SELECT seckill_confirm(51, :order_id, 'late');
SELECT seckill_sweep(), pg_temp.line(50);

-- A member that is dropped and made again has none of the old one's entries.
SELECT seckill_cancel(52, order_id) FROM seckill_entry(52, 'bob');
SELECT seckill_drop_sale(52), seckill_create_sale(52, 'Ticket', 5, group_id => 50);
SELECT count(*) FROM seckill_entry(52, 'bob');
SELECT * FROM seckill_check();
