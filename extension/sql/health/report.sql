-- How a sale went. Everything is worked out from the tables, so a restart changes nothing.

-- Every change in the units available: of one sale, or of a group's cap by the orders of its members.
CREATE OR REPLACE FUNCTION seckill.stock_moves(id bigint, sale_ids bigint[])
RETURNS TABLE (moved_at timestamptz, units bigint, is_order boolean)
LANGUAGE sql STABLE AS $$
    SELECT c.changed_at, coalesce(c.details ->> 'delta', c.details ->> 'stock')::bigint, false
    FROM seckill.sale_data s JOIN seckill.change_data c USING (sale_id)
    WHERE s.sale_id = id AND c.changed_at >= s.created_at AND c.action IN ('create', 'restock')
    UNION ALL
    SELECT m.*
    FROM seckill.order_data o,
         LATERAL (VALUES (o.created_at, -o.quantity, true),
                         (CASE WHEN o.state = 'expired' THEN o.expires_at
                               WHEN o.state = 'cancelled' AND NOT o.written_off
                                   THEN coalesce(least(o.cancelled_at, o.expires_at), o.created_at) END,
                          o.quantity - o.returned, false)) AS m (moved_at)
    WHERE o.sale_id = ANY (sale_ids) AND m.moved_at IS NOT NULL
    UNION ALL
    SELECT returned_at, quantity, false FROM seckill.return_data WHERE sale_id = ANY (sale_ids) AND restocked
$$;
COMMENT ON FUNCTION seckill.stock_moves IS 'private: when units came and went';

-- Taking unsold units back leaves none either, but is no sell-out.
CREATE OR REPLACE FUNCTION seckill.first_sold_out(stock_ids bigint[], cap_members bigint[] DEFAULT NULL)
RETURNS timestamptz
LANGUAGE sql STABLE AS $$
    SELECT min(moved_at)
    FROM (SELECT moved_at, is_order, sum(units) OVER (ORDER BY moved_at) AS available
          FROM unnest(stock_ids) AS id, seckill.stock_moves(id, coalesce(cap_members, ARRAY[id]))) moves
    WHERE is_order AND available <= 0
$$;
COMMENT ON FUNCTION seckill.first_sold_out IS 'private: when an order first took the last of those stocks, or of a cap';

