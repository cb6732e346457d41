-- What shops read of orders.

CREATE OR REPLACE VIEW seckill.orders AS
SELECT sale_id, order_id, buyer_id, request_id, quantity, price, currency, state, created_at,
       expires_at, payment_ref, paid_at, written_off, basket_id, returned, cancelled_at, units
FROM seckill.order_data;
COMMENT ON VIEW seckill.orders IS 'each order, with the price per unit at which it was bought';

CREATE OR REPLACE VIEW seckill.returns AS
SELECT sale_id, order_id, return_ref, quantity, restocked, returned_at, units FROM seckill.return_data;
COMMENT ON VIEW seckill.returns IS 'each return of some units of an order';

CREATE OR REPLACE VIEW seckill.write_offs AS
SELECT sale_id, quantity - returned AS units FROM seckill.order_data WHERE written_off
UNION ALL
SELECT sale_id, quantity FROM seckill.return_data WHERE NOT restocked;
COMMENT ON VIEW seckill.write_offs IS 'private: units that were bought and then left the stock';
