-- No default gives goods or money away.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- A draw names only offer_hold. Whoever buys a spare unit has that long to pay, however they buy it.
SELECT seckill_create_sale(1, 'Console', 5, allocation => 'draw', offer_hold => '1 hour', price => 499);
SELECT seckill_sweep() > 0;
SELECT result, state FROM seckill_execute(1, 'ann');
SELECT result, state FROM seckill_execute_batch(1, '{bob}');
SELECT result, state FROM seckill_checkout('cat', '{1}');
SELECT DISTINCT (expires_at - created_at)::text = '1 hour'::interval::text FROM seckill.orders;

-- Its orders still have to be paid once the draw is taken away.
SELECT seckill_alter_sale(1, pace => 60), seckill_alter_sale(1, allocation => 'first_come');
SELECT hold = '1 hour', offer_hold, pace FROM seckill.sales;
SELECT result, state FROM seckill_execute(1, 'dan');

-- Members have their group's price and currency unless they have their own.
SELECT seckill_create_group(10, 'Shoe', per_buyer => 6, price => 130, currency => 'eur');
SELECT seckill_create_sale(11, 'Size 41', 20, group_id => 10),
       seckill_create_sale(12, 'Size 50', 20, group_id => 10, price => 150, per_buyer => 2);
SELECT result FROM seckill_execute(11, 'ann', max_price => 1);
SELECT result FROM seckill_checkout('ann', '{11,12}', '{2,1}', max_prices => '{130,150}');
SELECT seckill_alter_sale(10, price => 140);
SELECT result FROM seckill_execute_batch(11, '{bob,cat}', max_prices => '{130,140}');
SELECT sale_id, buyer_id, price, currency FROM seckill.orders WHERE sale_id > 10 ORDER BY 1, 2;
SELECT sale_id, price, currency, per_buyer FROM seckill.sales WHERE group_id = 10 ORDER BY 1;
SELECT seckill_create_sale(13, 'Abroad', 1, group_id => 10, currency => 'USD');

-- A member that names no limit follows its group's, and has 1 in a group with none.
SELECT seckill_alter_sale(10, per_buyer => 8);
SELECT result FROM seckill_execute(11, 'dan', quantity => 8);
SELECT seckill_alter_sale(10, per_buyer => NULL);
SELECT sale_id, per_buyer FROM seckill.sales WHERE group_id = 10 ORDER BY 1;
SELECT seckill_alter_sale(11, per_buyer => 1), seckill_alter_sale(10, per_buyer => 4);
SELECT sale_id, per_buyer FROM seckill.sales WHERE group_id = 10 ORDER BY 1;

-- A member may repeat what its group has, and nothing else.
SELECT seckill_create_group(20, 'Gig', gate => 'token', hold => '1 day', invite_only => true);
SELECT seckill_create_sale(21, 'Adult', 1, group_id => 20, gate => 'Token', hold => '24 hours');
SELECT seckill_create_sale(22, 'Child', 1, group_id => 20, gate => 'open');
SELECT seckill_alter_sale(21, invite_only => false);
SELECT seckill_load('[{"sale_id": 22, "name": "Child", "stock": 1, "group_id": 20, "hold": null}]');

-- A sale that is closed before its opening and given an end again is scheduled as before.
SELECT seckill_create_sale(2, 'Mug', 1, '2100-01-01'),
       seckill_create_sale(3, 'Print', 1, '2100-01-01', allocation => 'draw', hold => '1 hour');
SELECT result FROM seckill_enter(3, 'ann');
SELECT seckill_close(2), seckill_close(3), seckill_sweep() >= 0;
SELECT sale_id, state FROM seckill.sales WHERE sale_id IN (2, 3) ORDER BY 1;
SELECT seckill_alter_sale(2, ends_at => '2099-01-01');
SELECT seckill_alter_sale(2, ends_at => 'infinity'), seckill_alter_sale(3, ends_at => '2100-02-01');
SELECT sale_id, state, starts_at = '2100-01-01', waiting FROM seckill.sales WHERE sale_id IN (2, 3) ORDER BY 1;
SELECT result FROM seckill_execute_many('{2,3}', '{bob,bob}');
SELECT state FROM seckill_entry(3, 'ann');

-- A basket is in one currency. An item that names none goes with any.
SELECT seckill_create_sale(id, 'Item', 5, per_buyer => NULL, price => 10, currency => currency)
FROM (VALUES (4, NULL), (5, 'EUR'), (6, 'USD'), (7, 'EUR')) AS items (id, currency);
SELECT sale_id, result FROM seckill_checkout('eve', '{4,5,6,7}');
SELECT basket, sale_id, result
FROM seckill_checkout_batch('{eve,fay,gus}', '{NULL,NULL,NULL}', '{1,1,2,2,3,3}', '{6,11,5,7,4,6}');
SELECT result FROM seckill_execute_many('{5,6}', '{hal,hal}');

-- A currency that buyers may have seen stays.
SELECT seckill_alter_sale(6, price => 9.5, currency => 'GBP');
SELECT seckill_alter_sale(6, currency => NULL);
SELECT seckill_alter_sale(10, currency => 'GBP');
SELECT seckill_alter_sale(12, currency => 'GBP');
SELECT seckill_alter_sale(6, currency => U&' \FF55\FF53d'), seckill_alter_sale(12, currency => 'EUR'),
       seckill_alter_sale(4, currency => 'GBP');
SELECT * FROM seckill_check();
