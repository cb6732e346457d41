-- Which units an ordinary purchase gets.
--
-- A block is some free seats side by side. The best has the lowest score, which is the sum of its
-- ranks; then the fewest strays, which are the single seats that it leaves; then the first place.

CREATE OR REPLACE FUNCTION seckill.largest_hint() RETURNS int
LANGUAGE sql IMMUTABLE RETURN 10;
COMMENT ON FUNCTION seckill.largest_hint IS 'private: the largest party that has hints of its own';

-- The new hints are as good as the row could ever be, so they hold whatever else is being freed.
CREATE OR REPLACE FUNCTION seckill.renew_hints(row_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM seckill.block_hints WHERE ctid = ANY (ARRAY(
        SELECT h.ctid FROM seckill.block_hints h WHERE h.row_id = ANY (row_ids) FOR UPDATE SKIP LOCKED));
    INSERT INTO seckill.block_hints (pool_id, row_id, place, score, size, strays)
    SELECT r.pool_id, id, seckill.row_start(id), size * r.rank, size, 0
    FROM unnest(row_ids) AS id,
         LATERAL (SELECT min(u.pool_id) AS pool_id, min(u.rank)::bigint AS rank, count(u.position) AS seats
                  FROM seckill.unit_data u
                  WHERE u.place >= seckill.row_start(id) AND u.place < seckill.row_start(id + 1)) r,
         generate_series(2, least(r.seats, seckill.largest_hint())) AS size;
END
$$;
COMMENT ON FUNCTION seckill.renew_hints IS 'private: has searches look at these rows again';

-- An xid lacks the epoch that pg_xact_status() needs. One that is newer than the snapshot is running.
CREATE OR REPLACE FUNCTION seckill.is_running(id xid) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    horizon CONSTANT bigint := pg_snapshot_xmax(pg_current_snapshot())::text;
    whole CONSTANT bigint := horizon + ((id::text::bigint - horizon + 2147483648) & 4294967295) - 2147483648;
BEGIN
    IF whole >= horizon OR whole < 3 THEN
        RETURN whole >= horizon;
    END IF;
    RETURN pg_xact_status(whole::text::xid8) IS NOT DISTINCT FROM 'in progress';
END
$$;
COMMENT ON FUNCTION seckill.is_running IS 'private: whether a recent transaction is still open';

-- Seats that an open transaction seems to be taking are left out, which spares a crowd from trying
-- for the same ones. That is only a guess, and so is_sure is then false.
CREATE OR REPLACE FUNCTION seckill.best_in_row(row_id bigint, size int, passed bigint[],
    OUT score bigint, OUT strays int, OUT place bigint, OUT longest int, OUT is_sure boolean)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    places bigint[];
    ranks int[];
    run int;
    total bigint := 0;
    singles int;
BEGIN
    SELECT array_agg(s.place) FILTER (WHERE NOT s.is_in_use), array_agg(s.rank) FILTER (WHERE NOT s.is_in_use),
           bool_or(s.is_in_use) IS NOT TRUE
    INTO places, ranks, is_sure
    FROM (SELECT u.place, u.rank,
                 u.place = ANY (passed)
                 OR u.xmax <> 0 AND seckill.is_running(u.xmax) AND NOT seckill.is_running(u.xmin) AS is_in_use
          FROM seckill.unit_data u
          WHERE u.place >= seckill.row_start(row_id) AND u.place < seckill.row_start(row_id + 1)
            AND seckill.is_free(u.order_id)
          ORDER BY u.place) s;

    FOR i IN 1 .. coalesce(cardinality(places), 0) LOOP
        run := CASE WHEN places[i - 1] = places[i] - 1 THEN run + 1 ELSE 1 END;
        longest := greatest(longest, run);
        total := total + ranks[i] - coalesce(ranks[i - size], 0);
        CONTINUE WHEN run < size OR total > score OR (total = score AND strays = 0);
        singles := (run = size + 1)::int
                   + (places[i + 1] = places[i] + 1 AND places[i + 2] IS DISTINCT FROM places[i] + 2
                      AND i < cardinality(places))::int;
        CONTINUE WHEN total = score AND singles >= strays;
        score := total;
        strays := singles;
        place := places[i] - size + 1;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.best_in_row IS 'private: a row''s best block of a size, if any, and its longest';

CREATE OR REPLACE FUNCTION seckill.correct_hint(version tid, score bigint, strays int, place bigint)
RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    PERFORM FROM seckill.block_hints h WHERE h.ctid = version FOR UPDATE SKIP LOCKED;
    IF FOUND AND place IS NULL THEN
        DELETE FROM seckill.block_hints h WHERE h.ctid = version;
    ELSIF FOUND THEN
        UPDATE seckill.block_hints h SET score = score, strays = strays, place = place WHERE h.ctid = version;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.correct_hint IS 'private: writes down what a row really has, unless the hint is in use';

-- Rows are read in the order of their hints, until no hint promises better than what has been found.
CREATE OR REPLACE FUNCTION seckill.best_block(pool bigint, seats int, passed bigint[],
                                              OUT first bigint, OUT longest int)
LANGUAGE plpgsql AS $$
DECLARE
    hinted CONSTANT int := least(seats, seckill.largest_hint());
    hint record;
    block record;
    best_score bigint;
    best_strays int;
BEGIN
    FOR hint IN SELECT h.ctid, h.row_id, h.score, h.strays, h.place FROM seckill.block_hints h
                WHERE h.pool_id = pool AND h.size = hinted ORDER BY h.score, h.strays, h.place
    LOOP
        EXIT WHEN (best_score * hinted, best_strays, first) <= (hint.score * seats, hint.strays, hint.place);
        block := seckill.best_in_row(hint.row_id, hinted, passed);
        IF block.is_sure AND (block.score, block.strays, block.place)
                             IS DISTINCT FROM (hint.score, hint.strays, hint.place) THEN
            PERFORM seckill.correct_hint(hint.ctid, block.score, block.strays, block.place);
        END IF;

        longest := greatest(longest, block.longest);
        IF seats > hinted THEN
            block := seckill.best_in_row(hint.row_id, seats, passed);
        END IF;
        IF first IS NULL OR (block.score, block.strays, block.place) < (best_score, best_strays, first) THEN
            best_score := block.score;
            best_strays := block.strays;
            first := block.place;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.best_block
IS 'private: where the best block of that many seats starts, or else the longest that was seen';

CREATE OR REPLACE FUNCTION seckill.try_locking_best(pool bigint, wanted int, after_rank int, after_place bigint)
RETURNS bigint[]
LANGUAGE plpgsql AS $$
BEGIN
    RETURN ARRAY(SELECT u.place FROM seckill.unit_data u
                 WHERE u.pool_id = pool AND u.order_id IS NULL
                   AND (u.rank, u.place) > (after_rank, after_place)
                 ORDER BY u.rank, u.place LIMIT wanted FOR NO KEY UPDATE SKIP LOCKED);
END
$$;
COMMENT ON FUNCTION seckill.try_locking_best IS 'private: locks up to so many of the best units after that one';

-- The lanes have promised that there are enough, so any that are missing are in use.
CREATE OR REPLACE FUNCTION seckill.lock_best(pool bigint, wanted int) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    places CONSTANT bigint[] := seckill.try_locking_best(pool, wanted, -seckill.unranked(), 0);
BEGIN
    IF cardinality(places) = wanted THEN
        RETURN places;
    END IF;

    PERFORM seckill.give_way_to_unit(pool, u.ctid) FROM seckill.unit_data u
    WHERE u.pool_id = pool AND u.order_id IS NULL AND u.place <> ALL (places) LIMIT 1;
    IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RAISE serialization_failure USING MESSAGE = 'could not serialize access due to concurrent update';
    END IF;
    RAISE data_corrupted USING MESSAGE = format('sale %s has more stock than free units', pool),
        HINT = 'If the database is being restored, wait until that has finished.';
END
$$;
COMMENT ON FUNCTION seckill.lock_best IS 'private: locks so many of the best free units, or gives way';

-- Any voucher will do. So a session goes on from its last, and not over the dead index entries of all
-- that have been sold since the last vacuum.
CREATE OR REPLACE FUNCTION seckill.hand_out_vouchers(pool bigint, sale_ids bigint[], order_ids bigint[])
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    wanted CONSTANT int := cardinality(order_ids);
    places bigint[] := seckill.try_locking_best(
        pool, wanted, seckill.unranked(),
        coalesce(nullif(current_setting('seckill_units.last_voucher', true), ''), '0')::bigint);
BEGIN
    IF cardinality(places) < wanted THEN
        places := seckill.lock_best(pool, wanted);
    END IF;
    PERFORM set_config('seckill_units.last_voucher', places[wanted]::text, false);
    RETURN seckill.give_units(places, sale_ids, order_ids);
END
$$;
COMMENT ON FUNCTION seckill.hand_out_vouchers IS 'private: gives a voucher for each element, and returns them';

CREATE OR REPLACE FUNCTION seckill.leaves_a_stray(seat bigint, gone bigint[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    near CONSTANT int[] := ARRAY(SELECT (u.place - seat)::int FROM seckill.unit_data u
                                 WHERE u.place BETWEEN seat - 2 AND seat + 2
                                   AND seckill.is_free(u.order_id) AND u.place <> ALL (gone));
BEGIN
    RETURN -1 = ANY (near) AND -2 <> ALL (near) OR 1 = ANY (near) AND 2 <> ALL (near);
END
$$;
COMMENT ON FUNCTION seckill.leaves_a_stray IS 'private: whether taking a seat, after those, leaves a single one';

-- What one of them leaves, the next takes. So only the last looks further, among a hundred equal seats.
CREATE OR REPLACE FUNCTION seckill.seat_singles(pool bigint, sale_ids bigint[], order_ids bigint[])
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    last CONSTANT int := cardinality(order_ids);
    places bigint[] := seckill.lock_best(pool, last);
    its_rank int;
    other record;
BEGIN
    IF seckill.leaves_a_stray(places[last], places) THEN
        SELECT u.rank INTO its_rank FROM seckill.unit_data u WHERE u.place = places[last];
        FOR other IN SELECT u.place, u.rank FROM seckill.unit_data u
                     WHERE u.pool_id = pool AND u.order_id IS NULL
                       AND (u.rank, u.place) > (its_rank, places[last])
                     ORDER BY u.rank, u.place LIMIT 100
        LOOP
            EXIT WHEN other.rank > its_rank;
            CONTINUE WHEN seckill.leaves_a_stray(other.place, places[:last - 1]);
            CONTINUE WHEN seckill.try_locking_units(ARRAY[other.place], true) <> '{}';
            places[last] := other.place;
            EXIT;
        END LOOP;
    END IF;
    RETURN seckill.give_seats(places, sale_ids, order_ids);
END
$$;
COMMENT ON FUNCTION seckill.seat_singles
IS 'private: gives the best seat that is left for each element, and returns their labels';

-- Taking the largest block first makes the fewest blocks.
CREATE OR REPLACE FUNCTION seckill.seat_party(pool bigint, sale_ids bigint[], order_ids bigint[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    size int := cardinality(order_ids);
    passed bigint[] := '{}';
    missed bigint[];
    places bigint[];
    block record;
BEGIN
    WHILE size > 1 LOOP
        block := seckill.best_block(pool, size, passed);
        IF block.first IS NULL THEN
            size := least(size - 1, greatest(block.longest, seckill.largest_hint()));
            CONTINUE;
        END IF;

        places := ARRAY(SELECT generate_series(block.first, block.first + size - 1));
        missed := seckill.try_locking_units(places, true);
        passed := passed || missed;
        CONTINUE WHEN missed <> '{}';

        PERFORM seckill.give_seats(places, sale_ids, order_ids);
        sale_ids := sale_ids[size + 1:];
        order_ids := order_ids[size + 1:];
        size := least(size, cardinality(order_ids));
    END LOOP;
    IF size = 1 THEN
        PERFORM seckill.seat_singles(pool, sale_ids, order_ids);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.seat_party IS 'private: gives a seat for each element, in as few blocks as it can';
