-- A purchase is an ordinary part of the caller's transaction.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

PREPARE books AS SELECT available, held, sold FROM seckill.sales WHERE sale_id = 1;
SELECT seckill_create_sale(1, 'Kettle', 1, hold => '1 hour');

-- Ann takes the last kettle and rolls back. The refusal that she saw does not outlive her.
BEGIN;
SELECT result FROM seckill_execute(1, 'ann', request_id => 'r');
SELECT result FROM seckill_execute(1, 'ann', request_id => 'r');
SELECT result, seckill_sold_out(1) FROM seckill_execute(1, 'bob');
EXECUTE books;
ROLLBACK;
SELECT seckill_sold_out(1), (SELECT count(*) FROM seckill.orders);

-- The same with a savepoint, and with an exception.
BEGIN;
SAVEPOINT shopping;
SELECT result FROM seckill_execute_batch(1, '{ann,bob}');
ROLLBACK TO shopping;
DO $$
BEGIN
    PERFORM seckill_execute(1, 'ann'), seckill_execute(1, 'bob');
    RAISE 'card declined';
EXCEPTION WHEN raise_exception THEN
END
$$;
SELECT result, order_id FROM seckill_execute(1, 'ann', request_id => 'r');
RELEASE shopping;
COMMIT;

-- A refusal is no error, and writes nothing.
BEGIN;
SELECT result FROM seckill_execute_batch(1, '{bob,ann}');
SELECT result FROM seckill_execute(1, 'ann', request_id => 'r');
SELECT pg_current_xact_id_if_assigned() IS NULL;
COMMIT;

-- Returned stock is on sale in the same transaction, and gone again if that rolls back.
BEGIN;
SELECT seckill_cancel(1, 4);
SELECT result FROM seckill_execute(1, 'bob');
SELECT seckill_restock(1, 5);
SELECT result FROM seckill_execute(1, 'cat');
ROLLBACK;
SELECT result FROM seckill_execute_batch(1, '{bob,ann}');
EXECUTE books;

-- Controls roll back too.
BEGIN;
SAVEPOINT steering;
SELECT seckill_pause(1), seckill_create_sale(2, 'Mug', 1);
SELECT result FROM generate_series(1, 2) id, seckill_execute(id, 'bob');
ROLLBACK TO steering;
SELECT result FROM generate_series(1, 2) id, seckill_execute(id, 'bob');
SELECT seckill_confirm(1, 4), seckill_drop_sale(1, if_sold => 1), seckill_create_sale(1, 'Empty', 0);
SELECT result FROM seckill_execute(1, 'ann', request_id => 'r');
ROLLBACK;
SELECT result, state FROM seckill_execute(1, 'ann', request_id => 'r');

-- So does the verdict on a payment.
BEGIN;
SELECT seckill_cancel(1, 4), seckill_confirm(1, 4, 'p');
ROLLBACK;
SELECT seckill_confirm(1, 4, 'p');

-- Withdrawing all the stock and thinking better of it leaves the sale open.
SELECT seckill_restock(1, 4);
BEGIN;
SELECT seckill_restock(1, -4), seckill_sold_out(1);
ROLLBACK;

-- Every isolation level sees its own work.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT result FROM unnest('{bob,bob,cat}'::text[]) buyer, seckill_execute(1, buyer);
COMMIT;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT result FROM unnest('{dan,dan,eve,fay}'::text[]) buyer, seckill_execute(1, buyer);
SELECT seckill_cancel(1, order_id) FROM seckill_result(1, 'dan');
SELECT result FROM seckill_execute(1, 'fay');
COMMIT;
EXECUTE books;

-- A read-only transaction can look but not buy.
BEGIN READ ONLY;
SELECT seckill_sold_out(1), (SELECT count(*) FROM seckill_result(1, 'ann'));
SELECT * FROM seckill_check();
SELECT seckill_execute(1, 'gus');
ROLLBACK;
