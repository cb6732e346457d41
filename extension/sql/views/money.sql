-- What shops read of payments and refunds.

CREATE OR REPLACE VIEW seckill.lots AS
SELECT o.sale_id, o.order_id, o.basket_id,
       coalesce(b.sale_ids[1], o.sale_id) AS lot_sale_id, coalesce(o.basket_id, o.order_id) AS lot_id,
       coalesce(b.sale_ids, ARRAY[o.sale_id]) AS sale_ids, coalesce(b.order_ids, ARRAY[o.order_id]) AS order_ids
FROM seckill.order_data o
     LEFT JOIN LATERAL (SELECT b.sale_ids, b.order_ids FROM seckill.baskets b
                        WHERE o.basket_id IS NOT NULL
                          AND (b.buyer_id, b.request_id, b.basket_id)
                              = (o.buyer_id, coalesce(o.request_id, ''), o.basket_id) LIMIT 1) b ON true;
COMMENT ON VIEW seckill.lots IS 'private: each order, with all that are paid for together with it';

-- The engine marks each item of a lot with the payment, and the first marked one stands for it.
--
-- "goods" is what the payment still pays for. Units without a price share whatever was paid beyond
-- the prices of the others.
CREATE OR REPLACE VIEW seckill.payment_log AS
SELECT m.payment_ref, m.sale_id, m.order_id, l.basket_id, a.amount, coalesce(p.currency, i.currency) AS currency,
       m.result, m.received_at, coalesce(p.kept, a.amount - g.goods, 0) AS kept,
       coalesce(p.dropped_items, 0) AS dropped_items, coalesce(p.dropped_refunds, 0) AS dropped_refunds,
       g.goods, l.lot_sale_id, l.lot_id, coalesce(m.payment_ref, '') AS payment_key,
       p.lot_id IS NOT NULL AS is_booked
FROM (SELECT sale_id, order_id, payment_ref, text 'confirmed' AS result, paid_at AS received_at
      FROM seckill.order_data WHERE paid_at IS NOT NULL
      UNION ALL
      SELECT sale_id, order_id, nullif(payment_ref, ''), 'refund_needed', rejected_at
      FROM seckill.rejected_payments) m
     CROSS JOIN LATERAL (
         SELECT * FROM seckill.lots l
         WHERE (l.sale_id, l.order_id) = (m.sale_id, m.order_id)
           AND (l.lot_id = m.order_id OR m.order_id = (
                   SELECT k.order_id FROM unnest(l.sale_ids, l.order_ids) AS k (sale_id, order_id)
                   WHERE (SELECT m.result = 'refund_needed'
                                 OR o.paid_at IS NOT NULL AND o.payment_ref IS NOT DISTINCT FROM m.payment_ref
                          FROM seckill.order_data o WHERE (o.sale_id, o.order_id) = (k.sale_id, k.order_id))
                   LIMIT 1))
         UNION ALL
         SELECT m.sale_id, m.order_id, NULL, m.sale_id, m.order_id, '{}', '{}'
         WHERE m.result = 'refund_needed'
           AND (SELECT 1 FROM seckill.order_data o WHERE (o.sale_id, o.order_id) = (m.sale_id, m.order_id)) IS NULL
         LIMIT 1) l
     CROSS JOIN LATERAL (
         SELECT coalesce(sum(o.price * o.quantity), 0) AS priced,
                coalesce(sum(o.price * o.live), 0) AS priced_live,
                sum(o.quantity) FILTER (WHERE o.price IS NULL) AS unpriced,
                sum(o.live) FILTER (WHERE o.price IS NULL) AS unpriced_live,
                CASE WHEN min(o.currency) = max(o.currency) THEN min(o.currency) END AS currency,
                max(o.payment_ref) AS payment_ref
         FROM unnest(l.sale_ids, l.order_ids) AS k (sale_id, order_id),
              LATERAL (SELECT o.price, o.quantity, o.currency, o.payment_ref,
                              (o.quantity - o.returned) * (o.state = 'confirmed')::int AS live
                       FROM seckill.order_data o
                       WHERE (o.sale_id, o.order_id) = (k.sale_id, k.order_id) LIMIT 1) o) i
     LEFT JOIN LATERAL (
         SELECT * FROM seckill.payment_data p
         WHERE (p.lot_sale_id, p.lot_id, p.payment_key) = (l.lot_sale_id, l.lot_id, coalesce(m.payment_ref, ''))
         LIMIT 1) p ON true
     CROSS JOIN LATERAL (SELECT CASE WHEN p.lot_id IS NOT NULL THEN p.amount
                                     WHEN i.unpriced IS NULL THEN i.priced END) AS a (amount)
     CROSS JOIN LATERAL (
         SELECT CASE WHEN m.result = 'refund_needed' THEN 0
                     WHEN i.unpriced IS NULL THEN i.priced_live
                     ELSE i.priced_live + trunc(greatest(a.amount - p.dropped_items - i.priced, 0)
                                                * i.unpriced_live / i.unpriced, scale(a.amount))
                END) AS g (goods)
WHERE m.result = 'refund_needed' OR m.payment_ref IS NOT DISTINCT FROM i.payment_ref;
COMMENT ON VIEW seckill.payment_log IS 'private: each payment, with what it still pays for';

CREATE OR REPLACE VIEW seckill.payments AS
SELECT payment_ref, sale_id, order_id, basket_id, amount, currency, result, received_at, kept + dropped_refunds AS kept
FROM seckill.payment_log;
COMMENT ON VIEW seckill.payments IS 'each payment for an order or a basket, whether or not it bought anything';

CREATE OR REPLACE VIEW seckill.refunds AS
SELECT refund_id, payment_ref, sale_id, order_id, amount, currency, reason, state, refund_ref, created_at,
       cardinality(failed_refs) AS failures, due_at, done_at
FROM seckill.refund_data;
COMMENT ON VIEW seckill.refunds IS 'each refund, due or done';
