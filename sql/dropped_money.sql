-- Money that outlives its sale, or comes after it.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

PREPARE books AS
SELECT p.payment_ref, p.amount, p.result, p.kept,
       (SELECT string_agg(concat_ws(' ', r.amount, r.reason, r.state), ', ' ORDER BY r.refund_id)
        FROM seckill.refunds r WHERE r.payment_ref = p.payment_ref)
FROM seckill.payments p WHERE p.payment_ref LIKE $1 ORDER BY 1;

SELECT seckill_create_sale(1, 'Ticket', 9, price => 100), seckill_create_sale(2, 'Parking', 9, price => 10),
       seckill_create_sale(3, 'Tip', 9), seckill_create_sale(4, 'Gift', 9);
SELECT array_agg(order_id) FROM unnest('{ann,bob}'::text[]) buyer, seckill_checkout(buyer, '{1,2}');
SELECT array_agg(order_id) FROM seckill_checkout('cat', '{1,3,4}');
SELECT seckill_confirm(1, 1, 'ann'), seckill_confirm(1, 3, 'bob'), seckill_confirm(1, 5, 'cat', 108);
SELECT seckill_cancel(1, 3);
SELECT seckill_refunded(refund_id, 'ticket') FROM seckill.refunds;
SELECT seckill_drop_sale(1, if_sold => 2), seckill_drop_sale(4, if_sold => 1);
EXECUTE books('%');

-- The provider can still refund all that it has not refunded, and then nothing is left to fall due.
SELECT seckill_record_refund(2, 2, 'ann', 'all', 110);
SELECT seckill_record_refund(2, 4, 'bob', 'ticket', 100), seckill_record_refund(2, 4, 'bob', 'more', 11),
       seckill_record_refund(2, 4, 'bob', 'rest', 10);
SELECT state FROM seckill.orders WHERE sale_id = 2;

-- An item without a price is worth what it was.
SELECT seckill_cancel(3, 6);
EXECUTE books('%');
SELECT * FROM seckill.takings(3);
SELECT * FROM seckill_check();

-- A payment for an order that is gone is due back, once. One that came before the drop is not.
SELECT seckill_create_sale(5, 'Trial', 9, hold => '1 hour', price => 20, currency => 'EUR');
SELECT array_agg(order_id) FROM seckill_execute_batch(5, '{dan,eve}');
SELECT seckill_confirm(5, 8, 'paid'), seckill_record_stray(5, 9, 'late', 20, 'EUR'), seckill_cancel(5, 9);
SELECT seckill_drop_sale(5, if_sold => 1);
SELECT seckill_confirm(5, 9, 'late', 20, 'EUR'), seckill_record_stray(5, 9, 'late', 20, 'eur'),
       seckill_record_stray(6, 10, 'late', 20, 'EUR'), seckill_record_stray(5, 8, 'paid', 20, 'EUR'),
       seckill_record_stray(1, 1, 'ann', 110, NULL);
SELECT payment_ref, sale_id, order_id, amount, currency, result FROM seckill.payments WHERE sale_id = 5;
SELECT problem, detail FROM seckill_health() WHERE sale_id = 5;
SELECT count(*) FROM seckill_bill(5, 9);
SELECT * FROM seckill_check();

-- It has nothing to do with a later sale of that id.
SELECT seckill_create_sale(5, 'Another', 1), seckill_record_stray(5, 9, 'late again', 20, 'EUR');
SELECT seckill_drop_sale(5);
SELECT seckill_record_refund(5, 9, 'late', 'part', 5), seckill_record_refund(5, 9, 'late', 'rest', 15),
       seckill_record_refund(5, 9, 'late', 'more', 1);
EXECUTE books('late%');
SELECT * FROM seckill_check();

-- What is left of a basket takes the payment, under whichever item it comes first.
SELECT seckill_create_sale(6, 'Meal', 9, price => 30);
SELECT array_agg(order_id) FROM unnest('{fay,gus}'::text[]) buyer, seckill_checkout(buyer, '{6,2}');
SELECT seckill_drop_sale(6, if_sold => 2);
SELECT seckill_record_stray(6, 10, 'both-fay', 40, NULL), seckill_confirm(2, 11, 'both-fay', 40),
       seckill_confirm(2, 13, 'both-gus', 40), seckill_record_stray(6, 12, 'both-gus', 40, NULL);
EXECUTE books('both%');
SELECT * FROM seckill_check();

BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT seckill_record_stray(5, 9, 'p', 1, 'EUR');
ROLLBACK;
SELECT seckill_record_stray(5, 9, NULL, 1, 'EUR');
SELECT seckill_record_stray(5, 9, 'p', 0, 'EUR');
SELECT seckill_record_stray(5, NULL, 'p', 1, 'EUR');
SELECT seckill_record_stray(5, 9, 'p', 1, repeat('x', 17));
