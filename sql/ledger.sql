-- Money: what each payment still pays for, and what is due back.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

PREPARE payments AS
SELECT payment_ref, order_id, basket_id, amount, currency, result, kept FROM seckill.payments
WHERE sale_id = $1 ORDER BY order_id, received_at;
PREPARE refunds AS
SELECT refund_id, payment_ref, order_id, amount, currency, reason, state, refund_ref, failures
FROM seckill.refunds WHERE payment_ref LIKE $1 ORDER BY refund_id;
PREPARE bill AS SELECT order_id, name, state, total, currency, to_pay, paid, refunded, refund_due FROM seckill_bill($1, $2);

-- Too little, or another currency, buys nothing. Too much buys the goods, and the rest is due back.
SELECT seckill_create_sale(1, 'Kettle', 20, per_buyer => 5, hold => '1 hour', price => 19.90, currency => 'EUR');
SELECT array_agg(order_id) FROM seckill_execute_batch(1, '{ann,bob,cat,dan}', quantities => '{3,3,3,3}');
EXECUTE bill(1, 1);
SELECT seckill_confirm(1, 1, 'ann-1', 59.69, 'EUR'), seckill_confirm(1, 1, 'ann-2', 59.70, 'USD'),
       seckill_confirm(1, 1, 'ann-3', 60, ' eur'), seckill_confirm(1, 1, 'ann-1', 59.70, 'EUR');
SELECT seckill_confirm(1, 2, 'bob-1', 59.7, 'EUR'), seckill_confirm(1, 3, 'cat-1'), seckill_confirm(1, 4, 'dan-1');
EXECUTE payments(1);
EXECUTE refunds('%');
EXECUTE bill(1, 1);

-- Bob returns one, is refused a refund for the second, and cancels the third. Repeats owe nothing.
SELECT seckill_alter_sale(1, price => 25);
SELECT seckill_return(1, 2, 1, 'r1'), seckill_return(1, 2, 1, 'r1'), seckill_return(1, 2, 1, 'r2', refund => false),
       seckill_cancel(1, 2), seckill_cancel(1, 2), seckill_confirm(1, 2, 'bob-1');
EXECUTE refunds('bob%');
SELECT amount, kept FROM seckill.payments WHERE payment_ref = 'bob-1';

-- A refund is marked done once.
SELECT seckill_refunded(4, 're-4'), seckill_refunded(4, 're-4'), seckill_refunded(4, 'other'), seckill_refunded(99, 'x');
EXECUTE bill(1, 2);

-- The provider fails it later. A late word of its success changes nothing, nor does one of its failure.
SELECT seckill_refund_failed(4, 're-4'), seckill_refund_failed(4, 're-4'), seckill_refunded(4, 're-4');
EXECUTE refunds('bob%');
SELECT seckill_refunded(4, 're-4b'), seckill_refund_failed(4, 're-4'), seckill_refund_failed(99, 'x');
SELECT seckill_refund_failed(5, 're-5'), seckill_refunded(5, 're-5');
EXECUTE refunds('bob%');

-- Cat is charged twice, and the second charge is refunded at the provider. Her order stays paid.
SELECT seckill_confirm(1, 3, 'cat-2', 59.70), seckill_record_refund(1, 3, 'cat-2', 're-c', 59.70),
       seckill_cancel(1, 3, if_payment_ref => 'cat-2', refund => false);
EXECUTE refunds('cat%');

-- Two partial refunds are made at the provider, and the first notice comes again. A return then owes
-- only what she has not had, and nobody gets more than they paid.
SELECT seckill_record_refund(1, 3, 'cat-1', 're-1', 5), seckill_record_refund(1, 3, 'cat-1', 're-2', 7),
       seckill_record_refund(1, 3, 'cat-1', 're-1', 5);
SELECT kept FROM seckill.payments WHERE payment_ref = 'cat-1';
SELECT seckill_return(1, 3, 1, 'r1'), seckill_record_refund(1, 3, 'cat-1', 're-3', 47.71),
       seckill_record_refund(1, 3, 'unknown', 're-3', 1);
