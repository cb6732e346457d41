-- Serving a line in order, with offers or by admitting to a room. Nothing here waits.
--
-- A draw fills the queue at once, before any ANALYZE. Only a plain index scan is sure to stop at its
-- head, so the other kinds are off.

CREATE OR REPLACE FUNCTION seckill.free_units(line_id bigint, standings text[],
                                              OUT sale_ids bigint[], OUT units bigint[],
                                              OUT cap bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
    SELECT sum(l.available) INTO cap FROM seckill.lanes l WHERE l.sale_id = line_id;
    SELECT array_agg(m.sale_id), array_agg(least(own.available, cap)) INTO sale_ids, units
    FROM seckill.line_sales m,
         LATERAL (SELECT sum(l.available) AS available FROM seckill.lanes l
                  WHERE l.sale_id = m.sale_id) own
    WHERE cap IS DISTINCT FROM 0 AND m.line_id = line_id AND NOT m.is_group AND own.available > 0
      AND (SELECT t.standing FROM seckill.line_terms t WHERE t.sale_id = m.sale_id) = ANY (standings);
END
$$;
COMMENT ON FUNCTION seckill.free_units
IS 'private: the sales of a line that stand so, their free units, and the cap''s';

-- Among wishes for the same number of the same sale, nobody overtakes. So this reads only the head
-- of each such run that fits, however many wait for something else.
CREATE OR REPLACE FUNCTION seckill.next_in_line(sale_ids bigint[], units bigint[], max_rows int)
RETURNS SETOF seckill.queue
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH RECURSIVE run (sale_id, units, quantity) AS (
        SELECT s.sale_id, s.units, 0 FROM unnest(sale_ids, units) AS s (sale_id, units)
        UNION ALL
        SELECT r.sale_id, r.units,
               (SELECT q.quantity FROM seckill.queue q
                WHERE q.sale_id = r.sale_id AND q.quantity > r.quantity AND q.quantity <= r.units
                ORDER BY q.quantity LIMIT 1)
        FROM run r WHERE r.quantity IS NOT NULL
    )
    SELECT head.*
    FROM run r, LATERAL (SELECT * FROM seckill.queue q
                         WHERE q.sale_id = r.sale_id AND q.quantity = r.quantity
                         ORDER BY q.turn LIMIT max_rows) head
    WHERE r.quantity > 0 ORDER BY head.turn LIMIT max_rows;
END;
COMMENT ON FUNCTION seckill.next_in_line IS 'private: the first wishes that fit these units';

CREATE OR REPLACE FUNCTION seckill.line_comes_first(sale_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    line record;
    free record;
BEGIN
    SELECT t.line_id, t.opens_at, t.line_ends_at, t.standing,
           EXISTS (SELECT FROM seckill.draw_data d WHERE d.line_id = t.line_id AND d.seed IS NULL)
           OR EXISTS (SELECT FROM seckill.entry_data e WHERE e.line_id = t.line_id AND e.is_amended)
               AS is_forming,
           EXISTS (SELECT FROM seckill.line_counts c WHERE c.line_id = t.line_id) AS has_entries
    INTO line FROM seckill.line_terms t WHERE t.sale_id = sale_id;
    IF NOT FOUND OR clock_timestamp() < line.opens_at OR clock_timestamp() >= line.line_ends_at THEN
        RETURN false;
    ELSIF line.is_forming OR NOT line.has_entries THEN
        RETURN line.is_forming;
    END IF;

    -- A late payment asks during a pause too, and for a member that has ended.
    free := seckill.free_units(line.line_id, ARRAY['ok', nullif(line.standing, 'ended')]);
    -- Those who wait for other members come first only if the cap might not serve everybody.
    RETURN (SELECT coalesce(bool_or(s.sale_id = sale_id)
                            OR sum(s.units) + (SELECT sum(l.available) FROM seckill.lanes l
                                               WHERE l.sale_id = sale_id) > free.cap, false)
            FROM unnest(free.sale_ids, free.units) AS s (sale_id, units)
            WHERE (SELECT q.quantity FROM seckill.queue q WHERE q.sale_id = s.sale_id
                   ORDER BY q.quantity LIMIT 1) <= s.units);
END
$$;
COMMENT ON FUNCTION seckill.line_comes_first
IS 'private: whether somebody who waits could be offered units that this sale draws on';

CREATE OR REPLACE FUNCTION seckill.servable(terms seckill.line_terms, OUT sale_ids bigint[],
                                            OUT units bigint[], OUT cap bigint)
LANGUAGE plpgsql AS $$
BEGIN
    IF terms.standing <> 'ok' OR terms.allocation IN ('draw', 'room') AND NOT EXISTS (
        SELECT FROM seckill.draw_data d WHERE d.line_id = terms.line_id AND d.seed IS NOT NULL) THEN
        RETURN;
    END IF;
    SELECT * INTO sale_ids, units, cap FROM seckill.free_units(terms.line_id, '{ok}');

    -- A room admits for whatever is left. With nothing, the admitted would race for lapsed holds.
    IF terms.allocation = 'room' AND sale_ids IS NOT NULL THEN
        SELECT array_agg(m.sale_id), array_agg(1), NULL INTO sale_ids, units, cap
        FROM seckill.line_sales m WHERE m.line_id = terms.line_id;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.servable IS 'private: the units that a line''s wishes must fit now';

CREATE OR REPLACE FUNCTION seckill.try_locking_entry(line_id bigint, buyer_id text) RETURNS boolean
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    PERFORM FROM seckill.entry_data e
    WHERE e.line_id = line_id AND e.buyer_id = buyer_id COLLATE "C" FOR UPDATE SKIP LOCKED;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION seckill.try_locking_entry IS 'private: false if an open transaction has the row';

CREATE OR REPLACE FUNCTION seckill.make_offer(entry seckill.entry_data, sale_ids bigint[],
                                              units bigint[], cap bigint)
RETURNS seckill.entry_data
LANGUAGE plpgsql AS $$
DECLARE
    wish int;
    offer record;
BEGIN
    FOREACH wish IN ARRAY array_positions(entry.states, 'waiting') LOOP
        CONTINUE WHEN entry.quantities[wish]
                      > least(coalesce(units[array_position(sale_ids, entry.sale_ids[wish])], 0), cap);
        SELECT * INTO offer FROM seckill.offer(ARRAY[entry.sale_ids[wish]], ARRAY[entry.buyer_id],
                                               ARRAY[entry.quantities[wish]]);
        IF offer.result = 'ok' THEN
            entry.states := array_replace(entry.states, 'waiting', 'passed');
            entry.states[wish] := 'offered';
            entry.order_id := offer.order_id;
            EXIT;
        ELSIF offer.result = 'limit_reached' THEN
            entry.states[wish] := 'passed';
        ELSE
            RETURN NULL;
        END IF;
    END LOOP;
    RETURN entry;
END
$$;
COMMENT ON FUNCTION seckill.make_offer
IS 'private: a ticket after the offer of its first wish that fits; NULL if it must be tried again';

-- Each is due one beat after the one before, by the clock, however seldom the sweep comes. But time
-- in which nobody could be served is not made up for, nor more than a minute of any other.
CREATE OR REPLACE FUNCTION seckill.earliest_beat(terms seckill.line_terms, line seckill.lines)
RETURNS timestamptz
LANGUAGE sql
RETURN greatest(
    (terms).opens_at,
    (SELECT d.drawn_at FROM seckill.draw_data d
     WHERE d.line_id = (line).line_id AND d.beacon IS NOT NULL),
    clock_timestamp() - CASE WHEN (line).stopped_by IS NULL THEN interval '1 second'
                             ELSE interval '1 minute' END);
COMMENT ON FUNCTION seckill.earliest_beat IS 'private: how far back a sweep may catch up with the pace';

-- Every decision of a round rests on the units that were free at its start, so that one which comes
-- back meanwhile cannot go to whoever happens to be next. It stops at whatever is in use.
CREATE OR REPLACE FUNCTION seckill.serve_line(terms seckill.line_terms, line seckill.lines,
                                              max_steps int)
RETURNS int
LANGUAGE plpgsql AS $$
DECLARE
    earliest CONSTANT timestamptz := seckill.earliest_beat(terms, line);
    sale_ids bigint[];
    units bigint[];
    cap bigint;
    head seckill.queue;
    before seckill.entry_data;
    entry seckill.entry_data;
    due_at timestamptz;
    last_turn bigint;
    wish int;
    steps int := 0;
BEGIN
    line.stopped_by := NULL;
    <<rounds>>
    LOOP
        SELECT * INTO sale_ids, units, cap FROM seckill.servable(terms);
        FOR head IN SELECT * FROM seckill.next_in_line(sale_ids, units, 100) LOOP
            CONTINUE WHEN head.quantity > least(units[array_position(sale_ids, head.sale_id)], cap);
            IF steps >= max_steps THEN
                line.stopped_by := 'bound';
                EXIT rounds;
            END IF;
            EXIT rounds WHEN NOT seckill.try_locking_entry(line.line_id, head.buyer_id);
            before := seckill.lock_entry(line.line_id, head.buyer_id);

            -- Served for another wish in this round, or changed while the draw was queueing it.
            IF before.turn <> head.turn
               OR (head.sale_id, head.quantity) NOT IN (SELECT * FROM seckill.waiting_wishes(before))
            THEN
                DELETE FROM seckill.queue q
                WHERE (q.sale_id, q.quantity, q.turn) = (head.sale_id, head.quantity, head.turn);
                CONTINUE;
            END IF;

            due_at := greatest(line.served_at + interval '1 minute' / terms.pace, earliest,
                               before.entered_at);
            IF terms.pace IS NOT NULL AND due_at > clock_timestamp() THEN
                line.stopped_by := 'pace';
                EXIT rounds;
            END IF;

            IF terms.allocation = 'room' THEN
                entry := before;
                entry.states := array_replace(entry.states, 'waiting', 'admitted');
            ELSE
                entry := seckill.make_offer(before, sale_ids, units, cap);
                EXIT rounds WHEN entry.line_id IS NULL;
            END IF;
            PERFORM seckill.rewrite_entry(before, entry);
            steps := steps + 1;

            IF entry.states && '{offered,admitted}' THEN
                line.served_at := due_at;
                last_turn := greatest(last_turn, entry.turn);
            END IF;
            wish := array_position(entry.states, 'offered');
            IF wish IS NOT NULL THEN
                cap := cap - entry.quantities[wish];
                units[array_position(sale_ids, entry.sale_ids[wish])] :=
                    units[array_position(sale_ids, entry.sale_ids[wish])] - entry.quantities[wish];
            END IF;
        END LOOP;
        EXIT WHEN NOT FOUND;
    END LOOP;

    UPDATE seckill.lines l
    SET served_at = line.served_at, stopped_by = line.stopped_by,
        serving = greatest(l.serving, last_turn + coalesce(
            (SELECT d.entries FROM seckill.draw_data d WHERE d.line_id = l.line_id), 0))
    WHERE l.line_id = line.line_id AND (steps > 0 OR l.stopped_by IS DISTINCT FROM line.stopped_by);
    RETURN steps;
END
$$;
COMMENT ON FUNCTION seckill.serve_line IS 'private: serves or passes those whose turn has come';

CREATE OR REPLACE FUNCTION seckill.queue_amended(line_id bigint, max_entries int) RETURNS boolean
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    entry seckill.entry_data;
BEGIN
    FOR entry IN
        SELECT * FROM seckill.entry_data e
        WHERE e.line_id = line_id AND e.is_amended
          AND EXISTS (SELECT FROM seckill.draw_data d WHERE d.line_id = line_id AND d.seed IS NOT NULL)
        LIMIT max_entries FOR UPDATE SKIP LOCKED
    LOOP
        entry := seckill.lock_entry(line_id, entry.buyer_id);
        PERFORM seckill.rewrite_entry(entry, entry);
    END LOOP;
    RETURN NOT EXISTS (SELECT FROM seckill.entry_data e WHERE e.line_id = line_id AND e.is_amended);
END
$$;
COMMENT ON FUNCTION seckill.queue_amended
IS 'private: queues wishes that changed while their turn was unknown; false if some are left';

CREATE OR REPLACE FUNCTION seckill.fold_counts(line_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    WITH folded AS (
        DELETE FROM seckill.line_counts c
        WHERE c.line_id = line_id AND c.sale_id = ANY (ARRAY(
            SELECT p.sale_id FROM seckill.line_counts p WHERE p.line_id = line_id
            GROUP BY p.sale_id HAVING count(*) > 1))
        RETURNING c.sale_id, c.waiting)
    INSERT INTO seckill.line_counts
    SELECT line_id, f.sale_id, sum(f.waiting) FROM folded f GROUP BY f.sale_id;

    DELETE FROM seckill.arrivals a
    WHERE a.line_id = line_id
      AND a.last_turn < (SELECT max(m.last_turn) FROM seckill.arrivals m WHERE m.line_id = line_id);
END
$$;
COMMENT ON FUNCTION seckill.fold_counts IS 'private: sums up the rows that entering has left';

-- A subscriber hears of draws and offers from its publisher. Making its own would stop replication.
CREATE OR REPLACE FUNCTION seckill.is_subscriber() RETURNS boolean
LANGUAGE sql STABLE
RETURN EXISTS (SELECT FROM pg_catalog.pg_subscription_rel WHERE srrelid = 'seckill.lines'::regclass);
COMMENT ON FUNCTION seckill.is_subscriber IS 'private: whether logical replication fills the lines';

CREATE OR REPLACE VIEW seckill.current_lines AS
SELECT l.line_id, l.stopped_by, s.starts_at
FROM seckill.sale_data s,
     LATERAL (SELECT * FROM seckill.lines WHERE line_id = s.sale_id OFFSET 0) l
WHERE s.ends_at > seckill.clock() AND s.allocation <> 'first_come'
  AND NOT (SELECT seckill.is_subscriber());
COMMENT ON VIEW seckill.current_lines IS 'private: the lines that have not ended, and are ours to serve';

CREATE OR REPLACE FUNCTION seckill.serve_lines() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    max_steps CONSTANT int := 1000;
    seen record;
    terms seckill.line_terms;
    line seckill.lines;
    steps bigint := 0;
BEGIN
    FOR seen IN
        SELECT l.line_id,
               l.stopped_by IS NOT NULL AND l.starts_at <= clock_timestamp() OR c.parts > c.sales
               OR EXISTS (SELECT FROM seckill.entry_data e WHERE e.line_id = l.line_id AND e.is_amended)
                   AS has_chores
        FROM seckill.current_lines l,
             LATERAL (SELECT count(*) AS parts, count(DISTINCT sale_id) AS sales
                      FROM seckill.line_counts WHERE line_id = l.line_id) c
        WHERE c.parts > 0
    LOOP
        -- A line with nothing to do is not locked, so that an idle sweep writes nothing.
        terms := seckill.terms_of(seen.line_id);
        CONTINUE WHEN NOT seen.has_chores AND NOT EXISTS (
            SELECT FROM seckill.servable(terms) s, seckill.next_in_line(s.sale_ids, s.units, 1));

        SELECT * INTO line FROM seckill.lines WHERE line_id = seen.line_id
        FOR NO KEY UPDATE SKIP LOCKED;
        CONTINUE WHEN NOT FOUND;
        IF seckill.queue_amended(line.line_id, max_steps) AND terms.standing <> 'not_started' THEN
            -- The lines share the bound, so that a few long ones do not keep the rest waiting.
            steps := steps + seckill.serve_line(terms, line, greatest(max_steps - steps, 20)::int);
        END IF;
        PERFORM seckill.fold_counts(line.line_id);
    END LOOP;
    RETURN steps;
END
$$;
COMMENT ON FUNCTION seckill.serve_lines IS 'private: a bounded amount of serving in every line';

-- Units can come back unannounced, as by COMMIT PREPARED, so a line that is on is polled.
CREATE OR REPLACE FUNCTION seckill.next_line_work(OUT serve_at timestamptz, OUT draw_at timestamptz)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off AS $$
BEGIN
    SELECT coalesce(min(greatest(l.starts_at, clock_timestamp() + CASE
               WHEN l.stopped_by = 'bound' THEN interval '0'
               WHEN (SELECT sum(c.waiting) FROM seckill.line_counts c WHERE c.line_id = l.line_id) > 0
                   THEN '0.25 seconds'
               ELSE '1 second' END)), 'infinity')
    INTO serve_at FROM seckill.current_lines l;
    SELECT coalesce(min(d.due_at), 'infinity') INTO draw_at
    FROM seckill.draw_data d WHERE d.entries IS NULL AND NOT seckill.is_subscriber();
END
$$;
COMMENT ON FUNCTION seckill.next_line_work IS 'private: when lines and draws next need the sweep';
