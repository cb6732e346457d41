-- Locking units, giving them to orders and freeing them. Nothing here waits: whoever needs a unit that
-- an open transaction has locked gives way, which rolls back all that they have locked themselves.

-- Unlike "order_id IS NULL", this cannot lure the planner into the index of all free units.
CREATE OR REPLACE FUNCTION seckill.is_free(order_id bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN num_nulls(order_id) = 1;
COMMENT ON FUNCTION seckill.is_free IS 'private: whether a unit with this order_id is free';

CREATE OR REPLACE FUNCTION seckill.give_way_to_unit(pool bigint, version tid) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE SQLSTATE 'SK001' USING MESSAGE = concat_ws(' ', 'unit', pool, version);
END
$$;
COMMENT ON FUNCTION seckill.give_way_to_unit
IS 'private: ends a try because that row is in use, or (NULL) because something has changed';

CREATE OR REPLACE FUNCTION seckill.unit_in_the_way(obstacle text) RETURNS tid
LANGUAGE sql STABLE RETURN nullif(split_part(obstacle, ' ', 3), '')::tid;
COMMENT ON FUNCTION seckill.unit_in_the_way IS 'private: the row that a try gave way to';

CREATE OR REPLACE FUNCTION seckill.await_unit(obstacle text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM seckill.unit_data WHERE ctid = seckill.unit_in_the_way(obstacle) FOR NO KEY UPDATE;
    RAISE SQLSTATE 'SK000';
EXCEPTION WHEN SQLSTATE 'SK000' THEN
END
$$;
COMMENT ON FUNCTION seckill.await_unit IS 'private: waits, holding nothing, for what a try gave way to';

CREATE OR REPLACE FUNCTION seckill.units_named(pool bigint, labels text[])
RETURNS TABLE (n bigint, label text, place bigint, order_id bigint, is_spent boolean)
LANGUAGE sql STABLE AS $$
    SELECT l.n, l.label, u.place, u.order_id, u.is_spent
    FROM unnest(labels) WITH ORDINALITY AS l (label, n)
         LEFT JOIN LATERAL (SELECT * FROM seckill.unit_data
                            WHERE pool_id = pool AND label = l.label COLLATE "C" OFFSET 0) u ON true
$$;
COMMENT ON FUNCTION seckill.units_named IS 'private: a row for each label, with no place if it names no unit';

CREATE OR REPLACE FUNCTION seckill.units_of_order(id bigint, number bigint)
RETURNS TABLE (place bigint, label text)
LANGUAGE sql STABLE AS $$
    SELECT u.place, u.label FROM seckill.unit_data u
    WHERE u.order_id = number AND u.order_sale_id = id AND NOT u.is_spent OFFSET 0
$$;
COMMENT ON FUNCTION seckill.units_of_order IS 'private: the units that an order has';

CREATE OR REPLACE FUNCTION seckill.labels_of_order(id bigint, number bigint) RETURNS TABLE (labels text[])
LANGUAGE sql STABLE AS $$
    SELECT ARRAY(SELECT u.label FROM seckill.units_of_order(id, number) u ORDER BY u.place)
$$;
COMMENT ON FUNCTION seckill.labels_of_order IS 'private: a row with an order''s labels, as in the plan';

CREATE OR REPLACE FUNCTION seckill.try_locking_units(places bigint[], are_free boolean) RETURNS bigint[]
LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(SELECT unnest(places)
                 EXCEPT
                 SELECT * FROM (SELECT u.place FROM seckill.unit_data u
                                WHERE u.place = ANY (places) AND seckill.is_free(u.order_id) = are_free
                                FOR NO KEY UPDATE SKIP LOCKED) locked);
END
$$;
COMMENT ON FUNCTION seckill.try_locking_units IS 'private: locks free or taken units; returns those it missed';

CREATE OR REPLACE FUNCTION seckill.lock_units(places bigint[], are_free boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    missed CONSTANT bigint[] := seckill.try_locking_units(places, are_free);
    unit record;
BEGIN
    IF missed <> '{}' THEN
        SELECT u.pool_id, u.ctid, u.order_id INTO unit FROM seckill.unit_data u WHERE u.place = missed[1];
        -- The C engine decides by the latest rows, and another try would have this snapshot again.
        IF seckill.has_old_snapshot() AND (NOT FOUND OR seckill.is_free(unit.order_id) <> are_free) THEN
            RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update';
        END IF;
        PERFORM seckill.give_way_to_unit(unit.pool_id, unit.ctid);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.lock_units IS 'private: locks all of these free or taken units, or gives way';

CREATE OR REPLACE FUNCTION seckill.give_units(places bigint[], sale_ids bigint[], order_ids bigint[])
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    piece bigint[];
    labels text[];
BEGIN
    -- In pieces, since each row looks for itself in the array.
    FOR done IN 0 .. cardinality(places) - 1 BY 256 LOOP
        piece := places[done + 1 : done + 256];
        WITH given AS (UPDATE seckill.unit_data u
                       SET order_sale_id = sale_ids[done + array_position(piece, u.place)],
                           order_id = order_ids[done + array_position(piece, u.place)]
                       WHERE u.place = ANY (piece) RETURNING u.label, array_position(piece, u.place) AS n)
        SELECT labels || array_agg(g.label ORDER BY g.n) INTO labels FROM given g;
    END LOOP;
    RETURN labels;
END
$$;
COMMENT ON FUNCTION seckill.give_units
IS 'private: gives each of these locked units to the order beside it; returns their labels';

-- A block that would have left a single seat may leave none once its neighbours have gone.
CREATE OR REPLACE FUNCTION seckill.give_seats(places bigint[], sale_ids bigint[], order_ids bigint[])
RETURNS text[]
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE seckill.block_hints SET strays = 0 WHERE ctid = ANY (ARRAY(
        SELECT h.ctid FROM seckill.block_hints h
        WHERE h.row_id = ANY (ARRAY(SELECT seckill.row_of(unnest(places)))) AND h.strays > 0
        FOR NO KEY UPDATE SKIP LOCKED));
    RETURN seckill.give_units(places, sale_ids, order_ids);
END
$$;
COMMENT ON FUNCTION seckill.give_seats IS 'private: the same for seats, whose hints must stay hopeful';

CREATE OR REPLACE FUNCTION seckill.take_seats(pool bigint, labels text[], id bigint, number bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    places CONSTANT bigint[] := ARRAY(SELECT u.place FROM seckill.units_named(pool, labels) u);
BEGIN
    PERFORM seckill.lock_units(places, true);
    PERFORM seckill.give_seats(places, array_fill(id, ARRAY[cardinality(places)]),
                               array_fill(number, ARRAY[cardinality(places)]));
END
$$;
COMMENT ON FUNCTION seckill.take_seats IS 'private: gives an order seats that were just seen free, or gives way';

CREATE OR REPLACE FUNCTION seckill.release_units(places bigint[], restock boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    row_ids bigint[];
BEGIN
    PERFORM seckill.lock_units(places, false);
    IF restock THEN
        WITH freed AS (UPDATE seckill.unit_data u SET order_sale_id = NULL, order_id = NULL
                       WHERE u.place = ANY (places) RETURNING u.place, u.position)
        SELECT array_agg(DISTINCT seckill.row_of(f.place)) INTO row_ids
        FROM freed f WHERE f.position IS NOT NULL;
        PERFORM seckill.renew_hints(row_ids);
    ELSE
        UPDATE seckill.unit_data u SET is_spent = true WHERE u.place = ANY (places);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.release_units
IS 'private: puts units of a locked order back on sale or writes them off, or gives way';
