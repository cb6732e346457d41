-- The ledger. In every snapshot, a payment's amount is
--
--     the goods that it still pays for + its refunds, due or done + what the shop has kept
--
-- A payment of just the price, for a lot that is whole, needs no row of its own: its orders say it
-- all. Any other is booked in seckill.payment_data, and so is that one when a unit first goes back.
-- What is missing from a payment that has no row went back before there was a ledger, and is kept.
--
-- The engine changes the orders first, and so keeps other calls from the lot until commit. The
-- functions here come afterwards, and wait for nobody.

CREATE OR REPLACE FUNCTION seckill.items_with(id bigint, number bigint) RETURNS SETOF seckill.orders
LANGUAGE sql STABLE ROWS 1 AS $$
    SELECT o.*
    FROM (SELECT * FROM seckill.lots WHERE (sale_id, order_id) = (id, number) LIMIT 1) l,
         unnest(l.sale_ids, l.order_ids) AS k (sale_id, order_id),
         LATERAL (SELECT * FROM seckill.orders WHERE (sale_id, order_id) = (k.sale_id, k.order_id) LIMIT 1) o
$$;
COMMENT ON FUNCTION seckill.items_with IS 'private: the orders of an order''s lot, in the basket''s order';

CREATE OR REPLACE FUNCTION seckill.payments_for(id bigint, number bigint) RETURNS SETOF seckill.payment_log
LANGUAGE sql STABLE ROWS 1 AS $$
    SELECT p.*
    FROM (SELECT sale_ids, order_ids FROM seckill.lots WHERE (sale_id, order_id) = (id, number)
          UNION ALL SELECT ARRAY[id], ARRAY[number] LIMIT 1) l,
         unnest(l.sale_ids, l.order_ids) AS k (sale_id, order_id),
         LATERAL (SELECT * FROM seckill.payment_log WHERE (sale_id, order_id) = (k.sale_id, k.order_id) OFFSET 0) p
$$;
COMMENT ON FUNCTION seckill.payments_for IS 'private: the payments for an order''s lot, or its strays';

CREATE OR REPLACE FUNCTION seckill.refunds_of(lot_sale bigint, lot bigint, key text)
RETURNS SETOF seckill.refund_data
LANGUAGE sql STABLE ROWS 1 AS $$
    SELECT * FROM (SELECT * FROM seckill.refund_data WHERE lot_id = lot OFFSET 0) r
    WHERE lot_sale_id = lot_sale AND coalesce(payment_ref, '') = key COLLATE "C"
$$;
COMMENT ON FUNCTION seckill.refunds_of IS 'private: the refunds of one payment';

CREATE OR REPLACE FUNCTION seckill.surplus(payment seckill.payment_log) RETURNS numeric
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN payment.amount - payment.goods - payment.kept - payment.dropped_refunds
           - (SELECT coalesce(sum(r.amount), 0)
              FROM seckill.refunds_of(payment.lot_sale_id, payment.lot_id, payment.payment_key) r);
END
$$;
COMMENT ON FUNCTION seckill.surplus IS 'private: what is not accounted for; 0 between calls, or NULL with no amount';

-- It writes the row even if nothing differs, so that an older snapshot fails on it with 40001.
CREATE OR REPLACE FUNCTION seckill.book(payment seckill.payment_log) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seckill.payment_data (lot_sale_id, lot_id, payment_key, amount, currency, kept)
    VALUES (payment.lot_sale_id, payment.lot_id, payment.payment_key, payment.amount, payment.currency, payment.kept)
    ON CONFLICT ON CONSTRAINT payment_data_pkey DO UPDATE
    SET amount = excluded.amount, currency = excluded.currency, kept = excluded.kept;
END
$$;
COMMENT ON FUNCTION seckill.book IS 'private: writes a payment''s row';

CREATE OR REPLACE FUNCTION seckill.announce(refund seckill.refund_data) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.emit_order('refund_due', refund.sale_id, refund.order_id, NULL, jsonb_build_object(
        'refund_id', refund.refund_id::text, 'reason', refund.reason, 'failures', cardinality(refund.failed_refs),
        'payment_ref', refund.payment_ref, 'amount', refund.amount::text, 'currency', refund.currency));
END
$$;
COMMENT ON FUNCTION seckill.announce IS 'private: tells consumers that a refund is due';

-- With neither an amount nor a reference, nothing says that there was any money.
CREATE OR REPLACE FUNCTION seckill.owe(payment seckill.payment_log, id bigint, number bigint, amount numeric,
                                       reason text)
RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    refund seckill.refund_data;
BEGIN
    IF coalesce(amount > 0, payment.payment_ref IS NOT NULL) THEN
        INSERT INTO seckill.refund_data (refund_id, lot_sale_id, lot_id, sale_id, order_id, created_at, due_at,
                                         payment_ref, amount, currency, reason, state)
        SELECT seckill.next_id('seckill.refund_ids'), payment.lot_sale_id, payment.lot_id, id, number, moment,
               moment, payment.payment_ref, amount,
               coalesce(payment.currency, (SELECT o.currency FROM seckill.order_data o
                                           WHERE (o.sale_id, o.order_id) = (id, number))),
               reason, 'due'
        FROM clock_timestamp() AS moment
        RETURNING refund_data.* INTO refund;
        PERFORM seckill.announce(refund);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.owe IS 'private: makes a refund due, if there is anything to refund';

CREATE OR REPLACE FUNCTION seckill.currency_code(currency text) RETURNS text
LANGUAGE sql STABLE RETURN nullif(upper(seckill.plainly_typed(currency) COLLATE "C"), '');
COMMENT ON FUNCTION seckill.currency_code IS 'private: a currency as orders have it';

CREATE OR REPLACE FUNCTION seckill.require_amount(amount numeric) RETURNS void
LANGUAGE sql
RETURN seckill.require(coalesce(amount >= 0 AND amount < 1e45 AND scale(amount) <= 30, amount IS NULL),
                       'amount must not be negative, and may have 45 digits before the point and 30 after it');
COMMENT ON FUNCTION seckill.require_amount IS 'private: refuses what no basket could cost';

CREATE OR REPLACE FUNCTION seckill.require_currency(currency text) RETURNS void
LANGUAGE sql
RETURN seckill.require(coalesce(octet_length(currency) <= 16, true), 'currency must be at most 16 bytes long');
COMMENT ON FUNCTION seckill.require_currency IS 'private: refuses what no payment could be in';

-- Once paid by hand, a lot has had its refunds worked out from the whole price. The first payment with
-- a name is that one even if all has been cancelled since, or the money would be due back twice.
CREATE OR REPLACE FUNCTION seckill.may_buy(id bigint, number bigint, amount numeric, currency text)
RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
BEGIN
    PERFORM seckill.require_amount(amount), seckill.require_currency(currency);
    RETURN (SELECT coalesce(amount >= sum(o.price * CASE WHEN o.paid_at IS NOT NULL THEN o.quantity
                                                         WHEN o.state = 'cancelled' THEN 0
                                                         ELSE o.quantity - o.returned END), true)
                   AND coalesce(bool_and(o.currency = seckill.currency_code(currency) COLLATE "C"), true)
                   AND NOT bool_or(o.state = 'expired' AND seckill.is_forgotten(o.buyer_id))
                   AND (bool_or(o.state <> 'cancelled' AND o.payment_ref IS NULL)
                        OR EXISTS (SELECT FROM seckill.payments_for(id, number) p,
                                               seckill.refunds_of(p.lot_sale_id, p.lot_id, '')
                                   WHERE p.result = 'confirmed' AND p.payment_ref IS NULL))
            FROM seckill.items_with(id, number) o);
END
$$;
COMMENT ON FUNCTION seckill.may_buy
IS 'private: whether a payment is the first, enough, in the right currency, and has a buyer for the goods';

CREATE OR REPLACE FUNCTION seckill.book_earlier_losses(payment seckill.payment_log) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    waived record;
    lost record;
BEGIN
    WITH gone AS (DELETE FROM seckill.waivers w
                  WHERE (w.lot_sale_id, w.lot_id) = (payment.lot_sale_id, payment.lot_id) RETURNING w.*)
    SELECT array_agg(order_id) AS order_ids, array_agg(quantity) AS quantities,
           CASE WHEN bool_or(price IS NULL) THEN NULL ELSE coalesce(sum(price * quantity), 0) END AS worth
    INTO waived FROM gone;
    payment.kept := coalesce(least(waived.worth, seckill.surplus(payment)), 0);
    PERFORM seckill.book(payment);

    FOR lost IN SELECT o.sale_id, o.order_id, o.price, o.state,
                       CASE o.state WHEN 'cancelled' THEN o.quantity ELSE o.returned END
                           - coalesce(waived.quantities[array_position(waived.order_ids, o.order_id)], 0) AS units
                FROM seckill.items_with(payment.sale_id, payment.order_id) o
    LOOP
        PERFORM seckill.owe(payment, lost.sale_id, lost.order_id,
                            least(lost.price * lost.units, seckill.surplus(payment)),
                            CASE lost.state WHEN 'cancelled' THEN 'cancelled' ELSE 'returned' END)
        WHERE lost.units > 0;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.book_earlier_losses
IS 'private: books a new payment, and refunds the units that went back before it came';

