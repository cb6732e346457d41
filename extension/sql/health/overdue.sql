-- Work that should have been done by now. Each query looks at the oldest 1,000 of its kind.

CREATE OR REPLACE FUNCTION seckill.overdue_sweeping() RETURNS SETOF seckill.finding
LANGUAGE sql STABLE AS $$
    WITH late AS (
        SELECT * FROM seckill.overdue WHERE since < seckill.clock() - seckill.patience() AND seckill.may_sweep()
    )
    SELECT 'error', sale_id, 'sweep_behind',
           concat(format('Its holds, its line or its end have waited %s for the sweep.', seckill.since(min(since))),
                  ' It failed: ' || min(error)),
           CASE WHEN min(error) IS NOT NULL THEN 'Remove the cause of that error.'
                WHEN @extschema@.seckill_has_worker() OR seckill.swept_at() > seckill.clock() - seckill.patience()
                    THEN 'End the open transaction that is using it, or look for seckill in the server''s log.'
                ELSE 'Nothing is sweeping. Run a gateway, or schedule seckill_keep_sweeping().' END
    FROM late WHERE sale_id NOT IN (SELECT sale_id FROM late WHERE work = 'draw') AND work <> 'beacon'
    GROUP BY sale_id
    UNION ALL
    -- A long list takes time to draw.
    SELECT 'error', sale_id, 'draw_overdue',
           format('The draw was due %s ago, and nobody is served until it is made.', seckill.since(since)),
           CASE WHEN work = 'beacon'
                THEN format('Call seckill_draw(%s, value) with the value of its beacon: %s', sale_id, d.beacon)
                ELSE 'See that something sweeps, and end any open transaction that has entered.' END
    FROM late JOIN seckill.draw_data d ON d.line_id = late.sale_id
    WHERE work IN ('draw', 'beacon')
      AND since < seckill.clock() - seckill.patience() - interval '50 microseconds'
              * (SELECT coalesce(sum(waiting), 0) FROM seckill.line_counts c WHERE c.line_id = d.line_id)
$$;
COMMENT ON FUNCTION seckill.overdue_sweeping IS 'private: holds, lines and draws that wait for the sweep';

CREATE OR REPLACE FUNCTION seckill.overdue_events() RETURNS SETOF seckill.finding
LANGUAGE sql STABLE AS $$
    SELECT 'error', r.sale_id, 'consumer_behind',
           format('Consumer %L has left an event unread for %s.', c.consumer, seckill.since(r.occurred_at)),
           CASE WHEN c.consumer = seckill.webhook_consumer()
                THEN 'Start a gateway with --webhook-url, or make its receiver faster.'
                ELSE 'Start its program.' END || ' If it is retired, call seckill_unsubscribe().'
    FROM seckill.consumer_data c,
         LATERAL (SELECT * FROM (SELECT last_id, sale_id, kind, occurred_at FROM seckill.event_runs
                                 WHERE last_id > c.acknowledged ORDER BY last_id LIMIT 1000) runs
                  WHERE kind = ANY (coalesce(c.kinds, seckill.order_kinds())) ORDER BY last_id LIMIT 1) r
    WHERE r.occurred_at < seckill.clock() - interval '1 minute'
    UNION ALL
    SELECT 'error', sale_id, 'webhook_behind',
           concat(format('An event has waited %s for the webhook.', seckill.since(min(occurred_at))),
                  ' Its receiver failed: ' || min(last_error)),
           'Mend the receiver and call seckill_retry_deliveries(), or give one up with seckill_skip_delivery().'
    FROM (SELECT * FROM seckill.delivery_data ORDER BY event_id LIMIT 1000) d
    WHERE occurred_at < seckill.clock() - interval '1 minute' GROUP BY sale_id
$$;
COMMENT ON FUNCTION seckill.overdue_events IS 'private: events that the shop has not heard of';

CREATE INDEX IF NOT EXISTS refund_data_for_staff ON seckill.refund_data (due_at)
WHERE state = 'due' AND (failed_refs <> '{}' OR reason = 'no_order');

CREATE OR REPLACE FUNCTION seckill.overdue_refunds() RETURNS SETOF seckill.finding
LANGUAGE sql STABLE AS $$
    SELECT 'error', sale_id, 'refund_overdue',
           format('Refund %s has been due for %s.', min(refund_id), seckill.since(min(due_at))),
           'Start the checkout program, or pay the refunds that are due and call seckill_refunded() for each.'
    FROM (SELECT * FROM seckill.refund_data WHERE state = 'due' ORDER BY refund_id LIMIT 1000) r
    WHERE due_at < seckill.clock() - interval '1 day' GROUP BY sale_id
    UNION ALL
    SELECT 'error', sale_id, 'refund_failed',
           format('The payment provider has failed refund %s, which is due again.', min(refund_id)),
           'Look for the cause at the provider. If you pay it in another way, call seckill_refunded().'
    FROM (SELECT * FROM seckill.refund_data WHERE state = 'due' AND failed_refs <> '{}' ORDER BY due_at LIMIT 1000) r
    GROUP BY sale_id
    UNION ALL
    SELECT 'error', sale_id, 'stray_payment',
           format('Refund %s is due for a payment whose order is gone.', min(refund_id)),
           'Refund it at the provider. If the buyer has had the goods, just call seckill_refunded().'
    FROM (SELECT * FROM seckill.refund_data WHERE state = 'due' AND reason = 'no_order' ORDER BY due_at LIMIT 1000) r
    GROUP BY sale_id
$$;
COMMENT ON FUNCTION seckill.overdue_refunds IS 'private: refunds that buyers are waiting for';
