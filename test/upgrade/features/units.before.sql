-- A sale that has never had stock can be given seats after the update.
SELECT seckill_create_sale(1400, 'Concert', 0, per_buyer => 2);
