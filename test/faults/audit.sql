-- What must hold after the faults. Faults::Audit runs this a paragraph at a time, and fills the
-- first two tables with the sales' terms and the actors' journals.
SET work_mem = '128MB';
SET enable_nestloop = off;
CREATE TEMP TABLE terms (sale_id bigint, stock bigint, per_buyer int, group_id bigint, is_group boolean,
                         allocation text);
CREATE TEMP TABLE told (what text, sale_id bigint, order_id bigint, buyer_id text COLLATE "C",
                        key text COLLATE "C", quantity int, answer text, at float8, answered_at float8);

CREATE TEMP VIEW events AS TABLE removed_events UNION ALL TABLE seckill.event_log;
-- A member counts towards its own terms and its group's.
CREATE TEMP VIEW levels AS
SELECT sale_id, unnest(ARRAY[sale_id, group_id]) AS level FROM terms WHERE is_group IS NULL;
-- "lot" is what is settled as one: a basket, or an order that is in none.
CREATE TEMP TABLE orders AS
SELECT o.*, coalesce(b.request_id, o.request_id) AS key,
       coalesce('basket ' || o.basket_id, 'order ' || order_id) AS lot
FROM seckill.order_data o LEFT JOIN seckill.baskets b USING (basket_id);
CREATE TEMP VIEW returns AS
SELECT sale_id, order_id, count(*) AS units, count(*) FILTER (WHERE what = 'damaged_return') AS damaged
FROM (SELECT DISTINCT sale_id, order_id, key, what FROM told WHERE what ~ 'return$' AND answer = 'returned') r
GROUP BY sale_id, order_id;
-- Each change that the consumer saw, with the state that it found the order in and the units it left live.
CREATE TEMP TABLE history AS
SELECT *, lag(state, 1, 'none') OVER story AS before,
       (state IN ('held', 'confirmed'))::int
           * sum(CASE kind WHEN 'created' THEN quantity WHEN 'returned' THEN -quantity END) OVER story AS live
FROM (SELECT DISTINCT key::bigint AS event_id, sale_id, order_id, buyer_id, quantity,
             split_part(answer, ' ', 1) AS kind, split_part(answer, ' ', 2) AS state
      FROM told WHERE what = 'event' AND answer !~ '^refund_needed') e
WINDOW story AS (PARTITION BY sale_id, order_id ORDER BY event_id);
-- The stock that the journals and the orders call for.
CREATE TEMP TABLE due AS
SELECT sale_id, per_buyer, group_id, is_group, allocation, held, sold,
       stock + restocked - written_off - held - sold AS available
FROM terms t,
     LATERAL (SELECT coalesce(sum(quantity), 0) AS restocked
              FROM told WHERE what = 'restock' AND sale_id = t.sale_id) r,
     LATERAL (SELECT coalesce(sum(quantity) FILTER (WHERE state = 'held'), 0) AS held,
                     coalesce(sum(quantity - returned) FILTER (WHERE state = 'confirmed'), 0) AS sold,
                     coalesce(sum(quantity - returned) FILTER (WHERE written_off), 0)
                         + coalesce(sum(damaged), 0) AS written_off
              FROM orders JOIN levels USING (sale_id) LEFT JOIN returns USING (sale_id, order_id)
              WHERE level = t.sale_id) o;
ANALYZE told, history, orders, removed_events;

-- check: every kind of actor had answers to check
SELECT unnest('{order,payment,refunded,cancel,restock,event,returned,basket}'::text[]) EXCEPT SELECT what FROM told
EXCEPT SELECT answer FROM told WHERE what = 'return' EXCEPT SELECT 'basket' FROM orders WHERE basket_id IS NOT NULL;

-- check: nobody got an error or an answer that no fault explains
SELECT * FROM told WHERE what = 'surprise' OR answer = 'no_such_order';

-- check: every acknowledged order exists
SELECT sale_id, order_id, buyer_id, key, quantity FROM told WHERE what = 'order'
EXCEPT SELECT sale_id, order_id, buyer_id, key, quantity FROM orders;

