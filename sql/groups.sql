-- Sales that share a limit and a cap.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- A shoe in three sizes, one pair for each buyer.
SELECT seckill_create_group(10, 'Shoe', hold => '1 hour');
SELECT seckill_create_sale(10 + size, 'Size ' || size, 2, group_id => 10, price => 90 + size)
FROM generate_series(1, 3) size;
SELECT result, order_id, state FROM seckill_execute(11, 'ann');
SELECT result, order_id FROM seckill_execute(12, 'ann');
SELECT n, result FROM seckill_execute_many('{12,13,12,12,13}', '{bob,bob,cat,dan,dan}');
SELECT group_id, stock, available, held, sold, state FROM seckill.groups;
SELECT sale_id, buyable, state, hold FROM seckill.sales ORDER BY 1;

-- Ann's hold lapses, she pays for another size, and then the first payment arrives.
SELECT seckill_extend(11, 1, '2000-01-01'), seckill_expire(10);
SELECT seckill_confirm(13, order_id, 'second') FROM seckill_execute(13, 'ann');
SELECT seckill_confirm(11, 1, 'first');

-- A group cannot be bought, nested or made twice, and its members keep to its terms.
SELECT result FROM seckill_execute(10, 'eve');
SELECT seckill_create_sale(14, 'Size 4', 1, group_id => 99);
SELECT seckill_create_sale(14, 'Size 4', 1, group_id => 11);
SELECT seckill_create_group(11, 'Twin');
SELECT seckill_create_sale(14, 'Size 4', 1, group_id => 10, gate => 'token');
SELECT seckill_alter_sale(11, hold => '2 hours');
SELECT seckill_restock(10, 5);

-- A hall of five seats, with four tickets of each type.
SELECT seckill_create_group(20, 'Concert', 5, per_buyer => NULL, hold => '1 hour', gate => 'token');
SELECT seckill_create_sale(21, 'Adult', 4, group_id => 20, per_buyer => NULL),
       seckill_create_sale(22, 'Child', 4, group_id => 20, per_buyer => 3);
SELECT token FROM seckill_expose(21, 'ann') \gset
SELECT result FROM seckill_execute(22, 'ann');
SELECT result, order_id AS adults FROM seckill_execute(21, 'ann', :'token', 3) \gset
SELECT result FROM seckill_execute(22, 'ann', :'token', 4);
SELECT result FROM seckill_execute(22, 'ann', :'token', 3);
SELECT result, order_id AS children FROM seckill_execute(22, 'ann', :'token', 2) \gset
SELECT result, seckill_sold_out(21), seckill_sold_out(20) FROM seckill_execute(21, 'ann', :'token');
SELECT sale_id, available, buyable, state FROM seckill.sales WHERE group_id = 20 ORDER BY 1;

-- A late payment needs room under the cap too.
SELECT seckill_extend(22, :children, '2000-01-01'), seckill_expire();
SELECT result FROM seckill_execute(21, 'ann', :'token');
SELECT seckill_confirm(22, :children, 'too late');
SELECT seckill_restock(20, 1);
SELECT seckill_confirm(22, :children, 'in time');
SELECT stock, available, held, sold, state FROM seckill.groups WHERE group_id = 20;

-- What is written off leaves the cap as well.
SELECT seckill_cancel(21, :adults, restock => false);
SELECT stock, available, held, sold FROM seckill.groups WHERE group_id = 20;
SELECT * FROM seckill_check();

-- The group's pause and window apply to every member.
SELECT seckill_pause(10);
SELECT result FROM seckill_execute(11, 'eve');
SELECT seckill_resume(10), seckill_alter_sale(10, starts_at => '2999-01-01');
SELECT result FROM seckill_execute(11, 'eve');
SELECT DISTINCT state FROM seckill.sales WHERE group_id = 10;
SELECT seckill_close(10);
SELECT result FROM seckill_execute(11, 'eve');
SELECT DISTINCT state, closes_at <= now(), ends_at FROM seckill.sales WHERE group_id = 10;

-- The seats of a member that is dropped stay taken. A group takes its members with it.
SELECT count(seckill_refunded(refund_id, 'cash')) FROM seckill.refunds;
SELECT seckill_drop_sale(22, if_sold => 1);
SELECT seckill_drop_sale(22, if_sold => 2);
SELECT stock, available, held, sold FROM seckill.groups WHERE group_id = 20;
SELECT * FROM seckill_check();
SELECT seckill_drop_sale(20);
SELECT seckill_cancel(sale_id, order_id) FROM seckill.orders WHERE sale_id = 21 AND state = 'held';
SELECT seckill_drop_sale(20);
SELECT count(*) FROM seckill.sale_data WHERE sale_id >= 20;
SELECT count(*) FROM seckill.lanes WHERE sale_id >= 20;

-- The check sees a limit and a cap that were broken by hand.
SELECT seckill_create_group(30, 'Hat', 5), seckill_create_sale(31, 'Red', 5, group_id => 30),
       seckill_create_sale(32, 'Blue', 5, group_id => 30);
SELECT result FROM seckill_execute_many('{31,32}', '{ann,bob}');
BEGIN;
UPDATE seckill.order_data SET buyer_id = 'ann' WHERE sale_id = 32;
UPDATE seckill.lanes SET stock = stock + 1, available = available + 1 WHERE (sale_id, lane) = (30, 0);
SELECT * FROM seckill_check(30);
ROLLBACK;

-- The bounds on members, and on the sales of one call.
SELECT count(seckill_create_sale(id, 'Size', 0, group_id => 30)) FROM generate_series(1001, 1498) id;
SELECT seckill_create_sale(1499, 'One too many', 0, group_id => 30);
SELECT count(*) FROM seckill_execute_many(ARRAY(SELECT generate_series(1001, 1498)::bigint),
                                          array_fill('eve'::text, '{498}'));
SELECT count(*) FROM seckill_execute_many(ARRAY(SELECT generate_series(2001, 2257)::bigint),
                                          array_fill('eve'::text, '{257}'));
SELECT * FROM seckill_check();
