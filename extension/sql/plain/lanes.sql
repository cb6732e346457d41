-- Moving units in the lanes that extension/store/lanes.h describes. Nothing here waits: a lane that
-- is in use is skipped, and if the others will not do, the try gives way.

-- To the youngest user: an old transaction has shown that it is slow to end.
CREATE OR REPLACE FUNCTION seckill.give_way_in_lanes(id bigint, delta bigint, own int[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM seckill.sale_data WHERE sale_id = id)
       AND NOT EXISTS (SELECT FROM seckill.lanes WHERE (sale_id, lane) = (id, 0)) THEN
        RAISE data_corrupted USING MESSAGE = format('lane 0 of sale %s is missing', id),
            HINT = 'If the database is being restored, wait until that has finished.';
    END IF;
    PERFORM seckill.give_way('lane', id, (
        SELECT l.lane FROM seckill.lanes l
        WHERE l.sale_id = id AND l.lane <> ALL (own)
          AND CASE sign(delta::numeric) WHEN -1 THEN l.available > 0 WHEN 0 THEN l.lane < 0
                                        ELSE l.lane >= 0 END
        ORDER BY age(l.xmax) LIMIT 1));
END
$$;
COMMENT ON FUNCTION seckill.give_way_in_lanes
IS 'private: ends a try that found no lane for its change';

-- The lock on the secret admits one transaction at a time, and none once the sale is being dropped.
-- Each call uses up at most half of the numbers that are left.
CREATE OR REPLACE FUNCTION seckill.add_lanes(id bigint, wanted int, are_ledgers boolean) RETURNS int[]
LANGUAGE plpgsql AS $$
DECLARE
    added int[];
BEGIN
    PERFORM FROM seckill.secrets WHERE sale_id = id FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        RETURN '{}';
    END IF;

    WITH free AS (
        SELECT number FROM generate_series(-16, 255) AS number WHERE (number < 0) = are_ledgers
        EXCEPT SELECT l.lane FROM seckill.lanes l WHERE l.sale_id = id
    ), new AS (
        INSERT INTO seckill.lanes (sale_id, stock, available, held, sold, lane)
        SELECT id, 0, 0, 0, 0, number FROM free
        ORDER BY abs(number) LIMIT least(wanted, (SELECT (count(*) + 1) / 2 FROM free))
        ON CONFLICT DO NOTHING RETURNING lane)
    SELECT coalesce(array_agg(lane), '{}') INTO added FROM new;
    RETURN added;
END
$$;
COMMENT ON FUNCTION seckill.add_lanes
IS 'private: adds up to so many empty lanes, and tells their numbers';

-- Sessions start apart, so that they seldom step over each other's lanes.
CREATE OR REPLACE FUNCTION seckill.home_lane(supplied bigint) RETURNS int
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN pg_backend_pid() % seckill.lanes_for(supplied);
END
$$;
COMMENT ON FUNCTION seckill.home_lane IS 'private: where this session looks for units first';

CREATE OR REPLACE FUNCTION seckill.lanes_to_take(id bigint, units bigint, home int,
                                                 OUT numbers int[], OUT shares bigint[])
LANGUAGE plpgsql AS $$
DECLARE
    free record;
BEGIN
    -- At first only lanes that nobody but their writer has touched: an old snapshot fails on others.
    FOR pass IN 1 .. 3 LOOP
        SELECT ARRAY[l.lane], ARRAY[-units] INTO numbers, shares FROM seckill.lanes l
        WHERE l.sale_id = id AND l.lane >= home * (pass = 1)::int AND l.available >= units
          AND (pass = 3 OR l.xmax = l.xmin OR l.xmax = 0)
        ORDER BY l.lane LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
        IF FOUND THEN
            RETURN;
        END IF;
    END LOOP;

    numbers := '{}';
    WHILE units > 0 LOOP
        SELECT l.lane, least(l.available, units) AS share INTO free FROM seckill.lanes l
        WHERE l.sale_id = id AND l.available > 0 AND l.lane <> ALL (numbers)
        ORDER BY l.available DESC LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
        IF NOT FOUND THEN
            PERFORM seckill.give_way_in_lanes(id, -1, numbers);
        END IF;
        numbers := numbers || free.lane;
        shares := shares || -free.share;
        units := units - free.share;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.lanes_to_take
IS 'private: locks lanes that have these units, one if one will do';

-- Empty lanes come first, so that the units on sale stay within reach until this commits. A restock
-- adds lanes rather than touch one with units. A return does so only if every lane is in use.
CREATE OR REPLACE FUNCTION seckill.lanes_to_give(id bigint, units bigint, supply_lanes int,
                                                 OUT numbers int[], OUT shares bigint[])
LANGUAGE plpgsql AS $$
DECLARE
    wanted CONSTANT int := least(units, coalesce(supply_lanes, 16));
BEGIN
    numbers := ARRAY(SELECT l.lane FROM seckill.lanes l
                     WHERE l.sale_id = id AND l.lane >= 0 AND l.available = 0
                     ORDER BY l.lane LIMIT wanted FOR NO KEY UPDATE SKIP LOCKED);
    IF supply_lanes IS NOT NULL AND cardinality(numbers) < wanted THEN
        numbers := numbers || seckill.add_lanes(id, wanted - cardinality(numbers), false);
    END IF;
    IF numbers = '{}' THEN
        -- A lane that this transaction has written already is among those that are no older than it.
        numbers := ARRAY(SELECT l.lane FROM seckill.lanes l WHERE l.sale_id = id AND l.lane >= 0
                         ORDER BY age(l.xmin) > 0, l.available LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED);
    END IF;
    IF numbers = '{}' THEN
        numbers := seckill.add_lanes(id, 1, false);
    END IF;
    IF numbers = '{}' THEN
        PERFORM seckill.give_way_in_lanes(id, 1, numbers);
    END IF;
    shares := ARRAY(SELECT units / cardinality(numbers) + (n <= units % cardinality(numbers))::int
                    FROM generate_subscripts(numbers, 1) AS n);
END
$$;
COMMENT ON FUNCTION seckill.lanes_to_give IS 'private: locks lanes to spread these units over';

CREATE OR REPLACE FUNCTION seckill.ledger_to_write(id bigint, OUT numbers int[], OUT shares bigint[])
LANGUAGE plpgsql AS $$
BEGIN
    shares := '{0}';
    numbers := ARRAY(SELECT l.lane FROM seckill.lanes l WHERE l.sale_id = id AND l.lane < 0
                     ORDER BY l.lane LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED);
    IF numbers = '{}' THEN
        numbers := seckill.add_lanes(id, 1, true);
    END IF;
    IF numbers = '{}' THEN
        PERFORM seckill.give_way_in_lanes(id, 0, numbers);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.ledger_to_write
IS 'private: locks a lane for a move that leaves "available" alone';

DROP TYPE IF EXISTS seckill.move CASCADE;
CREATE TYPE seckill.move AS (sale_id bigint, available bigint, held bigint, sold bigint);
COMMENT ON TYPE seckill.move IS 'private: a change of the units of a sale';

-- "cause" is order, offer or supply. The units of an order or an offer move in the sale's cap too,
-- and an order takes none that the line could be offered.
CREATE OR REPLACE FUNCTION seckill.move_units(cause text, moves seckill.move[],
                                              supply_lanes int DEFAULT NULL)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    account record;
    chosen record;
    numbers int[];
    writes seckill.move[];
    write seckill.move;
    with_line bigint[];
    id bigint;
    has_units boolean := false;
BEGIN
    FOR account IN
        SELECT a.id, a.supplied, a.allocation, a.closes_at,
               sum(m.available)::bigint AS available, sum(m.held)::bigint AS held,
               sum(m.sold)::bigint AS sold, count(s.units_of) > 0 AS has_units
        FROM (SELECT sale_id, sum(available) AS available, sum(held) AS held, sum(sold) AS sold
              FROM unnest(moves) GROUP BY sale_id) m
             LEFT JOIN LATERAL (SELECT * FROM seckill.sale_data WHERE sale_id = m.sale_id OFFSET 0) s
                 ON true
             LEFT JOIN LATERAL (SELECT * FROM seckill.sale_data WHERE sale_id = s.group_id OFFSET 0) g
                 ON true,
             LATERAL (VALUES (m.sale_id, s.supplied, coalesce(g.allocation, s.allocation),
                              least(s.ends_at, g.ends_at)),
                             (g.sale_id, g.supplied, NULL, NULL))
                 AS a (id, supplied, allocation, closes_at)
        WHERE a.id = m.sale_id OR a.supplied IS NOT NULL AND cause <> 'supply'
        GROUP BY 1, 2, 3, 4 ORDER BY 1
    LOOP
        -- As in extension/store/chores.c.
        IF account.allocation = 'room' OR account.allocation <> 'first_come' AND account.available > 0 THEN
            PERFORM seckill.add_chore('line', s.scope_id) FROM seckill.scope_id_of(account.id) s;
        END IF;
        IF account.held < 0 AND account.closes_at <= clock_timestamp() THEN
            PERFORM seckill.add_chore('end', account.id);
        END IF;

        has_units := has_units OR account.has_units;
        IF account.available < 0 THEN
            chosen := seckill.lanes_to_take(account.id, -account.available,
                                            seckill.home_lane(account.supplied));
            IF account.allocation IN ('waitlist', 'draw') AND cause = 'order' THEN
                with_line := with_line || account.id;
            END IF;
        ELSIF account.available > 0 THEN
            chosen := seckill.lanes_to_give(account.id, account.available, supply_lanes);
        ELSE
            CONTINUE WHEN account.held = 0 AND account.sold = 0;
            chosen := seckill.ledger_to_write(account.id);
        END IF;

        -- The first lane also takes the change of the totals.
        numbers := numbers || chosen.numbers;
        FOR n IN 1 .. cardinality(chosen.numbers) LOOP
            writes := writes || (account.id, chosen.shares[n], account.held * (n = 1)::int,
                                 account.sold * (n = 1)::int)::seckill.move;
        END LOOP;
    END LOOP;

    -- Asked again with the lanes locked, since these units may have come back a moment ago.
    FOREACH id IN ARRAY coalesce(with_line, '{}') LOOP
        IF seckill.line_comes_first(id) THEN
            PERFORM seckill.give_way();
        END IF;
    END LOOP;

    FOR n IN 1 .. coalesce(cardinality(writes), 0) LOOP
        write := writes[n];
        UPDATE seckill.lanes l
        SET available = l.available + write.available, held = l.held + write.held,
            sold = l.sold + write.sold, stock = l.stock + (write.available + write.held + write.sold)
        WHERE (l.sale_id, l.lane) = (write.sale_id, numbers[n]);
        PERFORM seckill.require_written('lanes', FOUND);
    END LOOP;
    RETURN has_units;
END
$$;
COMMENT ON FUNCTION seckill.move_units
IS 'private: makes all of these moves, or gives way; true if a sale has seats or vouchers';

CREATE OR REPLACE FUNCTION seckill.require_written(name text, is_written boolean) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT is_written THEN
        RAISE feature_not_supported USING
            MESSAGE = format('a trigger or rule on table "%s" kept a row from being written', name);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_written
IS 'private: refuses to go on without a row that was to be written';

-- Each lane that counts has a unit, so no more lanes need be read than units are wanted.
CREATE OR REPLACE FUNCTION seckill.units_up_to(id bigint, enough bigint) RETURNS TABLE (units bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(sum(available), 0)::bigint
    FROM (SELECT available FROM seckill.lanes WHERE sale_id = id AND available > 0 LIMIT enough) lanes;
END;
COMMENT ON FUNCTION seckill.units_up_to
IS 'private: the available units of a sale or cap; exact if they are fewer than enough';

CREATE OR REPLACE FUNCTION seckill_sold_out(sale_id bigint) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
DECLARE
    scope CONSTANT seckill.sale_data := seckill.scope_of(sale_id);
    id CONSTANT bigint := sale_id;
BEGIN
    RETURN scope.supplied IS NOT NULL AND (SELECT units = 0 FROM seckill.units_up_to(scope.sale_id, 1))
        OR NOT EXISTS (SELECT FROM seckill.sale_data s, seckill.units_up_to(s.sale_id, 1)
                       WHERE id IN (s.sale_id, s.group_id) AND NOT s.is_group AND units > 0);
END
$$;
COMMENT ON FUNCTION seckill_sold_out IS 'whether no unit can be bought';

