-- Steering a sale.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

SET intervalstyle = 'postgres';
PREPARE books AS SELECT stock, available, held, sold, state FROM seckill.sales WHERE sale_id = 1;

-- An edit changes what it names, and never the stock.
SELECT seckill_create_sale(1, 'Kettle', 10, hold => '1 hour', max_attempts => 100, price => 10,
                           currency => 'EUR');
SELECT result, order_id FROM seckill_execute_batch(1, '{ann,bob}');
SELECT seckill_alter_sale(1, name => 'Red kettle', price => 12.50);
SELECT name, per_buyer, hold, max_attempts, price, currency FROM seckill.sales;
EXECUTE books;

-- NULL is a setting of its own for five of them.
SELECT seckill_alter_sale(1, per_buyer => NULL, hold => NULL, max_attempts => NULL, price => NULL,
                          name => NULL, gate => NULL);
SELECT name, gate, per_buyer, hold, max_attempts, price, currency FROM seckill.sales;
SELECT result, state FROM seckill_execute(1, 'ann');

-- An edit that changes nothing is not recorded, and a bad one changes nothing.
SELECT seckill_alter_sale(1), seckill_alter_sale(1, name => 'Red kettle');
SELECT seckill_alter_sale(1, name => 'Blue kettle', per_buyer => -1);
SELECT seckill_alter_sale(1, ends_at => '2000-01-01');

-- Stock moves by a delta, and only unsold units can be withdrawn.
SELECT seckill_restock(1, 300), seckill_restock(1, 0), seckill_restock(1, -305);
SELECT seckill_restock(1, -3);
\echo :SQLSTATE
SELECT seckill_restock(1, 9223372036854775807);
SELECT seckill_restock(1, -9223372036854775808);
SELECT seckill_restock(1, NULL);
SELECT seckill_restock(1, -2);
SELECT result FROM seckill_execute(1, 'cat');
EXECUTE books;
SELECT seckill_restock(1, 5);

-- A pause stops purchases, but not payments.
SELECT seckill_pause(1), seckill_pause(1);
SELECT result, seckill_confirm(1, 1) FROM seckill_execute(1, 'cat');
SELECT seckill_resume(1), seckill_resume(1);
SELECT result FROM seckill_execute(1, 'cat');

-- Only a new end undoes closing.
SELECT seckill_close(1), seckill_close(1), seckill_resume(1);
SELECT result FROM seckill_execute(1, 'dan');
EXECUTE books;

-- A sale cannot be dropped while Bob may still pay. A hold that has lapsed is no obstacle.
SELECT seckill_drop_sale(1);
\echo :SQLSTATE
EXECUTE books;
SELECT seckill_extend(1, 2, '2000-01-01'), seckill_drop_sale(1, if_sold => 3);
SELECT result FROM seckill_execute(1, 'dan');
SELECT (SELECT count(*) FROM seckill.orders), (SELECT count(*) FROM seckill.lanes),
       (SELECT count(*) FROM seckill.secrets);

-- Each change was recorded, and the record outlives the sale.
SELECT action, changed_by = session_user, changed_at <= now(), details - 'starts_at'
FROM seckill.changes ORDER BY change_id;

-- An id that is used again starts afresh.
SELECT seckill_create_sale(2, 'Mug', 1);
SELECT result FROM seckill_execute_batch(2, '{ann,bob}', request_ids => '{r,r}');
SELECT result FROM seckill_execute(2, 'cat');
SELECT seckill_drop_sale(2), seckill_create_sale(2, 'New mug', 1);
SELECT result FROM seckill_execute(2, 'ann', request_id => 'r');

-- A sale that is closed before its start can be edited and opened again.
SELECT seckill_create_sale(3, 'Tray', 1, '2100-01-01');
SELECT seckill_close(3), seckill_alter_sale(3, name => 'Old tray');
SELECT result FROM seckill_execute(3, 'ann');
SELECT seckill_alter_sale(3, ends_at => 'infinity');
SELECT result FROM seckill_execute(3, 'ann');

SELECT seckill_alter_sale(99, name => 'None');
\echo :SQLSTATE
SELECT seckill_restock(99, 1);
SELECT seckill_pause(99);
SELECT seckill_resume(99);
SELECT seckill_close(99);
SELECT seckill_drop_sale(99);
SELECT seckill_pause(NULL);

SELECT * FROM seckill_check();
