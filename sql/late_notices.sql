-- The books come out the same, however late a provider's notice is.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

PREPARE books AS
SELECT payment_ref, amount, result, kept,
       (SELECT string_agg(concat_ws(' ', r.amount, r.reason, r.state), ', ' ORDER BY r.refund_id)
        FROM seckill.refunds r WHERE r.order_id = p.order_id AND r.payment_ref IS NOT DISTINCT FROM p.payment_ref)
FROM seckill.payments p WHERE order_id = $1 ORDER BY received_at;

SELECT seckill_create_sale(1, 'Ticket', 20, per_buyer => 3, hold => '1 hour', price => 100),
       seckill_create_sale(2, 'Parking', 20, hold => '1 hour', price => 10);
SELECT array_agg(order_id) FROM seckill_execute_batch(1, '{ann,bob,cat,dan}', quantities => '{1,1,3,3}');

-- Staff mark Ann's order as paid and cancel it. Then her payment's notice comes, and later a second charge.
SELECT seckill_confirm(1, 1), seckill_cancel(1, 1), seckill_confirm(1, 1, 'ann-1', 100), seckill_confirm(1, 1, 'ann-1');
EXECUTE books(1);
SELECT seckill_confirm(1, 1, 'ann-2', 100);

-- Bob's cancellation made nothing due, so his payment is refunded by itself.
SELECT seckill_confirm(1, 2), seckill_cancel(1, 2, refund => false), seckill_confirm(1, 2, 'bob-1', 100);
EXECUTE books(2);

-- Staff refund one of Cat's tickets at the provider, and she returns another before that is reported.
SELECT seckill_confirm(1, 3, 'cat-1'), seckill_return(1, 3, 1, 'first', refund => false);
SELECT clock_timestamp() AS refunded_at \gset
SELECT seckill_return(1, 3, 1, 'second');
SELECT seckill_record_refund(1, 3, 'cat-1', 're-c', 100, :'refunded_at');
EXECUTE books(3);

-- The refund that staff make for Dan after both returns is the one that is due.
SELECT seckill_confirm(1, 4, 'dan-1'), seckill_return(1, 4, 1, 'first', refund => false), seckill_return(1, 4, 1, 'second');
SELECT seckill_record_refund(1, 4, 'dan-1', 're-d', 100, clock_timestamp());
EXECUTE books(4);

-- A whole refund takes the sales in one order, whatever the basket's, so two of them cannot deadlock.
SELECT array_agg(order_id) FROM seckill_checkout('eve', '{2,1}');
SELECT seckill_confirm(2, 5, 'eve-1'), seckill_subscribe('books');
SELECT seckill_record_refund(2, 5, 'eve-1', 're-e', 110);
SELECT kind, sale_id FROM seckill_events('books');

SELECT * FROM seckill_check();
