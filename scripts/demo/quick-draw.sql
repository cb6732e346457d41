-- A draw that is over in seconds. Entering comes before the opening, however slow the machine.
BEGIN;
SELECT seckill_create_sale(:sale, 'Tour poster', 2, allocation => 'draw', starts_at => now() + interval '1 hour',
    offer_hold => '1 day', price => 25.00, currency => 'USD');
SELECT seckill_enter(:sale, fan) FROM unnest('{Ann,Bob,Cat,Dan,Eve}'::text[]) fan;

-- A draw's terms are fixed, so the hour is skipped in the tables.
UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = :sale;
UPDATE seckill.draw_data SET due_at = now() WHERE line_id = :sale;
COMMIT;
SELECT seckill_draw(:sale);
SELECT seckill_sweep();
