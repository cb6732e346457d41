-- Vouchers: secrets that a buyer sees once their order is confirmed, and that are then never sold again.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

CREATE FUNCTION number_of(id bigint, buyer text) RETURNS bigint LANGUAGE sql
AS 'SELECT max(order_id) FROM seckill_result(id, buyer)';
CREATE VIEW books AS SELECT stock, available, held, sold FROM seckill.sales WHERE sale_id = 1;

SELECT seckill_create_sale(1, 'Coupon', 0, per_buyer => 3, hold => '1 hour'), seckill_subscribe('shop');
SELECT seckill_add_vouchers(1, '{" K1 ",K2,K1,K3}'), seckill_add_vouchers(1, '{K3,K4}'), seckill_add_vouchers(1, '{}');

-- No message quotes one.
SELECT seckill_add_vouchers(1, '{K5,NULL}');
SELECT seckill_add_vouchers(1, ARRAY['K5', repeat('x', 513)]);
SELECT seckill_add_vouchers(1, array_fill('K'::text, '{1000001}'));

-- A hold has its vouchers, but does not show them. They are sold again if it lapses.
SELECT result FROM seckill_execute(1, 'ann', quantity => 2);
SELECT units, (SELECT count(*) FROM seckill.units u WHERE u.order_id = r.order_id) FROM seckill_result(1, 'ann') r;
SELECT seckill_extend(1, number_of(1, 'ann'), '2000-01-01'), seckill_expire();
SELECT result FROM seckill_execute(1, 'bob', quantity => 3);
SELECT seckill_confirm(1, number_of(1, 'bob'), 'bob pays');
SELECT buyer_id, state, units FROM seckill.orders ORDER BY 1;
SELECT seckill_remove_units(1, '{K4,K2}');

-- Nobody can ask for one by name, or learn that way whether it exists.
SELECT result FROM seckill_book('cat', '{1}', '{K4}') UNION ALL SELECT result FROM seckill_book('cat', '{1}', '{K9}');
SELECT seckill_reseat(1, number_of(1, 'bob'), '{K1,K2,K4}'), (SELECT count(*) FROM seckill.seat_maps);

-- One that has been seen leaves the stock when it is returned or cancelled, and cannot be added again.
SELECT seckill_return(1, number_of(1, 'bob'), 1, 'r1', units => '{K2}');
SELECT seckill_cancel(1, number_of(1, 'bob'));
SELECT units, written_off, (SELECT restocked FROM seckill.returns) FROM seckill_result(1, 'bob');
SELECT seckill_remove_units(1, '{K1}'), seckill_add_vouchers(1, '{K1,K2,K3,K5}');
TABLE books;

-- A late payment takes any that are left.
SELECT seckill_confirm(1, number_of(1, 'ann'), 'ann pays');
SELECT units FROM seckill_result(1, 'ann');

-- Events tell each order's vouchers as they could be seen at that moment.
SELECT kind, buyer_id, data -> 'units' FROM seckill_events('shop');

-- Without a hold a buyer sees theirs at once. A hold that is given up goes back on sale.
SELECT seckill_create_sale(2, 'Code', 0), seckill_add_vouchers(2, '{A,B}'), seckill_add_vouchers(1, '{K6}');
SELECT result FROM seckill_execute_batch(2, '{ann,bob,cat}');
SELECT buyer_id, units FROM seckill.orders WHERE sale_id = 2 ORDER BY 1;
SELECT result FROM seckill_execute(1, 'dan');
SELECT seckill_release(1, number_of(1, 'dan'), 'dan');
SELECT label FROM seckill.units WHERE order_id IS NULL;
SELECT seckill_remove_units(1, '{K6}');
TABLE books;

SELECT count(*) FROM seckill.changes WHERE details::text ~ 'K[0-9]';
SELECT * FROM seckill_check();
DROP VIEW books;
DROP FUNCTION number_of;
