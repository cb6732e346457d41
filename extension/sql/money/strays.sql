-- Payments for orders that are gone: their sale was dropped, or a restore or a failover lost them.
--
-- The shop may have sent the goods before the order was lost, so the refund has a reason of its own,
-- and an operator decides about it.

CREATE OR REPLACE FUNCTION seckill.may_have_order(id bigint, number bigint) RETURNS boolean
LANGUAGE sql
RETURN EXISTS (SELECT FROM seckill.order_data WHERE (sale_id, order_id) = (id, number))
       OR number % seckill.ids_per_shard() > seckill.id_floor()
          AND EXISTS (SELECT FROM seckill.sale_data WHERE sale_id = id)
          AND NOT EXISTS (SELECT FROM seckill.changes WHERE sale_id = id AND action = 'drop');
COMMENT ON FUNCTION seckill.may_have_order IS 'private: whether an order exists, or could be about to commit';

CREATE OR REPLACE FUNCTION seckill_record_stray(sale_id bigint, order_id bigint, payment_ref text, amount numeric,
                                                currency text)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    payment seckill.payment_log;
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(order_id IS NOT NULL, 'order_id must not be null'),
            seckill.require(octet_length(payment_ref) BETWEEN 1 AND 256, 'payment_ref must be 1 to 256 bytes long'),
            seckill.require_amount(amount), seckill.require(amount > 0, 'amount must be more than 0'),
            seckill.require_currency(currency), @extschema@.seckill_await_standby();
    IF NOT seckill.is_whole() OR seckill.may_have_order(sale_id, order_id) THEN
        RETURN 'not_gone';
    ELSIF EXISTS (SELECT FROM seckill.dropped_payments d WHERE d.payment_ref = payment_ref COLLATE "C") THEN
        RETURN 'dropped';
    END IF;

    INSERT INTO seckill.rejected_payments VALUES (sale_id, order_id, clock_timestamp(), payment_ref)
    ON CONFLICT DO NOTHING;
    IF FOUND THEN
        SELECT * INTO STRICT payment FROM seckill.payments_for(sale_id, order_id) p
        WHERE p.payment_key = payment_ref COLLATE "C";
        payment.amount := amount;
        payment.currency := seckill.currency_code(currency);
        PERFORM seckill.book(payment);
        PERFORM seckill.owe(payment, sale_id, order_id, amount, 'no_order');
    END IF;
    RETURN 'refund_needed';
END
$$;
COMMENT ON FUNCTION seckill_record_stray IS 'book a payment whose order is gone: refund_needed, dropped or not_gone';
