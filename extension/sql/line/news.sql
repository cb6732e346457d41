-- The events not_drawn, passed and finished.
--
-- Most entries are passed by the clock, and none changes when its draw is lost. So the sweep tells
-- them in a pass over the line, in steps, and the line's row remembers for which sales it has.

DROP TYPE IF EXISTS seckill.news CASCADE;
CREATE TYPE seckill.news AS (sale_id bigint, buyer_id text, quantity int, reason text);
COMMENT ON TYPE seckill.news IS 'private: what an entrant is to be told about one entry';

-- An erasure waits for the lock on the line's row, and then finds these events.
CREATE OR REPLACE FUNCTION seckill.tell(kind text, line_id bigint, news seckill.news[]) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    IF cardinality(news) > 0 AND seckill.is_wanted(kind) THEN
        PERFORM seckill.emit(kind, n.sale_id, array_agg(n.buyer_id), array_agg(n.quantity), array_agg(
                    jsonb_build_object('place', (SELECT p.place FROM seckill.places p
                                                 WHERE p.line_id = line_id
                                                   AND p.buyer_id = n.buyer_id COLLATE "C"))
                    || jsonb_strip_nulls(jsonb_build_object('reason', n.reason))))
        FROM unnest(news) n GROUP BY n.sale_id ORDER BY n.sale_id;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.tell IS 'private: writes an event of that kind for each entry';

CREATE OR REPLACE FUNCTION seckill.sales_over(line_id bigint) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
DECLARE
    status seckill.line_status;
BEGIN
    SELECT * INTO status FROM seckill.line_status l WHERE l.line_id = line_id;
    RETURN ARRAY(SELECT m.sale_id FROM seckill.line_sales m
                 WHERE m.line_id = line_id
                   AND (status.is_over OR status.allocation <> 'room' AND seckill.clock() >= m.ends_at));
END
$$;
COMMENT ON FUNCTION seckill.sales_over IS 'private: the ids for which a line will serve nobody else';

