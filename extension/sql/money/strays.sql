-- Payments for orders that are gone: their sale was dropped, or a restore or a failover lost them.
--
-- The shop may have sent the goods before the order was lost, so the refund has a reason of its own,
-- and an operator decides about it.

-- In the plain edition buyers queue behind this wait, so it is short and its locks are given back.
CREATE OR REPLACE FUNCTION seckill.is_gone(id bigint, number bigint) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '100 ms' AS $$
BEGIN
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE feature_not_supported USING MESSAGE = 'a stray payment can be recorded only at READ COMMITTED';
    END IF;
    PERFORM seckill.await_writers();
    RAISE SQLSTATE 'SK000';
EXCEPTION
    WHEN lock_not_available THEN
        RETURN false;
    WHEN SQLSTATE 'SK000' THEN
        RETURN seckill.is_whole()
               AND NOT EXISTS (SELECT FROM seckill.order_data WHERE (sale_id, order_id) = (id, number));
END
$$;
COMMENT ON FUNCTION seckill.is_gone IS 'private: whether an order is neither there nor about to commit';

CREATE OR REPLACE FUNCTION seckill.is_in_ledger(reference text) RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM seckill.orderless_refs WHERE ref = reference COLLATE "C")
       OR EXISTS (SELECT FROM seckill.payments WHERE payment_ref = reference COLLATE "C")
       OR EXISTS (SELECT FROM seckill.refund_data WHERE reference COLLATE "C" = ANY (failed_refs));
COMMENT ON FUNCTION seckill.is_in_ledger IS 'private: whether this payment, or this failed refund, has been reported';

CREATE OR REPLACE FUNCTION seckill_record_stray(sale_id bigint, order_id bigint, payment_ref text, amount numeric,
                                                currency text)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    payment seckill.payment_log;
    rest record;
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(order_id IS NOT NULL, 'order_id must not be null'),
            seckill.require(octet_length(payment_ref) BETWEEN 1 AND 256, 'payment_ref must be 1 to 256 bytes long'),
            seckill.require_amount(amount), seckill.require(amount > 0, 'amount must be more than 0'),
            seckill.require_currency(currency), @extschema@.seckill_await_standby();
    IF seckill.is_in_ledger(payment_ref) THEN
        RETURN 'known';
    ELSIF NOT seckill.is_gone(sale_id, order_id) THEN
        RETURN 'no_such_order';
    END IF;

    SELECT o.sale_id, o.order_id INTO rest
    FROM seckill.baskets b, unnest(b.sale_ids, b.order_ids) AS i (id, number), seckill.order_data o
    WHERE b.sale_ids[array_position(b.order_ids, order_id)] = sale_id AND (o.sale_id, o.order_id) = (i.id, i.number);
    IF FOUND THEN
        RETURN @extschema@.seckill_confirm(rest.sale_id, rest.order_id, payment_ref, amount, currency);
    END IF;

    INSERT INTO seckill.orderless_refs VALUES (payment_ref) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN 'known';
    END IF;
    INSERT INTO seckill.rejected_payments VALUES (sale_id, order_id, clock_timestamp(), payment_ref);
    SELECT * INTO STRICT payment FROM seckill.payments_for(sale_id, order_id) p
    WHERE p.payment_key = payment_ref COLLATE "C";
    payment.amount := amount;
    payment.currency := seckill.currency_code(currency);
    PERFORM seckill.book(payment);
    PERFORM seckill.owe(payment, sale_id, order_id, amount, 'no_order');
    RETURN 'refund_needed';
END
$$;
COMMENT ON FUNCTION seckill_record_stray
IS 'report a payment whose order is gone: known, or what seckill_confirm() answers';
