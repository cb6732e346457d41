-- Payments of which the shop has refunded some by itself, and events that wait to be read.
SELECT seckill_subscribe('money');
SELECT seckill_create_sale(1200, 'Ticket', 20, per_buyer => 3, hold => '1 year', price => 100, currency => 'EUR'),
       seckill_create_sale(1201, 'Parking', 20, price => 10, currency => 'EUR'),
       seckill_create_sale(1202, 'Poster', 20, price => 5, currency => 'EUR');
SELECT count(*) FROM seckill_execute_batch(1200, '{whole,returner,canceller,twice,holder}', quantities => '{1,3,1,1,1}');
SELECT count(*) FROM seckill_checkout('early', '{1201,1202}');

SELECT seckill_cancel(1201, order_id) FROM seckill_result(1201, 'early');
SELECT seckill_confirm(sale_id, order_id, 'money ' || buyer_id) FROM seckill.orders
WHERE sale_id IN (1200, 1202) AND buyer_id <> 'holder';
SELECT seckill_return(1200, order_id, 1, 'before') FROM seckill_result(1200, 'returner');
SELECT seckill_cancel(1200, order_id) FROM seckill_result(1200, 'canceller');
SELECT seckill_confirm(1200, order_id, 'money again') FROM seckill_result(1200, 'twice');