EXECUTE refunds('cat-1');

-- A part of a due refund is paid at the provider. Whoever was paying all of it is told, and records theirs.
SELECT seckill_record_refund(1, 3, 'cat-1', 're-3', 2), seckill_refunded(9, 're-9'),
       seckill_record_refund(1, 3, 'cat-1', 're-9', 7.90);
EXECUTE refunds('cat-1');
EXECUTE bill(1, 3);

-- Dan gets everything back at the provider, and so loses the goods. That refund fails, and is due.
SELECT seckill_record_refund(1, 4, 'dan-1', 're-d', 59.70);
SELECT seckill_refund_failed(refund_id, 're-d') FROM seckill.refunds WHERE refund_ref = 're-d';
SELECT seckill_record_refund(1, 4, 'dan-1', 're-d', 59.70);
EXECUTE refunds('dan%');
EXECUTE bill(1, 4);

-- Only the payment that confirmed an order can cancel it.
SELECT order_id AS eves FROM seckill_execute(1, 'eve') \gset
SELECT seckill_cancel(1, :eves, if_payment_ref => 'eve-1'), seckill_confirm(1, :eves, 'eve-1'),
       seckill_cancel(1, :eves, if_payment_ref => 'eve-0'), seckill_cancel(1, :eves, if_payment_ref => 'eve-1');

-- Baskets of 100 + 10 with no hold lose the dear item before the notice of 110 comes.
SELECT seckill_create_sale(2, 'Ticket', 20, per_buyer => 5, price => 100, currency => 'EUR'),
       seckill_create_sale(3, 'Parking', 20, price => 10, currency => 'EUR');
SELECT array_agg(order_id) FROM unnest('{fay,gus,hal,ida,jon}'::text[]) buyer, seckill_checkout(buyer, '{2,3}');
SELECT seckill_cancel(2, 6), seckill_return(2, 8, 1, 'r'), seckill_cancel(2, 10, refund => false), seckill_cancel(2, 12);
EXECUTE bill(3, 7);
SELECT seckill_confirm(3, 7, 'b-fay', 110), seckill_confirm(2, 8, 'b-gus'), seckill_confirm(2, 10, 'b-hal', 111),
       seckill_confirm(3, 13, 'b-ida', 10), seckill_confirm(3, 15, 'b-jon', 110), seckill_confirm(2, 14, 'b-jon2');
EXECUTE payments(2);
EXECUTE refunds('b-%');
EXECUTE bill(3, 7);
SELECT * FROM seckill.takings(2) UNION ALL SELECT * FROM seckill.takings(3);

-- A bank transfer comes after the hold has lapsed: the goods if they are there, or else a refund.
SELECT seckill_create_sale(4, 'Lamp', 2, hold => '1 hour', price => 30);
SELECT seckill_extend(4, order_id, '2000-01-01') FROM seckill_execute_batch(4, '{kim,lee}');
SELECT seckill_expire(), (seckill_execute(4, 'max')).order_id;
SELECT seckill_confirm(4, 16, 'late-kim', 30), seckill_confirm(4, 17, 'late-lee', 30);
EXECUTE refunds('late-%');

-- An order that was confirmed by hand gets its payment's name later, and so does its refund.
SELECT seckill_confirm(4, 18), seckill_return(4, 18, 1, 'r'), seckill_confirm(4, 18, 'hand-1', 10),
       seckill_confirm(4, 18, 'hand-2', 32);
EXECUTE refunds('hand-%');