CREATE OR REPLACE FUNCTION seckill.has_open_entries(line_id bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    is_in_use boolean;
BEGIN
    PERFORM FROM seckill.lines l WHERE l.line_id = has_open_entries.line_id FOR UPDATE SKIP LOCKED;
    is_in_use := NOT FOUND;
    -- Only a rollback lets go of a row, and entrants would wait for this one.
    RAISE SQLSTATE 'SK000';
EXCEPTION WHEN SQLSTATE 'SK000' THEN
    RETURN is_in_use;
END
$$;
COMMENT ON FUNCTION seckill.has_open_entries IS 'private: whether somebody is entering or leaving a line';

CREATE OR REPLACE FUNCTION seckill.has_audience(line seckill.lines) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN seckill.is_wanted(line.telling)
       AND (SELECT coalesce(sum(c.waiting), 0) > 0 FROM seckill.line_counts c
            WHERE c.line_id = line.line_id AND c.sale_id = ANY (line.telling_ids));
END
$$;
COMMENT ON FUNCTION seckill.has_audience IS 'private: whether a pass could have anything to tell anybody';

-- A member's first offers are made once it is on. Those for any member need one that is.
CREATE OR REPLACE FUNCTION seckill.begin_telling(terms seckill.line_terms, line seckill.lines,
                                                 over_ids bigint[], is_served boolean)
RETURNS seckill.lines
LANGUAGE plpgsql AS $$
DECLARE
    ids bigint[] := ARRAY(SELECT unnest(over_ids) EXCEPT SELECT unnest(line.passed_ids));
BEGIN
    -- An entry that was judged before the end must be committed before the pass begins.
    IF ids <> '{}' AND seckill.is_wanted('passed') AND seckill.has_open_entries(line.line_id) THEN
        line.stopped_by := coalesce(nullif(line.stopped_by, 'pace'), 'lock');
    ELSIF ids <> '{}' THEN
        line.telling := 'passed';
        line.passed_ids := over_ids;
    ELSIF is_served AND terms.allocation = 'draw' THEN
        ids := ARRAY(SELECT m.sale_id FROM seckill.line_sales m
                     WHERE m.line_id = line.line_id AND NOT m.is_group AND NOT m.paused
                       AND m.starts_at <= seckill.clock());
        ids := ARRAY(SELECT unnest(ids || over_ids) UNION SELECT line.line_id WHERE ids <> '{}'
                     EXCEPT SELECT unnest(line.announced_ids));
        line.telling := CASE WHEN ids <> '{}' THEN 'not_drawn' END;
        line.announced_ids := line.announced_ids || ids;
    END IF;
    line.telling_ids := CASE WHEN line.telling IS NOT NULL THEN ids END;
    RETURN line;
END
$$;
COMMENT ON FUNCTION seckill.begin_telling IS 'private: a line, with the pass that is due next if any';

-- A ticket has lost the draw once none of its wishes can get a first offer. A room sells out again
-- after each return, and tells each ticket once.
CREATE OR REPLACE FUNCTION seckill.news_for(terms seckill.line_terms, line seckill.lines,
    over_ids bigint[], max_rows int, OUT news seckill.news[], OUT rows_read int, OUT last_buyer text)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    reason CONSTANT text := CASE WHEN line.telling = 'not_drawn' THEN NULL
                                 WHEN terms.allocation = 'room' AND terms.standing <> 'ended' THEN 'sold_out'
                                 ELSE 'ended' END;
    ids CONSTANT bigint[] := line.telling_ids;
    announced_ids CONSTANT bigint[] := line.announced_ids;
BEGIN
    WITH entry AS MATERIALIZED (
        SELECT e FROM seckill.entry_data e
        WHERE e.line_id = terms.line_id AND e.buyer_id > coalesce(line.told_through, '')
        ORDER BY e.buyer_id LIMIT max_rows)
    SELECT ARRAY(
        SELECT (w.sale_id, (e).buyer_id, w.quantity, reason)::seckill.news
        FROM entry, LATERAL (
            SELECT * FROM seckill.waiting_wishes(e) w
            WHERE CASE WHEN reason IS NULL THEN w.sale_id <> ALL (over_ids)
                       ELSE w.sale_id = ANY (ids) AND w.sale_id = ANY (over_ids) END
            LIMIT CASE WHEN reason IS NULL OR terms.allocation = 'room' THEN 1 END) w
        WHERE CASE WHEN reason IS NULL
                   THEN (e).ticket = (e).listed_ticket
                        AND (SELECT bool_or(a.sale_id = ANY (ids))
                                    AND bool_and(a.sale_id = ANY (announced_ids))
                             FROM seckill.waiting_wishes(e) a)
                   ELSE terms.allocation <> 'room' OR (e).entered_at > coalesce(line.passed_at, '-infinity')
              END),
        count(*), max((e).buyer_id)
    INTO news, rows_read, last_buyer FROM entry;
END
$$;
COMMENT ON FUNCTION seckill.news_for IS 'private: what a line''s pass has to tell the next entrants';

CREATE OR REPLACE FUNCTION seckill.tell_entrants(terms seckill.line_terms, INOUT line seckill.lines,
    is_served boolean, max_rows int, OUT told int, OUT rows_read int)
LANGUAGE plpgsql AS $$
DECLARE
    over_ids CONSTANT bigint[] := seckill.sales_over(terms.line_id);
    step record;
BEGIN
    -- The entrants of a sale that has been reopened wait again.
    line.passed_ids := ARRAY(SELECT id FROM unnest(coalesce(line.passed_ids, over_ids)) AS id
                             WHERE id = ANY (over_ids));
    told := 0;
    rows_read := 0;
    WHILE rows_read < max_rows LOOP
        IF line.telling IS NULL THEN
            line := seckill.begin_telling(terms, line, over_ids, is_served);
            EXIT WHEN line.telling IS NULL;
        END IF;

        IF seckill.has_audience(line) THEN
            step := seckill.news_for(terms, line, over_ids, max_rows);
            PERFORM seckill.tell(line.telling, line.line_id, step.news);
            told := told + cardinality(step.news);
            rows_read := rows_read + step.rows_read;
            line.told_through := step.last_buyer;
            EXIT WHEN step.rows_read = max_rows;
        END IF;
        IF line.telling = 'passed' AND line.line_id = ANY (over_ids) THEN
            line.passed_at := clock_timestamp();
        END IF;
        line.telling := NULL;
        line.telling_ids := NULL;
        line.told_through := NULL;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.tell_entrants IS 'private: one step of telling who was passed or not drawn';

CREATE OR REPLACE FUNCTION seckill.tell_dropped(line seckill.lines, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.tell('passed', line.line_id, ARRAY(
        SELECT (w.sale_id, e.buyer_id, w.quantity, 'dropped')::seckill.news
        FROM seckill.entry_data e, seckill.waiting_wishes(e) w
        WHERE e.line_id = line.line_id AND w.sale_id = ANY (ids)
          AND (w.sale_id <> ALL (line.passed_ids)
               OR line.telling = 'passed' AND w.sale_id = ANY (line.telling_ids)
                  AND e.buyer_id > line.told_through)))
    WHERE seckill.is_wanted('passed');
END
$$;
COMMENT ON FUNCTION seckill.tell_dropped IS 'private: tells those who still wait for these sales';

-- A sale finishes at its end, or when its last hold goes after that, and each leaves a chore. The lock
-- on its row keeps out other sweeps and a reopening. Its lanes show an open purchase or payment.
CREATE OR REPLACE FUNCTION seckill.tend_end(id bigint) RETURNS int
LANGUAGE plpgsql AS $$
DECLARE
    closes_at timestamptz;
    taken record;
    stock record;
BEGIN
    SELECT least(s.ends_at, s.group_ends_at) INTO closes_at FROM seckill.sale_data s WHERE s.sale_id = id
    FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        PERFORM seckill.take_chores('end', id)
        WHERE NOT EXISTS (SELECT FROM seckill.sale_data s WHERE s.sale_id = id);
        RETURN NULL;
    END IF;

    taken := seckill.take_chores('end', id);
    IF closes_at > clock_timestamp() THEN
        PERFORM seckill.add_chore('end', id, closes_at);
        RETURN 0;
    ELSIF taken.due_at IS NULL OR NOT seckill.is_wanted('finished') THEN
        RETURN 0;
    END IF;

    SELECT count(*) = (SELECT count(*) FROM seckill.lanes WHERE sale_id = id) AS is_at_rest,
           sum(l.available) AS available, sum(l.held) AS held
    INTO stock FROM (SELECT * FROM seckill.lanes WHERE sale_id = id FOR SHARE SKIP LOCKED) l;
    IF NOT stock.is_at_rest THEN
        PERFORM seckill.add_chore('end', id, stuck_since => coalesce(taken.stuck_since, taken.due_at));
    ELSIF stock.held > 0 THEN
        -- In case the last goes in a transaction that does not know of the end.
        PERFORM seckill.add_chore('end', id, clock_timestamp() + greatest('1 minute', now() - closes_at));
    ELSE
        PERFORM seckill.take_chores('end', id),
                seckill.emit('finished', id, data => ARRAY[jsonb_build_object('unsold', stock.available)]);
        RETURN 1;
    END IF;
    RETURN 0;
END
$$;
COMMENT ON FUNCTION seckill.tend_end
IS 'private: writes the event finished if it is due; returns 1 if so, and NULL if it cannot have the sale';
