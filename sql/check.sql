-- seckill_check() finds damage that is done by hand.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- Two sound sales, with orders in every state.
SELECT seckill_create_sale(1, 'Kettle', 10, hold => '1 hour'), seckill_create_sale(2, 'Mug', 10);
SELECT count(*) FROM seckill_execute_batch(1, '{ann,bob,cat,dan,eve}');
SELECT seckill_confirm(1, 2), seckill_cancel(1, 3), seckill_cancel(1, 4, restock => false),
       seckill_extend(1, 5, '2000-01-01'), seckill_expire();
SELECT * FROM seckill_check();
SELECT * FROM seckill_check(99);

-- An order vanishes. A check of the other sale does not report it.
BEGIN;
DELETE FROM seckill.order_data WHERE buyer_id = 'bob';
SELECT * FROM seckill_check();
SELECT * FROM seckill_check(1);
SELECT * FROM seckill_check(2);
ROLLBACK;

-- An order is marked as paid behind the lanes' back.
BEGIN;
UPDATE seckill.order_data SET state = 'confirmed' WHERE buyer_id = 'ann';
SELECT * FROM seckill_check();
ROLLBACK;

-- One buyer ends up with two.
BEGIN;
UPDATE seckill.order_data SET buyer_id = 'ann' WHERE buyer_id = 'bob';
SELECT * FROM seckill_check();
ROLLBACK;

-- A hold loses its end.
BEGIN;
UPDATE seckill.order_data SET expires_at = NULL WHERE buyer_id = 'ann';
SELECT * FROM seckill_check();
ROLLBACK;

-- Units come from nowhere.
BEGIN;
UPDATE seckill.lanes SET stock = stock + 5, available = available + 5 WHERE (sale_id, lane) = (2, 0);
SELECT * FROM seckill_check();
ROLLBACK;

-- A lane is lost, with its units.
BEGIN;
DELETE FROM seckill.lanes WHERE (sale_id, lane) = (2, 0);
SELECT * FROM seckill_check();
ROLLBACK;

-- An id has been given twice.
BEGIN;
SELECT result FROM seckill_execute(2, 'ann');
UPDATE seckill.order_data SET order_id = 1 WHERE sale_id = 2;
SELECT * FROM seckill_check();
ROLLBACK;

-- Anyone could change the stock.
BEGIN;
GRANT UPDATE ON seckill.lanes TO PUBLIC;
SELECT * FROM seckill_check();
ROLLBACK;

-- The sale itself is lost.
BEGIN;
DELETE FROM seckill.sale_data WHERE sale_id = 1;
SELECT * FROM seckill_check();
ROLLBACK;

-- Constraints stop an oversell. Without them, the check sees it.
\set VERBOSITY terse
UPDATE seckill.lanes SET available = -1, sold = 3 WHERE (sale_id, lane) = (2, 0);
UPDATE seckill.lanes SET available = 3 WHERE (sale_id, lane) = (2, 0);
BEGIN;
ALTER TABLE seckill.lanes DROP CONSTRAINT never_oversold, DROP CONSTRAINT conserved;
UPDATE seckill.lanes SET available = -1 WHERE (sale_id, lane) = (2, 0);
SELECT * FROM seckill_check();
ROLLBACK;

SELECT * FROM seckill_check();
