ALTER TABLE seckill.sale_data ADD COLUMN units_of bigint, ADD COLUMN unit_kind text,
    ADD COLUMN stock_follows_units boolean;
ALTER TABLE seckill.order_data ADD COLUMN units text[];
ALTER TABLE IF EXISTS seckill.return_data ADD COLUMN units text[];
