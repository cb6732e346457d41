-- A sweep does a bounded step, takes the sales in turn, and reads only what is due.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

CREATE FUNCTION pg_temp.buyers(count int) RETURNS text[] LANGUAGE sql
RETURN ARRAY(SELECT generate_series(1, count)::text);

-- Two long lines take turns, and a short one that came last does not wait for them.
SELECT count(seckill_create_sale(id, 'Kettle', 0, hold => '1 hour', allocation => 'waitlist'))
FROM generate_series(1, 3) id;
SELECT count(*) FROM generate_series(1, 3) id, seckill_enter_batch(id, pg_temp.buyers(1200));
SELECT seckill_restock(1, 1200), seckill_restock(2, 1200), seckill_restock(3, 1);
SELECT seckill_sweep();
SELECT sale_id, held FROM seckill.sales ORDER BY 1;
SELECT work, sale_id FROM seckill.overdue ORDER BY 2;

-- A scheduler's one statement does the rest, and commits each step.
CALL seckill_keep_sweeping();
SELECT sum(held), seckill.swept_at() > now() - interval '1 hour' FROM seckill.sales;
SELECT count(DISTINCT created_at), count(*) FROM seckill.orders WHERE sale_id = 1;
SELECT * FROM seckill.overdue;

-- A hold that lapses behind another sale's crowd is expired in the first step.
SELECT seckill_create_sale(4, 'Mug', 4000, hold => '1 ms'), seckill_create_sale(5, 'Jug', 1, hold => '1 ms');
SELECT count(*) FROM seckill_execute_batch(4, pg_temp.buyers(4000));
SELECT result, pg_sleep(0.01) FROM seckill_execute(5, 'ann');
SELECT work, sale_id FROM seckill.overdue;
SELECT seckill_sweep();
SELECT sale_id, held FROM seckill.sales WHERE sale_id IN (4, 5) ORDER BY 1;
CALL seckill_keep_sweeping();

-- A long draw takes several sweeps, between which other sales are served and entries change.
SELECT seckill_create_group(10, 'Shoe', starts_at => '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT seckill_create_sale(id, 'Size', 2 * (id - 11), group_id => 10) FROM generate_series(11, 12) id;
SELECT count(*) FROM generate_series(0, 2) batch,
     seckill_enter_batch(11, ARRAY(SELECT 'fan ' || batch * 10000 + generate_series(1, 10000)));
SELECT count(*) FROM seckill_enter_batch(12, '{fan 1,fan 2}');
UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = 10;
UPDATE seckill.draw_data SET due_at = now();
SELECT seckill_restock(3, 1), seckill_sweep();
SELECT held, (SELECT work FROM seckill.overdue ORDER BY 1 LIMIT 1) FROM seckill.sales WHERE sale_id = 3;
SELECT seckill_sweep();
SELECT seckill_leave(12, 'fan 1'), (seckill_enter(12, 'fan 3')).place;
SELECT entries, drawn_at, (seckill_execute(12, 'walk-in')).result FROM seckill.draws;

-- An erasure renames an entry, so it first sees the draw through.
BEGIN;
SELECT seckill_forget('fan 9999');
SELECT drawn_at IS NOT NULL, (SELECT count(*) FROM seckill.queue WHERE buyer_id = 'fan 9999') FROM seckill.draws;
SELECT state, place IS NOT NULL FROM seckill.entries WHERE line_id = 10 AND buyer_id BETWEEN 'forgotten' AND 'g';
ROLLBACK;
CALL seckill_keep_sweeping();
SELECT buyer_id FROM seckill.entries WHERE sale_id = 12 AND state = 'offered' ORDER BY 1;
SELECT count(*) FROM seckill.draw_piles;

-- A constraint of the shop's refuses an offer. That line is put off, and the next is served.
ALTER TABLE seckill.order_data ADD CONSTRAINT not_three CHECK (sale_id <> 3) NOT VALID;
SELECT seckill_restock(3, 1), seckill_restock(11, 1), seckill_sweep();
SELECT work, sale_id, error FROM seckill.overdue;
ALTER TABLE seckill.order_data DROP CONSTRAINT not_three;
SELECT pg_sleep(1), seckill_sweep();

-- One that refuses an expiry stops neither other sales' holds nor any line.
SELECT count(*) FROM generate_series(21, 22) id, seckill_create_sale(id, 'Lamp', 1, hold => '1 hour') s,
     seckill_execute(s, 'ann') o, seckill_extend(s, o.order_id, '2000-01-01');
ALTER TABLE seckill.order_data ADD CONSTRAINT kept CHECK (sale_id <> 21 OR state = 'held');
SELECT seckill_create_sale(23, 'Mug', 0, hold => '1 hour', allocation => 'waitlist');
SELECT result, seckill_restock(23, 1) FROM seckill_enter(23, 'ann');
SELECT seckill_sweep();
SELECT sale_id, state FROM seckill.orders WHERE sale_id BETWEEN 21 AND 23 ORDER BY 1;
SELECT work, sale_id FROM seckill.overdue;
ALTER TABLE seckill.order_data DROP CONSTRAINT kept;
SELECT seckill_sweep();

-- Lines with nothing to do are not read, and the sweep writes nothing.
SELECT count(*) FROM generate_series(100, 199) id,
     seckill_create_sale(id, 'Tray', 0, ends_at => '2100-01-01', hold => '1 hour', allocation => 'waitlist') s,
     seckill_enter(s, 'ann');
CALL seckill_keep_sweeping();
CREATE FUNCTION pg_temp.scans() RETURNS numeric LANGUAGE sql AS $$
    SELECT sum(pg_stat_get_xact_numscans(oid)) FROM pg_class WHERE relnamespace = 'seckill'::regnamespace
$$;
BEGIN;
SELECT pg_temp.scans() AS before \gset
SELECT seckill_sweep(), pg_temp.scans() - :before < 20, pg_current_xact_id_if_assigned();
COMMIT;
SELECT * FROM seckill_check();

BEGIN READ ONLY;
SELECT seckill_sweep();
ROLLBACK;
