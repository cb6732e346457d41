DO $$
DECLARE
    found text;
BEGIN
    found := string_agg(concat_ws(' ', payment_ref, amount, result, kept), ', ' ORDER BY payment_ref)
             FROM seckill.payments WHERE sale_id BETWEEN 1200 AND 1202;
    ASSERT found = 'money again 100 refund_needed 100, money canceller 100 confirmed 100, money early 15 confirmed 10, '
                   'money returner 300 confirmed 100, money twice 100 confirmed 0, money whole 100 confirmed 0', found;

    PERFORM seckill_confirm(sale_id, order_id, payment_ref) FROM seckill.payments WHERE sale_id BETWEEN 1200 AND 1202;
    ASSERT NOT EXISTS (SELECT FROM seckill.refunds WHERE sale_id BETWEEN 1200 AND 1202),
           'what happened before makes no refund due, even when its notices come again';

    ASSERT (SELECT data @> '{"amount": "100", "currency": "EUR", "sale_name": "Ticket", "offer": false}'
                   AND data ->> 'expires_at' IS NOT NULL
            FROM seckill_events('money', 100000) WHERE sale_id = 1200 AND buyer_id = 'holder'), 'old events have data';

    PERFORM seckill_cancel(sale_id, order_id) FROM seckill.orders
    WHERE sale_id BETWEEN 1200 AND 1202 AND buyer_id IN ('returner', 'early');
    found := string_agg(concat_ws(' ', payment_ref, amount), ', ' ORDER BY payment_ref)
             FROM seckill.refunds WHERE sale_id BETWEEN 1200 AND 1202;
    ASSERT found = 'money early 5, money returner 200', found;
    ASSERT NOT EXISTS (SELECT FROM generate_series(1200, 1202) id, seckill_check(id));

    PERFORM seckill_refunded(refund_id, 'money') FROM seckill.refunds WHERE sale_id BETWEEN 1200 AND 1202;
    PERFORM seckill_unsubscribe('money');
END
$$;
