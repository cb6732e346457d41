-- What became of refunds at the payment provider. Its notices come late, twice and in any order.

-- The sales come first, since a drop or a withdrawal keeps lanes that the caller may go on to need.
CREATE OR REPLACE FUNCTION seckill.lock_lot(id bigint, number bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    item record;
BEGIN
    PERFORM FROM seckill.sale_data s
    WHERE s.sale_id = ANY (ARRAY(SELECT unnest(ARRAY[m.sale_id, m.group_id])
                                 FROM seckill.items_with(id, number) i JOIN seckill.sale_data m USING (sale_id)))
    ORDER BY s.is_group DESC, s.sale_id FOR SHARE;

    FOR item IN SELECT sale_id, order_id FROM seckill.items_with(id, number) ORDER BY 1, 2 LOOP
        PERFORM FROM seckill.order_data WHERE (sale_id, order_id) = (item.sale_id, item.order_id) FOR NO KEY UPDATE;
    END LOOP;
    IF NOT FOUND THEN
        PERFORM FROM seckill.rejected_payments WHERE (sale_id, order_id) = (id, number)
        ORDER BY payment_ref FOR NO KEY UPDATE;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.lock_lot IS 'private: keeps other calls from an order, its basket or its strays';

CREATE OR REPLACE FUNCTION seckill.begin_refund_notice(refund_ref text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.require(octet_length(refund_ref) BETWEEN 1 AND 256, 'refund_ref must be 1 to 256 bytes long');
    PERFORM @extschema@.seckill_await_standby();
END
$$;
COMMENT ON FUNCTION seckill.begin_refund_notice
IS 'private: checks a refund''s reference, and makes even a repeat wait for the standby';

CREATE OR REPLACE FUNCTION seckill_refunded(refund_id bigint, refund_ref text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    refund seckill.refund_data;
BEGIN
    PERFORM seckill.require(refund_id IS NOT NULL, 'refund_id must not be null'),
            seckill.begin_refund_notice(refund_ref);

    SELECT * INTO refund FROM seckill.refund_data r WHERE r.refund_id = refund_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN 'no_such_refund';
    ELSIF refund_ref COLLATE "C" = ANY (refund.failed_refs || refund.refund_ref) THEN
        RETURN refund.state;
    ELSIF refund.state = 'done' THEN
        RETURN 'already_done';
    END IF;
    UPDATE seckill.refund_data r SET state = 'done', refund_ref = refund_ref, done_at = clock_timestamp()
    WHERE r.refund_id = refund_id;
    RETURN 'done';
END
$$;
COMMENT ON FUNCTION seckill_refunded IS 'mark a refund as paid out: done, due, already_done or no_such_refund';

CREATE OR REPLACE FUNCTION seckill_refund_failed(refund_id bigint, refund_ref text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    refund seckill.refund_data;
BEGIN
    PERFORM seckill.require(refund_id IS NOT NULL, 'refund_id must not be null'),
            seckill.begin_refund_notice(refund_ref);

    -- The event has the buyer's name. Whoever renames the order must wait, and then see it.
    PERFORM seckill.lock_lot(r.sale_id, r.order_id) FROM seckill.refund_data r WHERE r.refund_id = refund_id;
    SELECT * INTO refund FROM seckill.refund_data r WHERE r.refund_id = refund_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN 'no_such_refund';
    ELSIF refund_ref COLLATE "C" = ANY (refund.failed_refs) THEN
        RETURN refund.state;
    ELSIF refund.refund_ref <> refund_ref COLLATE "C" THEN
        UPDATE seckill.refund_data r SET failed_refs = r.failed_refs || refund_ref WHERE r.refund_id = refund_id;
        RETURN 'done';
    END IF;

    UPDATE seckill.refund_data r
    SET state = 'due', refund_ref = NULL, done_at = NULL, due_at = clock_timestamp(),
        failed_refs = r.failed_refs || refund_ref
    WHERE r.refund_id = refund_id RETURNING r.* INTO refund;
    PERFORM seckill.announce(refund);
    RETURN 'due';
END
$$;
COMMENT ON FUNCTION seckill_refund_failed IS 'make a refund due again: due, done or no_such_refund';

-- Whoever is paying a refund out at this moment has read its id and its amount. So that id is done,
-- which they will be told, and what is left of it gets a new one.
CREATE OR REPLACE FUNCTION seckill.pay_off(payment seckill.payment_log, reference text, amount numeric)
RETURNS numeric
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    refund seckill.refund_data;
BEGIN
    FOR refund IN SELECT * FROM seckill.refunds_of(payment.lot_sale_id, payment.lot_id, payment.payment_key) r
                  WHERE r.state = 'due' ORDER BY r.amount = amount DESC, r.refund_id
    LOOP
        EXIT WHEN amount = 0;
        UPDATE seckill.refund_data r
        SET state = 'done', refund_ref = reference, done_at = clock_timestamp(), amount = least(r.amount, amount)
        WHERE r.refund_id = refund.refund_id;

        IF refund.amount > amount THEN
            refund.refund_id := seckill.next_id('seckill.refund_ids');
            refund.amount := refund.amount - amount;
            INSERT INTO seckill.refund_data SELECT refund.*;
            RETURN 0;
        END IF;
        amount := coalesce(amount - refund.amount, 0);
    END LOOP;
    RETURN amount;
END
$$;
COMMENT ON FUNCTION seckill.pay_off IS 'private: sets money against a payment''s due refunds; returns the rest';

CREATE OR REPLACE FUNCTION seckill_record_refund(sale_id bigint, order_id bigint, payment_ref text, refund_ref text,
                                                 amount numeric, refunded_at timestamptz DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    payment seckill.payment_log;
    earlier record;
    unasked numeric;
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(order_id IS NOT NULL, 'order_id must not be null'),
            seckill.require_amount(amount), seckill.require(amount > 0, 'amount must be more than 0'),
            seckill.begin_refund_notice(refund_ref);

    PERFORM seckill.lock_lot(sale_id, order_id);
    SELECT * INTO payment FROM seckill.payments_for(sale_id, order_id) p
    WHERE p.payment_key = coalesce(payment_ref, '') COLLATE "C";
    IF NOT FOUND THEN
        RETURN 'no_such_payment';
    END IF;

    SELECT bool_or(refund_ref COLLATE "C" = ANY (r.failed_refs || r.refund_ref)) AS is_known,
           coalesce(sum(r.amount) FILTER (WHERE r.state = 'due' AND coalesce(r.created_at <= refunded_at, true)), 0)
               AS was_due,
           coalesce(sum(r.amount) FILTER (WHERE r.state = 'done'), 0) + payment.dropped_refunds AS gone
    INTO earlier
    FROM (SELECT * FROM seckill.refund_data r WHERE r.lot_id = payment.lot_id FOR NO KEY UPDATE) r
    WHERE (r.lot_sale_id, coalesce(r.payment_ref, '')) = (payment.lot_sale_id, payment.payment_key);
    IF earlier.is_known OR EXISTS (
        SELECT FROM seckill.payment_data p
        WHERE (p.lot_sale_id, p.lot_id, p.payment_key) = (payment.lot_sale_id, payment.lot_id, payment.payment_key)
          AND refund_ref COLLATE "C" = ANY (p.dropped_refs))
    THEN
        RETURN 'done';
    ELSIF earlier.gone + amount > payment.amount THEN
        RETURN 'too_much';
    END IF;

    -- Nothing in it changes, but a call whose snapshot lacks this payment's row fails on the new version.
    UPDATE seckill.order_data o SET state = o.state
    WHERE (o.sale_id, o.order_id) = (payment.sale_id, payment.order_id) AND NOT payment.is_booked;

    -- What the shop had kept comes before the refunds that have fallen due since this one was made.
    unasked := greatest(0, least(payment.kept, amount - earlier.was_due));
    unasked := unasked + seckill.pay_off(payment, refund_ref, amount - unasked);
    payment.kept := payment.kept - unasked;
    PERFORM seckill.book(payment);
    INSERT INTO seckill.refund_data (refund_id, lot_sale_id, lot_id, sale_id, order_id, created_at, due_at, done_at,
                                     payment_ref, amount, currency, reason, state, refund_ref)
    SELECT seckill.next_id('seckill.refund_ids'), payment.lot_sale_id, payment.lot_id, payment.sale_id,
           payment.order_id, moment, moment, moment, payment.payment_ref, unasked, payment.currency, 'provider',
           'done', refund_ref
    FROM clock_timestamp() AS moment WHERE unasked > 0;

    -- Nobody keeps goods for which they have had all their money back. Each cancellation keeps its
    -- lanes, so they go in the order in which the engine takes scopes.
    IF payment.result = 'confirmed' AND unasked > 0 AND earlier.gone + amount = payment.amount THEN
        PERFORM @extschema@.seckill_cancel(o.sale_id, o.order_id, true, 'confirmed'::text, NULL::text, true)
        FROM (SELECT o.sale_id, o.order_id
              FROM seckill.items_with(sale_id, order_id) o JOIN seckill.sale_data s ON s.sale_id = o.sale_id
              ORDER BY coalesce(s.group_id, s.sale_id), s.sale_id) o;
    END IF;
    RETURN 'done';
END
$$;
COMMENT ON FUNCTION seckill_record_refund
IS 'take in a refund that was made at the provider, once: done, too_much or no_such_payment';
