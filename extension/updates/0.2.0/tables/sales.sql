-- A member that was stored without it keeps the per_buyer that it has.
ALTER TABLE seckill.sale_data ADD follows_group boolean;