-- "outcome" is accepted, rejected, or named: the lot had been confirmed by hand, with no reference.
CREATE OR REPLACE FUNCTION seckill.book_payment(id bigint, number bigint, amount numeric, currency text,
                                                reference text, outcome text)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    payment seckill.payment_log;
BEGIN
    IF outcome = 'named' THEN
        WITH lot AS (SELECT * FROM seckill.lots l WHERE (l.sale_id, l.order_id) = (id, number)),
             renamed AS (UPDATE seckill.refund_data r SET payment_ref = reference FROM lot
                         WHERE (r.lot_sale_id, r.lot_id) = (lot.lot_sale_id, lot.lot_id) AND r.payment_ref IS NULL)
        UPDATE seckill.payment_data p SET payment_key = reference FROM lot
        WHERE (p.lot_sale_id, p.lot_id, p.payment_key) = (lot.lot_sale_id, lot.lot_id, '');
    END IF;

    SELECT * INTO STRICT payment FROM seckill.payments_for(id, number) p
    WHERE p.payment_key = coalesce(reference, '') COLLATE "C";
    IF outcome = 'named' THEN
        payment.amount := greatest(amount, payment.amount);
    ELSE
        payment.amount := coalesce(amount, payment.amount);
        payment.kept := 0;
    END IF;
    payment.currency := coalesce(seckill.currency_code(currency), payment.currency);
    PERFORM seckill.book(payment);

    -- The worth of units without a price follows from the amount.
    SELECT * INTO STRICT payment FROM seckill.payment_log p
    WHERE (p.sale_id, p.order_id, p.payment_key) = (payment.sale_id, payment.order_id, payment.payment_key);

    IF outcome = 'rejected' THEN
        PERFORM seckill.emit_order('refund_needed', id, number, NULL, jsonb_build_object(
            'payment_ref', reference, 'amount', payment.amount::text, 'currency', payment.currency));
        PERFORM seckill.owe(payment, payment.sale_id, payment.order_id, payment.amount, 'rejected');
        RETURN;
    ELSIF outcome = 'accepted' THEN
        PERFORM seckill.book_earlier_losses(payment);
        SELECT p.kept INTO payment.kept FROM seckill.payment_data p
        WHERE (p.lot_sale_id, p.lot_id, p.payment_key) = (payment.lot_sale_id, payment.lot_id, payment.payment_key);
    END IF;
    PERFORM seckill.owe(payment, payment.sale_id, payment.order_id, coalesce(seckill.surplus(payment), 0), 'overpaid');
END
$$;
COMMENT ON FUNCTION seckill.book_payment IS 'private: books a payment that the engine has just answered';

CREATE OR REPLACE FUNCTION seckill.waive(id bigint, number bigint, units int) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    INSERT INTO seckill.waivers AS w
    SELECT l.lot_sale_id, l.lot_id, number, units, o.price
    FROM seckill.lots l JOIN seckill.order_data o USING (sale_id, order_id) WHERE (sale_id, order_id) = (id, number)
    ON CONFLICT ON CONSTRAINT waivers_pkey DO UPDATE SET quantity = w.quantity + excluded.quantity;
END
$$;
COMMENT ON FUNCTION seckill.waive IS 'private: notes that a payment yet to come owes nothing for these units';

-- "reason" is returned or cancelled. What the shop has given back unasked is not given back again.
CREATE OR REPLACE FUNCTION seckill.book_loss(id bigint, number bigint, units int, reason text, refund boolean)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    payment seckill.payment_log;
    worth numeric;
    owed numeric;
BEGIN
    IF units = 0 THEN
        RETURN;
    END IF;
    SELECT * INTO payment FROM seckill.payments_for(id, number) p WHERE p.result = 'confirmed';
    IF NOT FOUND THEN
        PERFORM seckill.waive(id, number, units) WHERE NOT refund;
        RETURN;
    END IF;

    SELECT coalesce(CASE WHEN payment.is_booked THEN seckill.surplus(payment) END, o.price * units) INTO worth
    FROM seckill.order_data o WHERE (o.sale_id, o.order_id) = (id, number);
    IF NOT payment.is_booked THEN
        payment.kept := coalesce(payment.amount - payment.goods - worth, 0);
    END IF;

    owed := CASE WHEN refund THEN worth - least(worth, greatest(-payment.kept, 0)) ELSE 0 END;
    payment.kept := payment.kept + coalesce(worth - owed, 0);
    PERFORM seckill.book(payment);
    PERFORM seckill.owe(payment, id, number, owed, reason);
END
$$;
COMMENT ON FUNCTION seckill.book_loss IS 'private: books units of a confirmed order that have just gone back';
