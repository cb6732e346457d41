-- What shops read of seats and vouchers.

CREATE OR REPLACE VIEW seckill.units AS
SELECT pool_id AS sale_id, label, section, row_name, position, nullif(rank, seckill.unranked()) AS rank,
       order_id, order_sale_id
FROM seckill.unit_data WHERE NOT is_spent;
COMMENT ON VIEW seckill.units IS 'each seat and voucher in stock, and the order that has it';

CREATE OR REPLACE VIEW seckill.seat_maps AS
SELECT p.pool_id AS sale_id, p.version, p.plan,
       -- The first four bytes of a bit string are its length.
       (SELECT translate(encode(substr(varbit_send(coalesce(string_agg(u.bit, ''), '')::varbit), 5),
                                'base64'), E'\n', '')
        FROM (SELECT CASE WHEN order_id IS NULL THEN '1' ELSE '0' END AS bit
              FROM seckill.unit_data WHERE pool_id = p.pool_id ORDER BY place) u) AS free
FROM seckill.seat_plans p;
COMMENT ON VIEW seckill.seat_maps IS 'each hall''s rows, and in base64 a bit for each seat that is free';