-- check: no request has two orders, or won twice
SELECT key FROM orders WHERE key IS NOT NULL GROUP BY key HAVING count(DISTINCT lot) > 1
UNION ALL
SELECT key FROM told WHERE what = 'order' AND answer = 'ok' GROUP BY key, sale_id HAVING count(*) > 1;

-- check: a winner who asked again was never refused
SELECT * FROM told WHERE what = 'refused_winner';

-- check: a refusal or a rollback left no order
-- A try that was given up for lost may still be under way, and win after its retry was refused.
SELECT key, sale_id FROM orders WHERE key IS NOT NULL OR buyer_id !~ '-(entrant|line)-'
EXCEPT SELECT key, sale_id FROM told WHERE what = 'order'
EXCEPT SELECT o.key, o.sale_id
       FROM told t
       JOIN orders o ON split_part(o.key, '.', 1) = t.key
       JOIN events e ON (e.sale_id, e.order_id, e.kind) = (o.sale_id, o.order_id, 'created')
       WHERE t.what = 'doubt' AND e.occurred_at > to_timestamp(t.at);

-- check: the payments on record are those that were acknowledged, each with one verdict
WITH acknowledged AS (
    SELECT DISTINCT lot, t.key, answer = 'refund_needed' AS is_refunded
    FROM told t LEFT JOIN orders USING (sale_id, order_id) WHERE what = 'payment'
), recorded AS (
    SELECT DISTINCT lot, payment_ref, false FROM orders WHERE payment_ref IS NOT NULL
    UNION ALL SELECT DISTINCT lot, p.payment_ref, true FROM seckill.rejected_payments p LEFT JOIN orders USING (sale_id, order_id)
)
(TABLE acknowledged EXCEPT ALL TABLE recorded) UNION ALL (TABLE recorded EXCEPT ALL TABLE acknowledged)
UNION ALL
SELECT lot, key, NULL FROM acknowledged GROUP BY 1, 2 HAVING count(*) > 1;

-- check: money is conserved
WITH paid AS (
    SELECT DISTINCT lot, t.key AS payment_ref, t.quantity * 0.01 AS amount, answer = 'refund_needed' AS is_rejected
    FROM told t JOIN orders USING (sale_id, order_id) WHERE what = 'payment'
), goods AS (
    SELECT lot, sum(price * (quantity - returned)) AS worth FROM orders WHERE state = 'confirmed' GROUP BY lot
), received AS (
    SELECT lot, p.payment_ref, amount AS booked FROM seckill.payments p JOIN orders USING (sale_id, order_id)
), owed AS (
    SELECT lot, r.payment_ref, sum(amount) AS refunds FROM seckill.refunds r LEFT JOIN orders USING (sale_id, order_id)
    GROUP BY 1, 2
)
SELECT * FROM paid FULL JOIN received USING (lot, payment_ref) FULL JOIN owed USING (lot, payment_ref) LEFT JOIN goods USING (lot)
WHERE amount IS DISTINCT FROM booked
   OR amount IS DISTINCT FROM coalesce(refunds, 0) + CASE WHEN is_rejected THEN 0 ELSE coalesce(worth, 0) END;

-- check: the refunds on record as done are those that were acknowledged and did not fail
WITH acknowledged AS (
    SELECT key FROM told WHERE what = 'refunded' AND answer = 'done' EXCEPT SELECT key FROM told WHERE what = 'refund_failed'
), recorded AS (
    SELECT refund_ref FROM seckill.refunds WHERE state = 'done'
)
(TABLE acknowledged EXCEPT ALL TABLE recorded) UNION ALL (TABLE recorded EXCEPT ALL TABLE acknowledged);

-- check: the units on record as returned are those that were acknowledged
SELECT sale_id, order_id, returned, returns.units FROM orders FULL JOIN returns USING (sale_id, order_id)
WHERE returned IS DISTINCT FROM coalesce(returns.units, 0) OR returned > quantity;

