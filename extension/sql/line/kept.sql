-- Which free units are kept for those who wait.

-- The sales are those that have opened and not ended, the cheapest first. Without a cap they do not
-- affect each other, so "among" may leave some out.
CREATE OR REPLACE FUNCTION seckill.free_units(line_id bigint, among bigint[] DEFAULT NULL,
    OUT sale_ids bigint[], OUT units bigint[], OUT limits int[], OUT are_paused boolean[], OUT cap bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    moment CONSTANT timestamptz := clock_timestamp();
BEGIN
    SELECT sum(l.available) INTO cap FROM seckill.lanes l WHERE l.sale_id = line_id;
    IF cap IS NOT NULL OR among IS NULL THEN
        among := ARRAY(SELECT m.sale_id FROM seckill.line_sales m
                       WHERE m.line_id = line_id AND NOT m.is_group AND cap IS DISTINCT FROM 0);
    END IF;

    SELECT array_agg(s.sale_id), array_agg(s.available), array_agg(s.per_buyer), array_agg(s.is_paused)
    INTO sale_ids, units, limits, are_paused
    FROM (SELECT t.sale_id, own.available, t.per_buyer, t.standing = 'paused' AS is_paused
          FROM unnest(among) AS id,
               LATERAL (SELECT sum(l.available) AS available FROM seckill.lanes l
                        WHERE l.sale_id = id) own,
               LATERAL (SELECT * FROM seckill.line_terms t
                        WHERE t.sale_id = id AND own.available > 0 OFFSET 0) t
          WHERE moment >= t.own_starts_at AND moment < t.own_ends_at
          ORDER BY t.price, t.sale_id) s;
END
$$;
COMMENT ON FUNCTION seckill.free_units
IS 'private: the sales of a line that have free units, how many, and how many the cap has';

-- A paused member keeps its share of the cap. A member that has yet to open keeps nothing.
CREATE OR REPLACE FUNCTION seckill.kept_for_line(line_id bigint, asked bigint[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    line record;
    free record;
    least_of_any int;
    wanted bigint[];
    open_units numeric;
BEGIN
    SELECT g.starts_at, g.ends_at, g.is_group,
           EXISTS (SELECT FROM seckill.draw_data d WHERE d.line_id = line_id AND d.seed IS NULL)
           OR EXISTS (SELECT FROM seckill.entry_data e WHERE e.line_id = line_id AND e.is_amended)
               AS is_forming,
           EXISTS (SELECT FROM seckill.line_counts c WHERE c.line_id = line_id) AS has_entries
    INTO line FROM seckill.sale_data g WHERE g.sale_id = line_id;
    IF NOT FOUND OR clock_timestamp() < line.starts_at OR clock_timestamp() >= line.ends_at THEN
        RETURN '{}';
    ELSIF line.is_forming OR NOT line.has_entries THEN
        RETURN CASE WHEN line.is_forming THEN asked ELSE '{}' END;
    END IF;

    free := seckill.free_units(line_id, asked);
    SELECT q.quantity INTO least_of_any FROM seckill.queue q WHERE line.is_group AND q.sale_id = line_id
    ORDER BY q.quantity LIMIT 1;
    SELECT array_agg(s.sale_id) INTO wanted
    FROM unnest(free.sale_ids, free.units, free.limits) AS s (sale_id, units, per_buyer)
    WHERE least_of_any <= least(s.units, free.cap, s.per_buyer)
       OR (SELECT q.quantity FROM seckill.queue q WHERE q.sale_id = s.sale_id
           ORDER BY q.quantity LIMIT 1) <= least(s.units, free.cap);

    -- Those who wait for other members come first only if the cap might not serve everybody. All
    -- members count, since a basket or a crowd buys several at once, and so does a late payment's own.
    open_units := (SELECT sum(u) FROM unnest(free.units) AS u);
    RETURN ARRAY(SELECT id FROM unnest(asked) AS id
                 WHERE wanted IS NOT NULL
                   AND (id = ANY (wanted)
                        OR open_units + (SELECT coalesce(sum(l.available), 0) FROM seckill.lanes l
                                         WHERE l.sale_id = id AND id <> ALL (free.sale_ids)) > free.cap));
END
$$;
COMMENT ON FUNCTION seckill.kept_for_line
IS 'private: those of these sales that draw on units which somebody who waits could be offered';

CREATE OR REPLACE FUNCTION seckill.line_comes_first(sale_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
BEGIN
    RETURN seckill.kept_for_line(
        (SELECT coalesce(s.group_id, s.sale_id) FROM seckill.sale_data s WHERE s.sale_id = sale_id),
        ARRAY[sale_id]) <> '{}';
END
$$;
COMMENT ON FUNCTION seckill.line_comes_first
IS 'private: whether somebody who waits could be offered units that this sale draws on';
