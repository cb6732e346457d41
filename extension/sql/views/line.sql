-- What shops read of the line and its draw.

CREATE OR REPLACE VIEW seckill.line_terms AS
SELECT s.sale_id, g.sale_id AS line_id, s.is_group, g.allocation, g.gate, g.invite_only, g.pace,
       g.max_attempts, s.per_buyer, g.per_buyer AS per_buyer_in_line, g.starts_at AS opens_at,
       CASE WHEN seckill.clock() >= least(s.ends_at, g.ends_at) THEN 'ended'
            WHEN s.paused OR g.paused THEN 'paused'
            WHEN seckill.clock() < greatest(s.starts_at, g.starts_at) THEN 'not_started'
            ELSE 'ok'
       END AS standing,
       s.starts_at AS own_starts_at, s.ends_at AS own_ends_at, coalesce(s.price, g.price) AS price
FROM seckill.sale_data s JOIN seckill.sale_data g ON g.sale_id = coalesce(s.group_id, s.sale_id);
COMMENT ON VIEW seckill.line_terms IS 'private: how a sale or group is approached, its group considered';

CREATE OR REPLACE VIEW seckill.line_sales AS
SELECT sale_id AS line_id, sale_id, is_group, starts_at, ends_at, paused FROM seckill.sale_data
WHERE group_id IS NULL
UNION ALL
SELECT group_id, sale_id, is_group, starts_at, ends_at, paused FROM seckill.sale_data
WHERE group_id IS NOT NULL;
COMMENT ON VIEW seckill.line_sales IS 'private: a line''s own sale or group, and any members';

-- Being over is read off the clock and the stock, so it reaches a million entries at once.
CREATE OR REPLACE VIEW seckill.line_status AS
SELECT sale_id AS line_id, is_group, allocation,
       CASE WHEN allocation = 'room' THEN state IN ('ended', 'sold_out')
            ELSE seckill.clock() >= ends_at
       END AS is_over
FROM seckill.terms WHERE group_id IS NULL AND allocation <> 'first_come';
COMMENT ON VIEW seckill.line_status IS 'private: whether a line will serve anybody else';

CREATE OR REPLACE VIEW seckill.places AS
SELECT e.*, coalesce(d.entries, 0) AS tickets_drawn,
       CASE WHEN d.line_id IS NULL THEN e.turn
            WHEN d.seed IS NULL THEN NULL
            WHEN e.turn IS NOT NULL THEN d.entries + e.turn
            ELSE (SELECT p.first_place
                         + nullif(position(convert_to(e.ticket, 'UTF8') IN p.tickets), 0) / 33
                  FROM seckill.place_pages p
                  WHERE p.line_id = e.line_id
                    AND p.last_lot >= sha256(convert_to(d.seed || ':' || e.ticket, 'UTF8'))
                  ORDER BY p.last_lot LIMIT 1)
       END AS place
FROM seckill.entry_data e LEFT JOIN seckill.draw_data d USING (line_id);
COMMENT ON VIEW seckill.places IS 'private: each ticket, with its place';

CREATE OR REPLACE VIEW seckill.entries AS
SELECT w.sale_id, e.buyer_id, coalesce(w.ticket, e.ticket) AS ticket, w.quantity,
       coalesce(w.place, e.place) AS place,
       CASE WHEN w.state = 'waiting'
                 AND (t.is_over OR t.allocation <> 'room' AND seckill.clock() >= s.ends_at)
            THEN 'passed' ELSE w.state
       END AS state,
       CASE WHEN w.state = 'offered' THEN coalesce(w.order_id, e.order_id) END AS order_id,
       coalesce(w.entered_at, e.entered_at) AS entered_at,
       CASE WHEN t.is_group THEN l.line_id END AS group_id, l.line_id,
       (t.allocation = 'draw' AND w.state = 'waiting' AND e.ticket = e.listed_ticket
        AND l.announced_ids @> ARRAY[w.sale_id]) IS TRUE AS not_drawn
FROM seckill.lines l
-- Once for each line, and not for each entry.
CROSS JOIN LATERAL (SELECT is_group, allocation, is_over FROM seckill.line_status
                    WHERE line_id = l.line_id OFFSET 0) t
JOIN seckill.places e USING (line_id)
CROSS JOIN LATERAL (
    SELECT *, NULL::text, NULL::bigint, NULL::bigint, NULL::timestamptz
    FROM unnest(e.sale_ids, e.quantities, e.states)
    UNION ALL
    SELECT * FROM jsonb_to_recordset(e.earlier_offers) AS o (
        sale_id bigint, quantity int, state text, ticket text, place bigint, order_id bigint,
        entered_at timestamptz)
    WHERE e.earlier_offers IS NOT NULL
) AS w (sale_id, quantity, state, ticket, place, order_id, entered_at)
JOIN seckill.sale_data s ON s.sale_id = w.sale_id AND coalesce(s.group_id, s.sale_id) = l.line_id;
COMMENT ON VIEW seckill.entries IS 'who has entered for which sale, with their place';

-- The transaction that draws could still roll back, so it alone is not shown the secret.
CREATE OR REPLACE VIEW seckill.draws AS
SELECT line_id AS sale_id, encode(sha256(convert_to(secret, 'UTF8')), 'hex') AS commitment, beacon,
       entries, entries_digest, beacon_value,
       CASE WHEN drawn_at IS NOT NULL
                 AND written_by IS DISTINCT FROM pg_current_xact_id_if_assigned()
            THEN secret
       END AS secret,
       drawn_at
FROM seckill.draw_data;
COMMENT ON VIEW seckill.draws IS 'what anyone needs to check a draw';

CREATE OR REPLACE VIEW seckill.due_draws AS
SELECT * FROM seckill.draw_data
WHERE due_at <= seckill.clock() AND (entries IS NULL OR stage IS NOT NULL);
COMMENT ON VIEW seckill.due_draws IS 'private: the draws that the sweep can take further';
