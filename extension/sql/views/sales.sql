-- What shops read of sales and groups.

CREATE OR REPLACE VIEW seckill.stock AS
SELECT sale_id, sum(stock)::bigint AS stock, sum(available)::bigint AS available,
       sum(held)::bigint AS held, sum(sold)::bigint AS sold
FROM seckill.lanes GROUP BY sale_id;
COMMENT ON VIEW seckill.stock IS 'private: the sums of the lanes of each sale and cap';

-- A function, so that choosing sales by state reads the lanes of those alone that are on, and so
-- that the planner does not price that for every sale that ever was.
CREATE OR REPLACE FUNCTION seckill.stock_state(id bigint, is_group boolean, cap_id bigint)
RETURNS text
LANGUAGE plpgsql STABLE COST 10 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    available bigint;
    held bigint;
    cap record;
BEGIN
    IF is_group THEN
        SELECT sum(l.available), sum(l.held) INTO available, held
        FROM seckill.lanes l
        WHERE l.sale_id = ANY (ARRAY(SELECT sale_id FROM seckill.sale_data WHERE group_id = id));
    ELSE
        SELECT l.available, l.held INTO available, held FROM seckill.stock l WHERE l.sale_id = id;
    END IF;

    IF cap_id IS NOT NULL THEN
        SELECT l.available, l.held INTO cap FROM seckill.stock l WHERE l.sale_id = cap_id;
        held := least(coalesce(available + held, 0), cap.available + cap.held);
        available := least(coalesce(available, 0), cap.available);
    END IF;
    RETURN CASE WHEN available > 0 THEN 'open' WHEN held > 0 THEN 'all_held' ELSE 'sold_out' END;
END
$$;
COMMENT ON FUNCTION seckill.stock_state IS 'private: the state of a sale or group that is on';

CREATE OR REPLACE VIEW seckill.terms AS
SELECT s.sale_id, s.is_group, s.group_id, s.name, s.starts_at, s.ends_at, s.per_buyer,
       coalesce(s.price, g.price) AS price, coalesce(s.currency, g.currency) AS currency,
       s.details, s.paused, s.created_at, s.supplied IS NOT NULL AS has_lanes,
       least(s.ends_at, s.group_ends_at) AS closes_at, cap.cap_id,
       CASE WHEN seckill.clock() >= least(s.ends_at, s.group_ends_at) THEN 'ended'
            WHEN s.paused OR g.paused THEN 'paused'
            WHEN seckill.clock() < greatest(s.starts_at, g.starts_at) THEN 'scheduled'
            ELSE seckill.stock_state(s.sale_id, s.is_group, cap.cap_id)
       END AS state,
       CASE WHEN g.is_group THEN g.hold ELSE s.hold END AS hold,
       CASE WHEN g.is_group THEN g.max_attempts ELSE s.max_attempts END AS max_attempts,
       CASE WHEN g.is_group THEN g.offer_hold ELSE s.offer_hold END AS offer_hold,
       CASE WHEN g.is_group THEN g.pace ELSE s.pace END AS pace,
       CASE WHEN g.is_group THEN g.beacon ELSE s.beacon END AS beacon,
       coalesce(g.gate, s.gate) AS gate,
       coalesce(g.attempt_window, s.attempt_window) AS attempt_window,
       coalesce(g.token_ttl, s.token_ttl) AS token_ttl,
       coalesce(g.allocation, s.allocation) AS allocation,
       coalesce(g.invite_only, s.invite_only) AS invite_only, s.unit_kind, s.units_of
FROM seckill.sale_data s LEFT JOIN seckill.sale_data g ON g.sale_id = s.group_id AND g.is_group,
     LATERAL (SELECT CASE WHEN g.supplied IS NOT NULL THEN g.sale_id
                          WHEN s.is_group AND s.supplied IS NOT NULL THEN s.sale_id
                     END) AS cap (cap_id);
COMMENT ON VIEW seckill.terms IS 'private: each sale and group, with the settings that apply to it';

