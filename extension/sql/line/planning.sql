-- Who is served next, and with what. A plan is made from one snapshot and changes nothing, so a unit
-- that comes back meanwhile cannot go to whoever happens to be next.
--
-- A run is the wishes for the same number of the same sale. Within one nobody overtakes, so the plan
-- merges the runs that fit, and reads no wish for what cannot be had.

DROP TYPE IF EXISTS seckill.decision CASCADE;
CREATE TYPE seckill.decision AS (
    head seckill.queue, entry seckill.entry_data, states text[], wish int, sale_id bigint,
    beat timestamptz);
COMMENT ON TYPE seckill.decision
IS 'private: a ticket''s next states, and the wish and sale to offer; no states if the head is stale';

CREATE OR REPLACE FUNCTION seckill.heads_of_runs(sale_ids bigint[], units bigint[])
RETURNS SETOF seckill.queue
LANGUAGE sql STABLE
BEGIN ATOMIC
    WITH RECURSIVE run (units, head) AS (
        SELECT s.units, ROW(s.sale_id, NULL, 0, NULL)::seckill.queue
        FROM unnest(sale_ids, units) AS s (sale_id, units)
        UNION ALL
        SELECT r.units, next.q
        FROM run r, LATERAL (SELECT q FROM seckill.queue q
                             WHERE q.sale_id = (r.head).sale_id AND q.quantity > (r.head).quantity
                               AND q.quantity <= r.units
                             ORDER BY q.quantity, q.turn LIMIT 1) next
    )
    SELECT (head).* FROM run WHERE (head).quantity > 0;
END;
COMMENT ON FUNCTION seckill.heads_of_runs IS 'private: the first wish of each run that fits these units';

-- A wish for a group is one for any member whose own limit allows that many.
CREATE OR REPLACE FUNCTION seckill.next_fit(sale_id bigint, quantity int, after int, is_any boolean,
    sale_ids bigint[], units bigint[], limits int[], cap bigint)
RETURNS int
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    named int;
BEGIN
    IF quantity > cap THEN
        RETURN NULL;
    ELSIF NOT is_any THEN
        named := array_position(sale_ids, sale_id);
        RETURN CASE WHEN named > after AND quantity <= units[named] THEN named END;
    END IF;
    FOR member IN after + 1 .. cardinality(sale_ids) LOOP
        IF quantity <= least(units[member], limits[member]) THEN
            RETURN member;
        END IF;
    END LOOP;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.next_fit IS 'private: the position of the next sale that has units for a wish';

-- The first wish that can be had now is chosen, or else the first that only a pause stands against.
CREATE OR REPLACE FUNCTION seckill.choose_wish(terms seckill.line_terms, entry seckill.entry_data,
    sale_ids bigint[], units bigint[], limits int[], are_paused boolean[], cap bigint,
    OUT states text[], OUT wish int, OUT member int)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    owned_ids bigint[];
    owned_units bigint[];
    owned_in_line numeric;
    tried int;
    fit int;
    quantity int;
    is_barred boolean;
BEGIN
    SELECT array_agg(o.sale_id), array_agg(o.units), coalesce(sum(o.units), 0)
    INTO owned_ids, owned_units, owned_in_line
    FROM (SELECT o.sale_id, sum(o.quantity - o.returned) AS units FROM seckill.order_data o
          WHERE o.buyer_id = entry.buyer_id AND o.state IN ('held', 'confirmed') GROUP BY o.sale_id) o
    WHERE (SELECT coalesce(s.group_id, s.sale_id) FROM seckill.sale_data s
           WHERE s.sale_id = o.sale_id) = terms.line_id;

    states := entry.states;
    FOREACH tried IN ARRAY array_positions(entry.states, 'waiting') LOOP
        quantity := entry.quantities[tried];
        is_barred := false;
        fit := 0;
        LOOP
            fit := seckill.next_fit(entry.sale_ids[tried], quantity, fit,
                                    terms.is_group AND entry.sale_ids[tried] = terms.line_id,
                                    sale_ids, units, limits, cap);
            EXIT WHEN fit IS NULL;
            IF owned_in_line + quantity > terms.per_buyer_in_line
               OR coalesce(owned_units[array_position(owned_ids, sale_ids[fit])], 0) + quantity > limits[fit]
            THEN
                is_barred := is_barred OR NOT are_paused[fit];
            ELSIF wish IS NULL OR NOT are_paused[fit] THEN
                wish := tried;
                member := fit;
                IF NOT are_paused[fit] THEN
                    RETURN;
                END IF;
            END IF;
        END LOOP;
        IF is_barred AND wish IS DISTINCT FROM tried THEN
            states[tried] := 'passed';
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.choose_wish
IS 'private: the wish and the sale whose units a ticket gets, and its states without what a limit bars';