-- check: a basket's items were held, paid and expired together
-- Only a confirmed item is cancelled by itself.
SELECT lot, array_agg(DISTINCT story) FROM (
    SELECT lot, concat_ws(' ', payment_ref, string_agg(h.state, ' ' ORDER BY event_id)) AS story
    FROM orders JOIN history h USING (sale_id, order_id) WHERE basket_id IS NOT NULL AND before <> 'confirmed'
    GROUP BY lot, order_id, payment_ref) items
GROUP BY lot HAVING count(DISTINCT story) > 1;

-- check: no paid order expired, and every acknowledged cancellation stands
SELECT t.*, o.state FROM told t LEFT JOIN seckill.order_data o USING (sale_id, order_id)
WHERE (what IN ('payment', 'cancel') AND answer = 'cancelled' AND o.state IS DISTINCT FROM 'cancelled')
   OR (what = 'payment' AND answer = 'confirmed' AND o.state NOT IN ('confirmed', 'cancelled'));

-- check: no buyer holds more than the limit
SELECT level, buyer_id FROM orders JOIN levels USING (sale_id) JOIN terms t ON t.sale_id = level
WHERE state IN ('held', 'confirmed') GROUP BY level, buyer_id, per_buyer HAVING sum(quantity - returned) > per_buyer;

-- check: no buyer ever held more than the limit
SELECT * FROM (
    SELECT level, buyer_id, event_id, per_buyer, sum(gain) OVER (PARTITION BY level, buyer_id ORDER BY event_id) AS live
    FROM (SELECT *, live - lag(live, 1, 0) OVER (PARTITION BY sale_id, order_id ORDER BY event_id) AS gain FROM history) g
    JOIN levels USING (sale_id) JOIN terms t ON t.sale_id = level) h
WHERE live > per_buyer;

-- check: stock is conserved
SELECT * FROM due
LEFT JOIN (SELECT sale_id, sum(available) AS lanes_available, sum(held) AS lanes_held,
                  sum(sold) AS lanes_sold, min(available) AS emptiest
           FROM seckill.lanes GROUP BY sale_id) l USING (sale_id)
WHERE (available, held, sold) IS DISTINCT FROM (lanes_available, lanes_held, lanes_sold) OR emptiest < 0;

-- check: only what a canceller asked for was written off
SELECT lot FROM orders WHERE written_off
EXCEPT SELECT lot FROM told JOIN orders USING (sale_id, order_id) WHERE what = 'write_off';

-- check: the consumer got every committed event, and no other
WITH got AS (SELECT key::bigint, sale_id, order_id, answer FROM told WHERE what = 'event'),
     logged AS (SELECT event_id, sale_id, order_id, kind || ' ' || state FROM events)
(TABLE got EXCEPT TABLE logged) UNION ALL (TABLE logged EXCEPT TABLE got);

-- check: each order's events lead step by step to its state
(SELECT sale_id, order_id, state FROM seckill.order_data
 EXCEPT (SELECT DISTINCT ON (sale_id, order_id) sale_id, order_id, state
         FROM history ORDER BY sale_id, order_id, event_id DESC))
UNION ALL
SELECT sale_id, order_id, before || ' to ' || state FROM history
WHERE (before, state) NOT IN (('none', 'held'), ('none', 'confirmed'), ('held', 'confirmed'), ('held', 'expired'),
                              ('held', 'cancelled'), ('expired', 'confirmed'), ('confirmed', 'cancelled'))
  AND (before, kind) <> ('confirmed', 'returned');

-- check: each payment to refund has one event
SELECT lot FROM (
    SELECT sale_id, order_id, payment_ref, false AS is_event FROM seckill.rejected_payments
    UNION ALL SELECT sale_id, order_id, payment_ref, true FROM events WHERE kind = 'refund_needed') p
LEFT JOIN orders USING (sale_id, order_id) GROUP BY lot, p.payment_ref
HAVING count(*) FILTER (WHERE is_event) <> 1 OR bool_and(is_event);
