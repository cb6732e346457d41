-- Auditing the ledger. A payment that has no row, no rejection and no unit gone back is whole by itself.

CREATE OR REPLACE FUNCTION seckill.money_problems(low bigint, high bigint)
RETURNS TABLE (sale_id bigint, problem text, detail text)
LANGUAGE sql STABLE AS $$
    WITH suspects AS (
        SELECT sale_id, order_id FROM seckill.order_data
        WHERE sale_id BETWEEN low AND high AND paid_at IS NOT NULL AND (state <> 'confirmed' OR returned > 0)
        UNION SELECT sale_id, order_id FROM seckill.rejected_payments WHERE sale_id BETWEEN low AND high
        UNION SELECT sale_id, order_id FROM seckill.refund_data WHERE sale_id BETWEEN low AND high
        UNION SELECT lot_sale_id, lot_id FROM seckill.payment_data WHERE lot_sale_id BETWEEN low AND high
    ), unbalanced AS (
        SELECT s.sale_id, s.order_id
        FROM suspects s, seckill.payments_for(s.sale_id, s.order_id) p,
             LATERAL (SELECT coalesce(sum(r.amount), 0) AS amount, count(*) AS count
                      FROM seckill.refunds_of(p.lot_sale_id, p.lot_id, p.payment_key) r) r
        WHERE CASE WHEN p.is_booked
                       THEN p.amount <> p.goods + r.amount + p.kept + p.dropped_refunds
                            OR r.amount + p.dropped_refunds > p.amount
                   ELSE r.count > 0 OR EXISTS (
                       -- Only an order from before the ledger can have lost units with no word of it.
                       SELECT FROM seckill.order_data o
                       WHERE (o.sale_id, o.order_id) = (s.sale_id, s.order_id) AND o.is_offer IS NOT NULL
                         AND (p.result = 'refund_needed' OR o.state <> 'confirmed' OR o.returned > 0))
              END
        UNION
        SELECT r.sale_id, r.order_id FROM seckill.refund_data r
        WHERE r.sale_id BETWEEN low AND high
          AND NOT EXISTS (SELECT FROM seckill.payments_for(r.sale_id, r.order_id) p
                          WHERE p.payment_key = coalesce(r.payment_ref, '') OFFSET 0)
    )
    SELECT sale_id, 'money_mismatch',
           format('orders with a payment that is not its goods, its refunds and what was kept: %s, such as %s',
                  count(*), min(order_id))
    FROM unbalanced GROUP BY sale_id
$$;
COMMENT ON FUNCTION seckill.money_problems IS 'private: payments that do not add up';
