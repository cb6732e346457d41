-- A basket is bought, paid, extended and expired as one.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

SELECT seckill_create_group(1, 'Concert', 3, per_buyer => NULL, hold => '1 hour'),
       seckill_create_sale(2, 'Adult', 3, group_id => 1, per_buyer => NULL, price => 40),
       seckill_create_sale(3, 'Child', 3, group_id => 1, per_buyer => NULL, price => 10),
       seckill_create_sale(4, 'Parking', 1, hold => '10 minutes'),
       seckill_create_sale(5, 'Programme', 9);
SELECT seckill_subscribe('shop');
CREATE VIEW lines AS
SELECT sale_id, state, payment_ref FROM seckill.orders WHERE buyer_id = 'ann' ORDER BY order_id;

-- One line that cannot be had refuses them all, and each says where it stands.
SELECT n, result, basket_id FROM seckill_checkout('ann', '{2,3,4}', '{2,2,1}');
SELECT n, result FROM seckill_checkout('ann', '{2,9,4,5}', '{1,1,2,1}', max_prices => '{39,NULL,NULL,0}');
SELECT count(*) FROM seckill.orders;

-- All lines are held until the earliest end, also that of a sale without holds.
SELECT n, sale_id, result, order_id, state, basket_id
FROM seckill_checkout('ann', '{2,3,4,5}', '{2,1,1,1}', request_id => 'a');
SELECT DISTINCT expires_at - created_at FROM seckill.orders;

-- A retry is replayed, in any order of lines. With other lines it is a conflict.
SELECT n, result, order_id, basket_id FROM seckill_checkout('ann', '{5,4,3,2}', '{1,1,1,2}', request_id => 'a');
SELECT DISTINCT result FROM seckill_checkout('ann', '{2,3,4,5}', '{1,1,1,1}', request_id => 'a');
SELECT DISTINCT result FROM seckill_checkout('ann', '{2,3}', '{2,1}', request_id => 'a');
SELECT seckill_create_sale(6, 'Poster', 9, per_buyer => NULL);
SELECT result FROM seckill_checkout('ann', '{6}', request_id => 'a');

-- It is extended through any line, though its items have sold out.
SELECT seckill_extend(5, 4, '2999-01-01');
SELECT count(*) FROM seckill.orders WHERE expires_at = '2999-01-01';

-- It lapses, someone takes two of the three places, and then it is paid.
SELECT seckill_extend(3, 2, '2000-01-01'), seckill_expire(4);
SELECT result, order_id AS bobs FROM seckill_execute(3, 'bob', quantity => 2) \gset
SELECT seckill_confirm(4, 3, 'late');
TABLE lines;

-- That payment's answer stands for every line. With room again, another takes them all.
SELECT seckill_cancel(3, :bobs), seckill_confirm(2, 1, 'late');
SELECT seckill_confirm(2, 1, 'again'), seckill_confirm(5, 4, 'again'), seckill_confirm(5, 4, 'twice');
SELECT kind, count(*) FROM seckill_events('shop') WHERE buyer_id = 'ann' GROUP BY 1 ORDER BY 1;

-- A paid line is cancelled alone, and a hold with its basket.
SELECT seckill_cancel(4, 3);
TABLE lines;
SELECT order_id AS cats FROM seckill_checkout('cat', '{4,5}') WHERE n = 2 \gset
SELECT seckill_release(5, :cats, 'ann'), seckill_release(5, :cats, 'cat');
SELECT sale_id, state, cancelled_at IS NOT NULL FROM seckill_orders_of('cat');

-- A basket of one and a purchase replay each other.
SELECT result FROM seckill_execute(6, 'dan', request_id => 'd');
SELECT result, basket_id FROM seckill_checkout('dan', '{6}', request_id => 'd');
SELECT result FROM seckill_checkout('dan', '{5,6}', request_id => 'd');
SELECT result FROM seckill_checkout('eve', '{6}', request_id => 'e');
SELECT result FROM seckill_execute(6, 'eve', request_id => 'e');

-- A batch is decided as if one by one, and a bad basket spoils no other.
SELECT basket, n, result
FROM seckill_checkout_batch('{fay,fay,gus,hal,fay}', '{f,f,g,h,f}', '{1,1,2,2,3,3,4,4,5}',
                            '{4,6,6,4,4,6,6,6,5}');

-- With one of its sales gone, a lapsed basket can no longer be whole.
SELECT order_id AS fays FROM seckill_result(6, 'fay') \gset
SELECT count(seckill_refunded(refund_id, 'cash')) FROM seckill.refunds;
SELECT seckill_extend(6, :fays, '2000-01-01'), seckill_drop_sale(4), seckill_confirm(6, :fays, 'f');
SELECT result, state FROM seckill_checkout('fay', '{4,6}', request_id => 'f');

-- Bad input.
SELECT * FROM seckill_checkout('ann', '{}');
SELECT * FROM seckill_checkout('ann', ARRAY(SELECT generate_series(1, 51)::bigint));
SELECT * FROM seckill_checkout('ann', '{5,6,5}');
SELECT * FROM seckill_checkout('ann', '{5,NULL}');
SELECT * FROM seckill_checkout('ann', '{5,6}', '{1,0}');
SELECT * FROM seckill_checkout('ann', '{5,6}', '{1}');
SELECT * FROM seckill_checkout(NULL, '{5}');
SELECT * FROM seckill_checkout_batch('{ann,bob}', NULL, '{2,1}', '{5,6}');

SELECT * FROM seckill_check();
BEGIN;
UPDATE seckill.order_data SET payment_ref = 'other' WHERE (sale_id, order_id) = (5, 4);
SELECT * FROM seckill_check(5);
ROLLBACK;
DROP VIEW lines;
