-- A list with a unit that nobody has been offered yet, a draw that has been lost, a line that has ended,
-- and a sale that has yet to.
SELECT seckill_create_sale(1100, 'Kettle', 0, hold => '1 day', allocation => 'waitlist', ends_at => '2100-01-01'),
       seckill_create_sale(1101, 'Mug', 0, '2100-01-01', hold => '1 day', allocation => 'draw'),
       seckill_create_sale(1102, 'Tray', 0, hold => '1 day', allocation => 'waitlist');
SELECT count(*) FROM generate_series(1100, 1102) AS id, seckill_enter_batch(id, '{first,second}');
UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = 1101;
UPDATE seckill.draw_data SET due_at = starts_at FROM seckill.sale_data WHERE (line_id, sale_id) = (1101, 1101);
SELECT seckill_draw(1101), seckill_close(1102), seckill_pause(1100), seckill_restock(1100, 1);
