-- The line's part of seckill_check(). It is stable, and so shares that statement's snapshot.

CREATE OR REPLACE FUNCTION seckill.line_problems(line bigint)
RETURNS TABLE (problem text, detail text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH ticket AS MATERIALIZED (
        SELECT p.buyer_id, p.listed_ticket, p.order_id, p.is_amended, p.sale_ids, p.quantities,
               p.states, p.place, p.place - p.tickets_drawn AS turn
        FROM seckill.places p WHERE p.line_id = line
    ), wish AS MATERIALIZED (
        SELECT t.buyer_id, t.order_id, t.is_amended, t.turn, w.*
        FROM ticket t, unnest(t.sale_ids, t.quantities, t.states) AS w (sale_id, quantity, state)
        WHERE w.sale_id IN (SELECT m.sale_id FROM seckill.line_sales m WHERE m.line_id = line)
    ), miscounted AS (
        SELECT sale_id, sum(shown) AS shown, sum(found) AS found
        FROM (SELECT c.sale_id, c.waiting, 0 FROM seckill.line_counts c WHERE c.line_id = line
              UNION ALL
              SELECT line, 0, 1 FROM ticket WHERE 'waiting' = ANY (states)
              UNION ALL
              SELECT sale_id, 0, 1 FROM wish WHERE state = 'waiting' AND sale_id <> line
        ) AS counts (sale_id, shown, found)
        GROUP BY sale_id HAVING sum(shown) <> sum(found)
    ), draw AS MATERIALIZED (
        SELECT * FROM seckill.draw_data d WHERE d.line_id = line
    )
    SELECT 'waiting_mismatch', format('sale %s shows %s waiting, but %s are', sale_id, shown, found)
    FROM miscounted
    UNION ALL
    SELECT 'lost_entry', format('entries that wait and would never be served: %s', count(*))
    FROM wish w
    WHERE w.state = 'waiting' AND NOT w.is_amended AND NOT EXISTS (SELECT FROM draw WHERE seed IS NULL)
      AND NOT EXISTS (SELECT FROM seckill.queue q
                      WHERE (q.sale_id, q.quantity, q.turn, q.buyer_id)
                          = (w.sale_id, w.quantity, w.turn, w.buyer_id))
    HAVING count(*) > 0
    UNION ALL
    SELECT 'shared_place', format('tickets whose place is another''s: %s',
                                  count(place) - count(DISTINCT place))
    FROM ticket HAVING count(place) > count(DISTINCT place)
    UNION ALL
    SELECT 'missing_offer', format('entries whose offer is no order of theirs: %s', count(*))
    FROM wish w
    WHERE w.state = 'offered'
      AND NOT EXISTS (SELECT FROM seckill.order_data o
                      WHERE (o.sale_id, o.order_id, o.buyer_id) = (w.sale_id, w.order_id, w.buyer_id))
    HAVING count(*) > 0
    UNION ALL
    SELECT 'bad_draw', 'the frozen list is not that of the entries made before the opening'
    FROM draw
    WHERE entries_digest IS NOT NULL AND entries_digest <> ANY (ARRAY[
        (SELECT seckill.digest(concat(string_agg(listed_ticket || E'\n', '' ORDER BY listed_ticket)))
         FROM ticket),
        (SELECT encode(sha256(coalesce(string_agg(tickets, '' ORDER BY last_ticket), '')), 'hex')
         FROM seckill.ticket_pages p WHERE p.line_id = line)])
    UNION ALL
    SELECT 'bad_draw', 'the places do not follow from the published values'
    FROM draw
    WHERE seed IS NOT NULL
      AND (seed <> seckill.digest(concat(secret, ':', entries_digest, ':', beacon_value))
           OR (SELECT convert_to(string_agg(listed_ticket || E'\n', '' ORDER BY
                          sha256(convert_to(seed || ':' || listed_ticket, 'UTF8'))), 'UTF8')
               FROM ticket)
              IS DISTINCT FROM (SELECT string_agg(tickets, '' ORDER BY first_place)
                                FROM seckill.place_pages p WHERE p.line_id = line));
END;
COMMENT ON FUNCTION seckill.line_problems IS 'private: recounts a line, and works its draw out again';
