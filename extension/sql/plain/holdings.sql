-- What a buyer has, for checking a limit, and the tallies that extension/store/tallies.c describes.
--
-- An ORDER BY that follows order_data_by_buyer keeps a plan that was made for an empty table from
-- reading the whole sale by its primary key.

CREATE OR REPLACE FUNCTION seckill.live_units(state text, quantity int, returned int) RETURNS int
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN state IN ('held', 'confirmed') THEN quantity - returned ELSE 0 END;
COMMENT ON FUNCTION seckill.live_units IS 'private: the units of an order that count towards a limit';

CREATE OR REPLACE FUNCTION seckill.first_order(buyer text, low bigint, high bigint)
RETURNS TABLE (order_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT o.order_id FROM seckill.order_data o
    WHERE o.buyer_id = buyer COLLATE "C" AND o.sale_id BETWEEN low AND high
    ORDER BY o.sale_id, o.request_id LIMIT 1;
END;
COMMENT ON FUNCTION seckill.first_order
IS 'private: one of a buyer''s orders in these sales, if there is any';

CREATE OR REPLACE FUNCTION seckill.count_orders(id bigint, buyer text, max_orders int)
RETURNS TABLE (orders bigint, units bigint, live_ids bigint[])
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT count(*), coalesce(sum(live), 0),
           coalesce(array_agg(order_id ORDER BY created_at, order_id) FILTER (WHERE live > 0), '{}')
    FROM (SELECT order_id, created_at, seckill.live_units(state, quantity, returned) AS live
          FROM seckill.order_data WHERE buyer_id = buyer COLLATE "C" AND sale_id = id
          ORDER BY request_id LIMIT max_orders) orders;
END;
COMMENT ON FUNCTION seckill.count_orders IS 'private: sums up so many of a buyer''s orders in a sale';

CREATE OR REPLACE FUNCTION seckill.holding(id bigint, buyer text, OUT units bigint,
                                           OUT latest_id bigint, OUT lacks_tally boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    few CONSTANT int := 8;
    orders bigint;
    ids bigint[];
BEGIN
    SELECT * INTO orders, units, ids FROM seckill.count_orders(id, buyer, few + 1);
    lacks_tally := false;
    IF orders > few THEN
        SELECT t.live_units, t.latest_ids INTO units, ids FROM seckill.tallies t
        WHERE t.sale_id = id AND t.buyer_id = buyer COLLATE "C";
        lacks_tally := NOT FOUND OR units > 0 AND ids = '{}';
    END IF;
    IF lacks_tally THEN
        SELECT * INTO orders, units, ids FROM seckill.count_orders(id, buyer, NULL);
    END IF;
    latest_id := ids[cardinality(ids)];
END
$$;
COMMENT ON FUNCTION seckill.holding
IS 'private: a buyer''s live units in a sale, and the latest live order';

CREATE OR REPLACE FUNCTION seckill.holding_in_group(id bigint, buyer text, OUT units bigint,
                                                    OUT untallied bigint[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT coalesce(sum(h.units), 0), array_agg(m.sale_id) FILTER (WHERE h.lacks_tally)
    INTO units, untallied
    FROM (SELECT s.sale_id FROM seckill.sale_data s, seckill.first_order(buyer, s.sale_id, s.sale_id)
          WHERE s.group_id = id OFFSET 0) m,
         seckill.holding(m.sale_id, buyer) h;
END
$$;
COMMENT ON FUNCTION seckill.holding_in_group
IS 'private: a buyer''s live units in all members, and the members in which a tally is due';

CREATE OR REPLACE FUNCTION seckill.latest(ids bigint[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE RETURN ids[cardinality(ids) - 31:];
COMMENT ON FUNCTION seckill.latest IS 'private: as many of the last ids as a tally keeps';

-- This and the next need the buyer's lock. That on their first order makes seckill_forget() wait for
-- the tally and delete it. If the order is in use, a later purchase makes the tally.
CREATE OR REPLACE FUNCTION seckill.make_tally(id bigint, buyer text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM seckill.order_data o
    WHERE o.sale_id = id AND o.buyer_id = buyer COLLATE "C"
      AND o.order_id = (SELECT f.order_id FROM seckill.order_data f
                        WHERE f.buyer_id = buyer COLLATE "C" AND f.sale_id = id
                        ORDER BY f.created_at, f.order_id LIMIT 1)
    FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND OR NOT (seckill.holding(id, buyer)).lacks_tally THEN
        RETURN;
    END IF;

    INSERT INTO seckill.tallies (sale_id, live_units, buyer_id, latest_ids)
    SELECT id, units, buyer, seckill.latest(live_ids) FROM seckill.count_orders(id, buyer, NULL)
    ON CONFLICT (sale_id, buyer_id)
    DO UPDATE SET live_units = excluded.live_units, latest_ids = excluded.latest_ids;
END
$$;
COMMENT ON FUNCTION seckill.make_tally IS 'private: writes down what a buyer has in a sale';

-- "before" is NULL for a new order. If an old one comes back to life, its place is not known.
CREATE OR REPLACE FUNCTION seckill.keep_tally(id bigint, buyer text, order_id bigint, before int,
                                              after int)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE seckill.tallies t
    SET live_units = t.live_units + after - coalesce(before, 0),
        latest_ids = CASE WHEN before IS NULL THEN seckill.latest(t.latest_ids || order_id)
                          WHEN before = 0 THEN '{}'
                          WHEN after = 0 THEN array_remove(t.latest_ids, order_id)
                          ELSE t.latest_ids END
    WHERE t.sale_id = id AND t.buyer_id = buyer COLLATE "C" AND before IS DISTINCT FROM after;
END
$$;
COMMENT ON FUNCTION seckill.keep_tally
IS 'private: tells a tally that an order''s live units have changed';

CREATE OR REPLACE FUNCTION seckill.tally_of(id bigint, buyer text) RETURNS TABLE (live_units bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT t.live_units FROM seckill.tallies t
    WHERE t.sale_id = id AND t.buyer_id = buyer COLLATE "C" LIMIT 1;
END;
COMMENT ON FUNCTION seckill.tally_of IS 'private: a row if the buyer has a tally in the sale';