CREATE OR REPLACE FUNCTION seckill.reported(id bigint) RETURNS TABLE (sale seckill.sale_data, sale_ids bigint[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    PERFORM seckill.require(id IS NOT NULL, 'sale_id must not be null');
    RETURN QUERY
    SELECT s, ARRAY(SELECT m.sale_id FROM seckill.sale_data m WHERE m.group_id = s.sale_id
                    UNION ALL SELECT s.sale_id WHERE NOT s.is_group)
    FROM seckill.sale_data s WHERE id IN (s.sale_id, s.group_id) ORDER BY s.sale_id <> id, s.sale_id;
    IF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = format('sale %s does not exist', id),
            SCHEMA = 'seckill', CONSTRAINT = 'no_such_sale';
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.reported IS 'private: a sale, or a group and then its members, each with its sales';

CREATE OR REPLACE FUNCTION seckill_report(sale_id bigint)
RETURNS TABLE (sale_id bigint, supplied bigint, withdrawn bigint, sold bigint, returned bigint, lapsed bigint,
               buyers bigint, entries bigint, paid numeric, refunded numeric, currency text,
               opened_at timestamptz, sold_out_at timestamptz, name text, available bigint, held bigint,
               cancelled bigint, first_order_at timestamptz)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH subjects AS MATERIALIZED (
        SELECT (sale).*, sale_ids, n,
               -- A group without a cap has the stocks of its members.
               CASE WHEN (sale).supplied IS NULL THEN sale_ids ELSE ARRAY[(sale).sale_id] END AS stock_ids
        FROM seckill.reported($1) WITH ORDINALITY AS r (sale, sale_ids, n)
    ), cap AS MATERIALIZED (
        SELECT seckill.first_sold_out(ARRAY[g.sale_id],
                   ARRAY(SELECT m.sale_id FROM seckill.sale_data m WHERE m.group_id = g.sale_id)) AS sold_out_at
        FROM seckill.sale_data s JOIN seckill.sale_data g ON g.sale_id = coalesce(s.group_id, s.sale_id)
        WHERE s.sale_id = $1 AND g.is_group AND g.supplied IS NOT NULL
    ), takings AS MATERIALIZED (
        SELECT s.sale_id, t.paid, t.refunded, terms.currency
        FROM subjects s JOIN seckill.terms USING (sale_id), seckill.takings(s.sale_id) t WHERE NOT s.is_group
    )
    SELECT s.sale_id, stock.supplied, stock.withdrawn, o.sold, o.returned, o.lapsed, o.buyers,
           (SELECT count(*) FROM seckill.entry_data e
            WHERE e.line_id = coalesce(s.group_id, s.sale_id) AND (s.is_group OR s.sale_id = ANY (e.sale_ids))),
           money.paid, money.refunded, money.currency,
           CASE WHEN opening.at <= least(seckill.clock(), s.ends_at, s.group_ends_at) THEN opening.at END,
           least(seckill.first_sold_out(s.sale_ids), (TABLE cap)), s.name,
           (SELECT coalesce(sum(l.available), 0) FROM seckill.lanes l WHERE l.sale_id = ANY (s.stock_ids)),
           o.held, o.cancelled, o.first_order_at
    FROM subjects s,
         greatest(s.starts_at, s.created_at,
                  (SELECT g.starts_at FROM seckill.sale_data g WHERE g.sale_id = s.group_id)) AS opening (at),
         LATERAL (SELECT coalesce(sum(units) FILTER (WHERE units > 0), 0) AS supplied,
                         coalesce(-sum(units) FILTER (WHERE units < 0), 0) AS withdrawn
                  FROM unnest(s.stock_ids) AS id, seckill.stock_moves(id, '{}')) stock,
         LATERAL (SELECT coalesce(sum(quantity - returned) FILTER (WHERE state = 'confirmed'), 0) AS sold,
                         coalesce(sum(returned), 0) AS returned,
                         coalesce(sum(quantity) FILTER (WHERE state = 'expired'), 0) AS lapsed,
                         coalesce(sum(quantity) FILTER (WHERE state = 'held'), 0) AS held,
                         coalesce(sum(quantity - returned) FILTER (WHERE state = 'cancelled'), 0) AS cancelled,
                         count(DISTINCT buyer_id) FILTER (WHERE state = 'confirmed') AS buyers,
                         min(created_at) AS first_order_at
                  FROM seckill.order_data WHERE sale_id = ANY (s.sale_ids)) o,
         -- Amounts in different currencies have no sum.
         LATERAL (SELECT CASE WHEN count(DISTINCT currency) <= 1 THEN coalesce(sum(paid), 0) END AS paid,
                         CASE WHEN count(DISTINCT currency) <= 1 THEN coalesce(sum(refunded), 0) END AS refunded,
                         CASE WHEN count(DISTINCT currency) = 1 THEN min(currency) END AS currency
                  FROM takings t WHERE t.sale_id = ANY (s.sale_ids)) money
    ORDER BY s.n
$$;
COMMENT ON FUNCTION seckill_report IS 'how a sale went; a group has a row for itself, and then one for each member';

-- The step is the shortest of these that needs no more than 200.
CREATE OR REPLACE FUNCTION seckill_timeline(sale_id bigint)
RETURNS TABLE (at timestamptz, step interval, orders bigint, units bigint, offers bigint)
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    WITH made AS MATERIALIZED (
        SELECT created_at, quantity, is_offer FROM seckill.order_data
        WHERE sale_id = ANY ((SELECT sale_ids FROM seckill.reported($1) LIMIT 1)::bigint[])
    ), span AS (
        SELECT min(created_at) AS first, max(created_at) AS last FROM made
    ), steps AS (
        SELECT step, date_bin(step, first, '2000-01-01Z') AS first, last
        FROM span, unnest('{1 s, 5 s, 30 s, 1 min, 5 min, 30 min, 1 hour, 6 hours, 24 hours, 168 hours,
                            8760 hours}'::interval[]) AS step
        WHERE last - first < step * 199 ORDER BY step LIMIT 1
    )
    SELECT at, step, coalesce(orders, 0), coalesce(units, 0), coalesce(offers, 0)
    FROM steps CROSS JOIN generate_series(first, last, step) AS at
         LEFT JOIN (SELECT date_bin(step, created_at, first) AS at, count(*) AS orders, sum(quantity) AS units,
                           count(*) FILTER (WHERE is_offer) AS offers
                    FROM made, steps GROUP BY 1) counts USING (at)
    ORDER BY at
$$;
COMMENT ON FUNCTION seckill_timeline IS 'the orders of a sale or group over time, offers included';