-- A paused member matters only if those who wait for it need a part of the cap. A room admits for
-- whatever is left: with nothing, the admitted would race for lapsed holds.
CREATE OR REPLACE FUNCTION seckill.servable(terms seckill.line_terms, OUT sale_ids bigint[],
    OUT units bigint[], OUT limits int[], OUT are_paused boolean[], OUT cap bigint,
    OUT heads seckill.queue[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    member int;
BEGIN
    SELECT * INTO sale_ids, units, limits, are_paused, cap FROM seckill.free_units(terms.line_id);
    IF (false = ANY (are_paused)) IS NOT TRUE THEN
        RETURN;
    ELSIF terms.allocation = 'room' THEN
        SELECT array_agg(m.sale_id), array_agg(1), NULL INTO sale_ids, units, cap
        FROM seckill.line_sales m WHERE m.line_id = terms.line_id;
    ELSIF (cap < (SELECT sum(u) FROM unnest(units) AS u)) IS NOT TRUE THEN
        FOREACH member IN ARRAY array_positions(are_paused, true) LOOP
            units[member] := 0;
        END LOOP;
    END IF;

    heads := ARRAY(
        SELECT h FROM seckill.heads_of_runs(
            sale_ids || CASE WHEN terms.line_id <> ALL (sale_ids) THEN terms.line_id END,
            units || (SELECT max(u) FROM unnest(units) AS u)) h
        ORDER BY h.turn);
END
$$;
COMMENT ON FUNCTION seckill.servable
IS 'private: the units that a line''s wishes must fit now, and the heads of those runs in order';

-- Each is due one beat after the one before, by the clock, however seldom the sweep comes. But time
-- in which nobody could be served is not made up for, nor more than a minute of any other.
CREATE OR REPLACE FUNCTION seckill.earliest_beat(terms seckill.line_terms, line seckill.lines)
RETURNS timestamptz
LANGUAGE sql STABLE
RETURN greatest(
    (terms).opens_at,
    (SELECT d.drawn_at FROM seckill.draw_data d
     WHERE d.line_id = (line).line_id AND d.beacon IS NOT NULL),
    seckill.clock() - CASE WHEN (line).stopped_by IS NULL THEN interval '1 second'
                           ELSE interval '1 minute' END);
COMMENT ON FUNCTION seckill.earliest_beat IS 'private: how far back a sweep may catch up with the pace';

-- "turns" has the turn at the head of each run in ascending order, and "runs" its position in "heads".
CREATE OR REPLACE FUNCTION seckill.plan_serving(terms seckill.line_terms, line seckill.lines,
    max_tickets int, OUT decisions seckill.decision[], OUT stopped_by text, OUT next_beat timestamptz,
    OUT tickets_read int)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    -- Past so many who wait for a paused member, those behind them wait for it too.
    max_read CONSTANT int := 10000;
    earliest CONSTANT timestamptz := seckill.earliest_beat(terms, line);
    sale_ids bigint[];
    units bigint[];
    limits int[];
    are_paused boolean[];
    cap bigint;
    heads seckill.queue[];
    turns bigint[];
    runs int[];
    run int;
    head seckill.queue;
    next seckill.queue;
    entry seckill.entry_data;
    decision seckill.decision;
    choice record;
    decided_turn bigint;
    position int;
BEGIN
    SELECT * INTO sale_ids, units, limits, are_paused, cap, heads FROM seckill.servable(terms);
    SELECT array_agg(h.turn), array_agg(h.ordinality) INTO turns, runs FROM unnest(heads) WITH ORDINALITY h;
    decisions := '{}';
    tickets_read := 0;

    WHILE turns <> '{}' AND tickets_read < max_read LOOP
        run := runs[1];
        head := heads[run];
        turns := turns[2:];
        runs := runs[2:];
        CONTINUE WHEN seckill.next_fit(head.sale_id, head.quantity, 0,
                                       terms.is_group AND head.sale_id = terms.line_id,
                                       sale_ids, units, CASE WHEN terms.allocation <> 'room' THEN limits END,
                                       cap) IS NULL;
        IF cardinality(decisions) >= max_tickets THEN
            stopped_by := 'bound';
            RETURN;
        END IF;

        SELECT * INTO next FROM seckill.queue q
        WHERE q.sale_id = head.sale_id AND q.quantity = head.quantity AND q.turn > head.turn
        ORDER BY q.turn LIMIT 1;
        IF FOUND THEN
            heads[run] := next;
            position := width_bucket(next.turn, turns);
            turns := turns[:position] || next.turn || turns[position + 1:];
            runs := runs[:position] || run || runs[position + 1:];
        END IF;
        CONTINUE WHEN head.turn = decided_turn;

        -- The draw may have queued a wish that was changed meanwhile.
        SELECT * INTO entry FROM seckill.entry_data e
        WHERE e.line_id = terms.line_id AND e.buyer_id = head.buyer_id;
        entry.turn := coalesce(entry.turn, head.turn);
        tickets_read := tickets_read + 1;
        decision := ROW(head, entry, NULL, NULL, NULL, NULL);
        IF entry.turn <> head.turn OR NOT seckill.waits_for(entry, head.sale_id, head.quantity) THEN
            decisions := decisions || decision;
            CONTINUE;
        END IF;

        decided_turn := head.turn;
        IF terms.allocation = 'room' THEN
            decision.states := array_replace(entry.states, 'waiting', 'admitted');
        ELSE
            choice := seckill.choose_wish(terms, entry, sale_ids, units, limits, are_paused, cap);
            decision.states := choice.states;
            IF choice.member IS NOT NULL THEN
                units[choice.member] := units[choice.member] - entry.quantities[choice.wish];
                cap := cap - entry.quantities[choice.wish];
            END IF;
            IF NOT are_paused[choice.member] THEN
                decision.wish := choice.wish;
                decision.sale_id := sale_ids[choice.member];
            END IF;
        END IF;
        CONTINUE WHEN decision.wish IS NULL AND decision.states = entry.states;

        next_beat := greatest(line.served_at + interval '1 minute' / terms.pace, earliest, entry.entered_at);
        IF terms.pace IS NOT NULL AND next_beat > clock_timestamp() THEN
            stopped_by := 'pace';
            RETURN;
        ELSIF terms.allocation = 'room' OR decision.wish IS NOT NULL THEN
            decision.beat := next_beat;
            line.served_at := next_beat;
        END IF;
        decisions := decisions || decision;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.plan_serving
IS 'private: what becomes of the next tickets whose turn has come, and why no more follow';