CREATE OR REPLACE VIEW seckill.terms_and_line AS
SELECT t.*,
       CASE WHEN t.allocation = 'first_come' OR seckill.clock() >= t.closes_at THEN 0
            WHEN t.allocation = 'room' AND t.state = 'sold_out' THEN 0
            ELSE (SELECT coalesce(sum(c.waiting), 0)::bigint FROM seckill.line_counts c
                  WHERE c.line_id = coalesce(t.group_id, t.sale_id) AND c.sale_id = t.sale_id)
       END AS waiting,
       CASE WHEN t.allocation <> 'first_come'
            THEN (SELECT l.serving FROM seckill.lines l
                  WHERE l.line_id = coalesce(t.group_id, t.sale_id))
       END AS serving
FROM seckill.terms t;
COMMENT ON VIEW seckill.terms_and_line IS 'private: seckill.terms, with how the line stands';

CREATE OR REPLACE VIEW seckill.sales AS
SELECT s.sale_id, s.name, l.stock, l.available, l.held, l.sold, s.state,
       s.starts_at, s.ends_at, s.per_buyer, s.hold, s.gate, s.max_attempts, s.attempt_window,
       s.price, s.currency, s.details, s.token_ttl, s.paused, s.created_at,
       s.group_id,
       CASE WHEN s.cap_id IS NULL THEN l.available
            ELSE least(l.available, (SELECT available FROM seckill.stock WHERE sale_id = s.cap_id))
       END AS buyable,
       s.closes_at, s.allocation, s.offer_hold, s.pace, s.beacon, s.invite_only,
       s.waiting, s.serving, s.unit_kind, s.units_of AS units_owner_id,
       CASE WHEN s.allocation NOT IN ('waitlist', 'draw') OR s.state <> 'open' THEN false
            -- Under a cap each member's answer reads all the others, so a large group has none.
            WHEN s.cap_id IS NULL
                 OR NOT EXISTS (SELECT FROM seckill.sale_data m WHERE m.group_id = s.cap_id OFFSET 50)
                THEN seckill.line_comes_first(s.sale_id)
       END AS line_first
FROM seckill.terms_and_line s
     LEFT JOIN LATERAL (SELECT sum(stock)::bigint AS stock, sum(available)::bigint AS available,
                               sum(held)::bigint AS held, sum(sold)::bigint AS sold
                        FROM seckill.lanes WHERE sale_id = s.sale_id) l ON true
WHERE NOT s.is_group;
COMMENT ON VIEW seckill.sales IS 'each sale, with its settings, stock and state';

-- A group without a cap has no stock of its own, and shows the sums of its members.
CREATE OR REPLACE VIEW seckill.groups AS
SELECT g.sale_id AS group_id, g.name, CASE WHEN g.has_lanes THEN l.stock END AS stock,
       l.available, l.held, l.sold, g.state,
       g.starts_at, g.ends_at, g.per_buyer, g.hold, g.gate, g.max_attempts, g.attempt_window,
       g.price, g.currency, g.details, g.token_ttl, g.paused, g.created_at,
       g.closes_at, g.allocation, g.offer_hold, g.pace, g.beacon, g.invite_only, g.waiting, g.serving,
       g.unit_kind, g.units_of AS units_owner_id
FROM seckill.terms_and_line g
     LEFT JOIN LATERAL (
         SELECT sum(stock)::bigint AS stock, coalesce(sum(available), 0)::bigint AS available,
                coalesce(sum(held), 0)::bigint AS held, coalesce(sum(sold), 0)::bigint AS sold
         FROM seckill.lanes
         WHERE sale_id = ANY (CASE WHEN g.has_lanes THEN ARRAY[g.sale_id]
                                   ELSE ARRAY(SELECT m.sale_id FROM seckill.sale_data m
                                              WHERE m.group_id = g.sale_id) END)) l ON true
WHERE g.is_group;
COMMENT ON VIEW seckill.groups IS 'each group, with its settings, cap and state';

CREATE OR REPLACE VIEW seckill.changes AS
SELECT change_id, sale_id, changed_at, changed_by, action, details FROM seckill.change_data;
COMMENT ON VIEW seckill.changes IS 'who changed which sale, how and when';
