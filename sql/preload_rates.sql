-- Attempts that are counted in shared memory outlive their transaction.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

SELECT seckill_create_sale(2, 'Kettle', 10, max_attempts => 3, attempt_window => '1 hour');
BEGIN;
SELECT seckill_pause(2);
SELECT result FROM seckill_execute_batch(2, '{eve,eve,eve}');
ROLLBACK;
SELECT result FROM seckill_execute(2, 'eve');