-- Without prices, units are worth what was paid, to the last cent. If that is unknown, so is the refund.
SELECT seckill_create_sale(5, 'Mug', 9, per_buyer => 3, hold => '1 hour');
SELECT array_agg(order_id) FROM seckill_execute_batch(5, '{ned,oli,pam}', quantities => '{3,1,1}');
SELECT seckill_confirm(5, 19, 'u-ned', 10.00, 'GBP'), seckill_confirm(5, 20, 'u-oli'), seckill_confirm(5, 21);
SELECT seckill_return(5, 19, 1, 'r'), seckill_cancel(5, 19), seckill_cancel(5, 20), seckill_cancel(5, 21);
SELECT payment_ref, amount, currency, reason FROM seckill.refunds WHERE sale_id = 5 ORDER BY refund_id;

-- A buyer takes their own free hold, and nothing else.
SELECT seckill_create_group(60, 'Quartet', per_buyer => 4, hold => '1 hour');
SELECT seckill_create_sale(61, 'Adult', 5, price => 40, group_id => 60),
       seckill_create_sale(62, 'Baby', 5, price => 0, group_id => 60);
SELECT array_agg(order_id) FROM seckill_execute_many('{62,62,5}', '{quin,rae,quin}');
SELECT array_agg(order_id) FROM seckill_checkout('sam', '{62,61}');
SELECT seckill_claim(62, 22, 'rae'), seckill_claim(62, 22, 'quin'), seckill_claim(62, 22, 'quin'),
       seckill_claim(5, 24, 'quin'), seckill_claim(62, 25, 'sam'), seckill_claim(62, 99, 'sam');
SELECT seckill_release(62, 23, 'rae'), seckill_claim(62, 23, 'rae'), seckill_cancel(62, 22);
SELECT count(*) FROM seckill.refunds WHERE sale_id = 62;
SELECT * FROM seckill_check();

-- A sale with a refund due cannot be dropped, and one with paid orders only with if_sold.
SELECT seckill_drop_sale(2, if_sold => 1);
SELECT count(seckill_refunded(refund_id, 'x' || refund_id)) FROM seckill.refunds WHERE sale_id = 2;
SELECT seckill_drop_sale(2);
\echo :SQLSTATE

-- The baskets that stay keep their payments whole, and a notice that comes later owes nothing for what went.
SELECT array_agg(order_id) FROM seckill_checkout('tom', '{2,3}');
SELECT seckill_drop_sale(2, if_sold => 2);
SELECT seckill_confirm(3, 28, 'b-tom', 110), seckill_record_refund(3, 7, 'b-fay', 'x14', 100), seckill_cancel(3, 15);
EXECUTE payments(3);
EXECUTE refunds('b-%');
SELECT * FROM seckill.takings(3);
SELECT * FROM seckill_check();
SELECT seckill_refunded(refund_id, 'y') FROM seckill.refunds WHERE sale_id = 3;
SELECT seckill_drop_sale(3, if_sold => 5);
SELECT count(*) FROM seckill.payment_data WHERE lot_sale_id IN (2, 3);

SELECT seckill_confirm(1, 1, 'p', -1);
SELECT seckill_confirm(1, 1, 'p', 'NaN');
SELECT seckill_confirm(1, 1, 'p', 1, repeat('x', 17));
SELECT seckill_cancel(1, 1, refund => NULL);
SELECT seckill_return(1, 1, 1, 'r', refund => NULL);
SELECT seckill_refunded(1, '');
SELECT seckill_refunded(NULL, 'r');
SELECT seckill_refund_failed(1, NULL);
SELECT seckill_record_refund(1, 1, 'ann-3', 'r', 0);
SELECT seckill_record_refund(1, 1, 'ann-3', 'r', NULL);
SELECT * FROM seckill_bill(1, NULL);

-- The check notices a refund that is lost, one that is too large, and a cancellation that was never booked.
BEGIN;
DELETE FROM seckill.refund_data WHERE payment_ref = 'late-lee';
UPDATE seckill.refund_data SET amount = amount + 0.01 WHERE payment_ref = 'u-ned';
DELETE FROM seckill.refund_data WHERE payment_ref = 'eve-1';
DELETE FROM seckill.payment_data WHERE payment_key = 'eve-1';
SELECT * FROM seckill_check();
ROLLBACK;
