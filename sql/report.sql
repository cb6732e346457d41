-- How a sale went.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

PREPARE report (bigint) AS
SELECT sale_id, format('%s supplied, %s withdrawn, %s sold, %s returned, %s lapsed, %s cancelled, %s held, %s available',
                       supplied, withdrawn, sold, returned, lapsed, cancelled, held, available),
       format('%s buyers, %s entries', buyers, entries), paid, refunded, currency,
       opened_at IS NOT NULL AS has_opened, sold_out_at IS NOT NULL AS has_sold_out
FROM seckill_report($1);

-- Ten kettles and two more. Ann keeps two of three, Bob's hold lapses, and Cat pays twice and cancels.
SELECT seckill_create_sale(1, 'Kettle', 10, per_buyer => 3, hold => '1 hour', price => 20, currency => 'EUR'),
       seckill_restock(1, 2);
SELECT seckill_confirm(1, order_id, 'ann'), seckill_return(1, order_id, 1, 'desk') FROM seckill_execute(1, 'ann', quantity => 3);
SELECT seckill_extend(1, order_id, now()), seckill_expire() FROM seckill_execute(1, 'bob', quantity => 2);
SELECT seckill_confirm(1, order_id, 'cat'), seckill_confirm(1, order_id, 'again'), seckill_cancel(1, order_id)
FROM seckill_execute(1, 'cat');
SELECT result FROM seckill_execute(1, 'dan');
EXECUTE report(1);

-- Taking the rest back is no sell-out.
SELECT seckill_close(1), seckill_restock(1, -9);
EXECUTE report(1);

-- A sell-out keeps its time when a unit comes back and is taken away.
SELECT seckill_create_sale(2, 'Mug', 2), seckill_execute(2, 'ann') IS NULL;
SELECT order_id AS last FROM seckill_execute(2, 'bob') \gset
SELECT seckill_cancel(2, :last), seckill_restock(2, -1);
SELECT sold_out_at = (SELECT created_at FROM seckill.orders WHERE order_id = :last), supplied, withdrawn, sold
FROM seckill_report(2);

-- An id that is used again starts afresh, and a sale that is still to come has not opened.
SELECT seckill_drop_sale(2, if_sold => 1), seckill_create_sale(2, 'Cup', 5, starts_at => '2099-01-01');
EXECUTE report(2);

-- A group comes before its members. Its cap sells out, and a basket's payment is shared by its items.
SELECT seckill_create_group(10, 'Quartet', stock => 3, per_buyer => 3, hold => '1 hour', allocation => 'waitlist',
                            currency => 'EUR'),
       seckill_create_sale(11, 'Adult', 3, price => 40, group_id => 10),
       seckill_create_sale(12, 'Child', 3, price => 15, group_id => 10);
SELECT seckill_confirm(11, order_id, 'family') FROM seckill_checkout('ann', '{11,12}', '{2,1}') WHERE n = 1;
SELECT result FROM seckill_enter(11, 'bob');
SELECT seckill_return(11, order_id, 1, 'desk') FROM seckill_result(11, 'ann');
SELECT seckill_sweep() > 0;
EXECUTE report(10);
EXECUTE report(12);

-- Bob's offer is on the timeline.
SELECT sum(orders), sum(units), sum(offers) FROM seckill_timeline(10);
SELECT count(*) FROM seckill_timeline(2);

-- A day of orders has steps of half an hour, the empty ones too.
UPDATE seckill.order_data SET created_at = CASE buyer_id WHEN 'ann' THEN '2030-01-01 09:10Z'::timestamptz
                                                         ELSE '2030-01-02 09:10Z' END WHERE sale_id = 1;
SELECT step, count(*), sum(orders), max(orders) FROM seckill_timeline(1) GROUP BY step;

-- Without a cap a group has its members' stock, and two currencies have no sum.
SELECT seckill_create_group(20, 'Tour'), seckill_create_sale(21, 'Paris', 1, price => 9, currency => 'EUR', group_id => 20),
       seckill_create_sale(22, 'York', 1, price => 8, currency => 'GBP', group_id => 20);
SELECT seckill_confirm(21, order_id, 'paris') FROM seckill_execute(21, 'ann');
EXECUTE report(20);

SELECT * FROM seckill_report(404);
SELECT * FROM seckill_timeline(404);
SELECT * FROM seckill_report(NULL);
