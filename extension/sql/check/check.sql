-- Auditing. Each part looks at the ids from "low" to "high", in the snapshot of its caller.

CREATE OR REPLACE FUNCTION seckill.stock_problems(low bigint, high bigint)
RETURNS TABLE (sale_id bigint, problem text, detail text)
LANGUAGE sql STABLE AS $$
    WITH sale AS (
        SELECT s.sale_id, s.supplied, s.per_buyer_peak, s.created_at
        FROM seckill.sale_data s WHERE s.sale_id BETWEEN low AND high
    ), booked AS (
        SELECT l.sale_id, sum(stock) AS stock, sum(available) AS available,
               sum(held) AS held, sum(sold) AS sold, bool_or(lane = 0) AS has_first,
               count(*) FILTER (WHERE available < 0 OR lane NOT BETWEEN -16 AND 255
                                   OR (lane < 0 AND available > 0)) AS odd_lanes
        FROM seckill.lanes l WHERE l.sale_id BETWEEN low AND high GROUP BY l.sale_id
    ), counted_orders AS NOT MATERIALIZED (
        -- An order counts in its sale, and again in its group.
        SELECT o.sale_id AS id, o.* FROM seckill.order_data o WHERE o.sale_id BETWEEN low AND high
        UNION ALL
        SELECT m.group_id, o.* FROM seckill.sale_data m JOIN seckill.order_data o USING (sale_id)
        WHERE m.group_id BETWEEN low AND high
    ), holding AS NOT MATERIALIZED (
        SELECT id AS sale_id, buyer_id,
               coalesce(sum(quantity) FILTER (WHERE state = 'held'), 0) AS held,
               coalesce(sum(quantity - returned) FILTER (WHERE state = 'confirmed'), 0) AS sold,
               count(*) FILTER (WHERE state = 'held' AND expires_at IS NULL) AS endless
        FROM counted_orders GROUP BY id, buyer_id
    ), counted AS (
        SELECT h.sale_id, sum(held) AS held, sum(sold) AS sold, sum(endless) AS endless,
               count(*) FILTER (WHERE held + sold > per_buyer_peak) AS over_limit,
               min(buyer_id) FILTER (WHERE held + sold > per_buyer_peak) AS first_over_limit,
               count(*) FILTER (WHERE seckill.filter_rules_out(h.sale_id, buyer_id)) AS ruled_out,
               count(*) FILTER (WHERE t.live_units <> held + sold) AS wrong_tallies
        FROM holding h LEFT JOIN sale s USING (sale_id)
                       LEFT JOIN seckill.tallies t USING (sale_id, buyer_id)
        GROUP BY h.sale_id
    ), written_off AS (
        SELECT id AS sale_id, sum(units) AS units
        FROM (SELECT w.sale_id AS id, units FROM seckill.write_offs w
              WHERE w.sale_id BETWEEN low AND high
              UNION ALL
              SELECT m.group_id, units FROM seckill.sale_data m JOIN seckill.write_offs USING (sale_id)
              WHERE m.group_id BETWEEN low AND high) AS write_offs
        GROUP BY id
    )
    SELECT sale_id, problem, detail
    FROM sale s FULL JOIN booked b USING (sale_id) FULL JOIN counted c USING (sale_id)
                LEFT JOIN written_off w USING (sale_id),
    LATERAL (SELECT coalesce(c.held, 0), coalesce(c.sold, 0),
                    s.supplied - coalesce(w.units, 0)) AS due (held, sold, stock),
    LATERAL (VALUES
        (s.created_at IS NULL, 'missing_sale', 'there are lanes or orders, but no such sale'),
        (s.supplied IS NOT NULL AND (b.has_first IS NOT TRUE OR b.odd_lanes > 0), 'bad_lanes',
         format('lane 0 is %s, and %s lanes are impossible',
                CASE WHEN b.has_first THEN 'there' ELSE 'missing' END, coalesce(b.odd_lanes, 0))),
        (b.stock <> due.stock, 'stock_mismatch',
         format('the lanes show a stock of %s, but %s were supplied and not written off',
                b.stock, due.stock)),
        (b.stock <> b.available + b.held + b.sold, 'not_conserved',
         format('a stock of %s is not %s available + %s held + %s sold',
                b.stock, b.available, b.held, b.sold)),
        (b.held <> due.held, 'held_mismatch',
         format('the lanes show %s held, but the orders %s', b.held, due.held)),
        (b.sold <> due.sold, 'sold_mismatch',
         format('the lanes show %s sold, but the orders %s', b.sold, due.sold)),
        (c.endless > 0, 'endless_hold', format('held orders that never lapse: %s', c.endless)),
        (c.over_limit > 0, 'over_limit',
         format('buyers over the limit of %s: %s, such as %L',
                s.per_buyer_peak, c.over_limit, c.first_over_limit)),
        (b.has_first AND seckill.bit_is_wrong(sale_id), 'wrong_sold_out_bit',
         'units are available but the bit is set; seckill_reset_cache() mends this'),
        (c.ruled_out > 0, 'wrong_buyer_filter',
         format('buyers with orders missing from the filter: %s; seckill_reset_cache() mends this',
                c.ruled_out)),
        (c.wrong_tallies > 0, 'wrong_tally',
         format('buyers whose tally is not their live units: %s; seckill_reset_cache() mends this',
                c.wrong_tallies))
    ) AS findings (is_found, problem, detail)
    WHERE is_found
