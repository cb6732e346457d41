-- What an order costs, and what has been paid for it.

-- In PL/pgSQL an argument cannot have the name of a result column, so seckill_bill() calls this.
CREATE OR REPLACE FUNCTION seckill.bill(id bigint, number bigint)
RETURNS TABLE (sale_id bigint, order_id bigint, basket_id bigint, buyer_id text, name text, state text,
               expires_at timestamptz, total numeric, currency text, to_pay numeric, paid numeric,
               refunded numeric, refund_due numeric)
LANGUAGE plpgsql STABLE ROWS 1
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_column
BEGIN
    IF id IS NULL OR number IS NULL THEN
        PERFORM seckill.require(id IS NOT NULL, 'sale_id must not be null'),
                seckill.require(false, 'order_id must not be null');
    END IF;

    SELECT (array_agg(o.sale_id))[1], (array_agg(o.order_id))[1], min(o.basket_id), min(o.buyer_id),
           string_agg((SELECT s.name FROM seckill.sale_data s WHERE s.sale_id = o.sale_id), ', '),
           max(o.state), min(o.expires_at),
           CASE WHEN count(o.price) = count(*) THEN sum(o.price * o.quantity) END,
           CASE WHEN min(o.currency) = max(o.currency) THEN min(o.currency) END,
           CASE WHEN count(o.paid_at) > 0 OR max(o.state) IN ('cancelled', 'expired') THEN 0
                WHEN count(o.price) = count(*)
                    THEN sum(o.price * (o.quantity - o.returned)) FILTER (WHERE o.state <> 'cancelled') END
    INTO sale_id, order_id, basket_id, buyer_id, name, state, expires_at, total, currency, to_pay
    FROM seckill.items_with(id, number) o HAVING count(*) > 0;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    -- Money in another currency was rejected, and cannot be added to the rest.
    SELECT CASE WHEN count(p.amount) = count(*) THEN coalesce(sum(p.amount), 0) END,
           coalesce(sum(r.done), 0), coalesce(sum(r.due), 0)
    INTO paid, refunded, refund_due
    FROM seckill.payments_for(id, number) p,
         LATERAL (SELECT sum(r.amount) FILTER (WHERE r.state = 'done') AS done,
                         sum(r.amount) FILTER (WHERE r.state = 'due') AS due
                  FROM seckill.refunds_of(p.lot_sale_id, p.lot_id, p.payment_key) r) r
    WHERE coalesce(p.currency = bill.currency, true);
    RETURN NEXT;
END
$$;
COMMENT ON FUNCTION seckill.bill IS 'private: the work of seckill_bill()';

CREATE OR REPLACE FUNCTION seckill_bill(sale_id bigint, order_id bigint)
RETURNS TABLE (sale_id bigint, order_id bigint, basket_id bigint, buyer_id text, name text, state text,
               expires_at timestamptz, total numeric, currency text, to_pay numeric, paid numeric,
               refunded numeric, refund_due numeric)
LANGUAGE sql STABLE ROWS 1 SECURITY DEFINER SET search_path = pg_catalog, pg_temp
AS 'SELECT * FROM seckill.bill($1, $2)';
COMMENT ON FUNCTION seckill_bill IS 'the total, payments and refunds of an order, or of its whole basket';

CREATE OR REPLACE FUNCTION seckill_claim(sale_id bigint, order_id bigint, buyer_id text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    bill record;
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    SELECT * INTO bill FROM seckill.bill(sale_id, order_id);
    IF bill.buyer_id IS DISTINCT FROM buyer_id COLLATE "C" THEN
        RETURN 'no_such_order';
    ELSIF bill.total IS DISTINCT FROM 0 THEN
        RETURN 'not_free';
    END IF;

    -- If the hold has gone meanwhile, there is no payment to write down as rejected.
    BEGIN
        IF bill.state = 'held' AND @extschema@.seckill_confirm(sale_id, order_id, NULL::text, 0::numeric, NULL::text)
                                   = 'refund_needed' THEN
            RAISE SQLSTATE 'SK000';
        END IF;
    EXCEPTION WHEN SQLSTATE 'SK000' THEN
    END;
    PERFORM @extschema@.seckill_await_standby();
    RETURN coalesce((SELECT o.state FROM seckill.items_with(sale_id, order_id) o
                     WHERE o.sale_id = seckill_claim.sale_id), 'no_such_order');
END
$$;
COMMENT ON FUNCTION seckill_claim
IS 'confirm a buyer''s own hold whose total is 0; returns the order''s state, not_free or no_such_order';

-- Each order has its own price, and the first of a lot also what a payment has beside the prices.
-- What went with dropped sales is left out, and so is money in another currency than the order's.
CREATE OR REPLACE FUNCTION seckill.takings(id bigint, OUT paid numeric, OUT refunded numeric)
LANGUAGE sql STABLE SET enable_seqscan = off SET jit = off AS $$
    WITH unusual AS (
        SELECT order_id, currency FROM seckill.order_data
        WHERE sale_id = id AND (basket_id IS NOT NULL AND paid_at IS NOT NULL
                                OR order_id IN (SELECT lot_id FROM seckill.payment_data WHERE lot_sale_id = id
                                                UNION ALL
                                                SELECT order_id FROM seckill.rejected_payments WHERE sale_id = id))
    ), beside AS (
        SELECT CASE WHEN p.result = 'refund_needed' THEN p.amount - p.dropped_refunds
                    WHEN i.has_unpriced THEN p.amount - p.dropped_items - i.priced
                    ELSE least(p.amount - i.priced,
                               (SELECT coalesce(sum(r.amount), 0)
                                FROM seckill.refunds_of(p.lot_sale_id, p.lot_id, p.payment_key) r
                                WHERE r.reason = 'overpaid'))
               END AS amount
        FROM unusual o,
             LATERAL (SELECT * FROM seckill.payment_log WHERE (sale_id, order_id) = (id, o.order_id) OFFSET 0) p,
             LATERAL (SELECT coalesce(sum(price * quantity), 0) AS priced, bool_or(price IS NULL) AS has_unpriced
                      FROM seckill.items_with(id, p.order_id) WHERE paid_at IS NOT NULL) i
        WHERE coalesce(p.currency = o.currency, true)
    )
    SELECT (SELECT coalesce(sum(price * quantity), 0) FROM seckill.order_data WHERE sale_id = id AND paid_at IS NOT NULL)
               + (SELECT coalesce(sum(amount), 0) FROM beside),
           (SELECT coalesce(sum(r.amount), 0)
            FROM seckill.refund_data r JOIN seckill.order_data o USING (sale_id, order_id)
            WHERE sale_id = id AND coalesce(r.currency = o.currency, true))
$$;
COMMENT ON FUNCTION seckill.takings IS 'private: all that was paid for one sale, and its refunds, due or done';