$$;
COMMENT ON FUNCTION seckill.stock_problems IS 'private: stock, caps and limits, recounted';

CREATE OR REPLACE FUNCTION seckill.order_problems(low bigint, high bigint)
RETURNS TABLE (sale_id bigint, problem text, detail text)
LANGUAGE sql STABLE AS $$
    SELECT m.sale_id, 'missing_group', format('group %s does not exist', m.group_id)
    FROM seckill.sale_data m
    WHERE m.sale_id BETWEEN low AND high AND m.group_id IS NOT NULL
      AND NOT EXISTS (SELECT FROM seckill.sale_data g WHERE g.sale_id = m.group_id AND g.is_group)
    UNION ALL
    SELECT sale_id, 'return_mismatch',
           format('orders whose returned units differ from their returns: %s, such as %s',
                  count(*), min(order_id))
    FROM (SELECT o.sale_id, order_id, quantity, returned FROM seckill.order_data o
          WHERE o.sale_id BETWEEN low AND high AND returned <> 0) o
         FULL JOIN (SELECT r.sale_id, order_id, sum(quantity) AS units FROM seckill.return_data r
                    WHERE r.sale_id BETWEEN low AND high GROUP BY 1, 2) r USING (sale_id, order_id)
    WHERE returned IS DISTINCT FROM units OR returned > quantity
    GROUP BY sale_id
    UNION ALL
    -- Items share their state, expiry and payment, but for a paid one that was cancelled alone.
    SELECT o.sale_id, 'split_basket',
           format('orders that differ from the rest of their basket: %s, such as %s',
                  count(*), min(o.order_id))
    FROM seckill.order_data o
         LEFT JOIN seckill.baskets b
         ON (b.buyer_id, b.request_id, b.basket_id)
            = (o.buyer_id, coalesce(o.request_id, ''), o.basket_id)
    WHERE o.sale_id BETWEEN low AND high AND o.basket_id IS NOT NULL
      AND ((o.order_id = ANY (b.order_ids)) IS NOT TRUE OR EXISTS (
              SELECT FROM unnest(b.sale_ids, b.order_ids) AS item (sale_id, order_id)
                          JOIN seckill.order_data other USING (sale_id, order_id)
              WHERE (other.state, other.expires_at, other.payment_ref)
                    IS DISTINCT FROM (o.state, o.expires_at, o.payment_ref)
                AND NOT ('cancelled' IN (other.state, o.state)
                         AND ARRAY[other.state, o.state] <@ '{cancelled, confirmed}')))
    GROUP BY o.sale_id
$$;
COMMENT ON FUNCTION seckill.order_problems IS 'private: members, returns and baskets that are not whole';

-- One statement, so that all the counts are of one moment even during a rush.
CREATE OR REPLACE FUNCTION seckill_check(sale_id bigint DEFAULT NULL)
RETURNS TABLE (sale_id bigint, problem text, detail text)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
    SELECT found.*
    FROM (SELECT coalesce($1, '-9223372036854775808'), coalesce($1, '9223372036854775807')
          UNION ALL
          SELECT m.sale_id, m.sale_id FROM seckill.sale_data m WHERE m.group_id = $1) AS ids (low, high),
         LATERAL (SELECT * FROM seckill.stock_problems(low, high)
                  UNION ALL
                  SELECT * FROM seckill.order_problems(low, high)
                  UNION ALL
                  SELECT * FROM seckill.money_problems(low, high)
                  UNION ALL
                  SELECT s.sale_id, p.* FROM seckill.sale_data s, seckill.unit_problems(s.sale_id) p
                  WHERE s.sale_id BETWEEN low AND high AND s.units_of = s.sale_id
                  UNION ALL
                  SELECT l.line_id, p.* FROM seckill.lines l, seckill.line_problems(l.line_id) p
                  WHERE l.line_id BETWEEN low AND high) AS found
    UNION ALL
    SELECT NULL, * FROM seckill.repeated_ids() WHERE $1 IS NULL
    UNION ALL
    SELECT NULL, * FROM seckill.stray_access() WHERE $1 IS NULL
    ORDER BY 1, 2
$$;
COMMENT ON FUNCTION seckill_check IS 'recount stock and limits from the orders; no rows means no fault';

CREATE OR REPLACE FUNCTION seckill_reset_cache() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.forget_slots();
    IF NOT current_setting('transaction_read_only')::boolean THEN
        DELETE FROM seckill.tallies WHERE ctid = ANY (ARRAY(
            SELECT t.ctid FROM seckill.tallies t
            WHERE live_units <> (SELECT coalesce(sum(quantity - returned), 0) FROM seckill.order_data o
                                 WHERE (o.buyer_id, o.sale_id) = (t.buyer_id, t.sale_id)
                                   AND state IN ('held', 'confirmed'))));
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_reset_cache
IS 'forget what shared memory holds about this database''s sales, and any tally that is wrong';

