-- One step of the sweep in one line: a part of its draw, of its serving and of its news.
--
-- Effort is counted in tickets served, and other work by what it costs beside that.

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

-- It needs no lock on the line, so no entry at the back holds it up.
CREATE OR REPLACE FUNCTION seckill.tend_draw(id bigint, OUT done int, OUT effort int, OUT stopped_by text)
LANGUAGE plpgsql AS $$
DECLARE
    max_rows CONSTANT int := 20000;
    draw seckill.draw_data;
    step record;
BEGIN
    done := 0;
    effort := 0;
    IF NOT EXISTS (SELECT FROM seckill.due_draws d WHERE d.line_id = id) THEN
        RETURN;
    END IF;

    stopped_by := 'lock';
    SELECT * INTO draw FROM seckill.due_draws d WHERE d.line_id = id FOR UPDATE SKIP LOCKED;
    IF FOUND THEN
        step := seckill.advance_draw(draw, max_rows);
        draw := step.draw;
        effort := step.rows_read / 20;
        stopped_by := CASE WHEN draw.stage IS NOT NULL THEN 'bound' WHEN draw.entries IS NULL THEN 'lock' END;
        done := (stopped_by IS NULL)::int;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.tend_draw IS 'private: one step of a draw that is due and needs no beacon yet';

CREATE OR REPLACE FUNCTION seckill.tend_queue(id bigint, OUT done int, OUT effort int, OUT stopped_by text,
                                              OUT next_beat timestamptz)
LANGUAGE plpgsql AS $$
DECLARE
    max_tickets CONSTANT int := 500;
    max_rows CONSTANT int := 2000;
    before seckill.lines;
    line seckill.lines;
    terms seckill.line_terms;
    is_on boolean;
    step record;
BEGIN
    done := 0;
    effort := 0;
    SELECT * INTO before FROM seckill.lines WHERE line_id = id FOR NO KEY UPDATE SKIP LOCKED;
    IF NOT FOUND THEN
        SELECT 'lock' INTO stopped_by FROM seckill.lines WHERE line_id = id;
        RETURN;
    END IF;

    line := before;
    terms := seckill.terms_of(id);
    is_on := terms.standing = 'ok'
             AND NOT EXISTS (SELECT FROM seckill.draw_data d WHERE d.line_id = id AND d.seed IS NULL);
    IF is_on THEN
        step := seckill.serve_line(terms, line, max_tickets);
        line := step.line;
        done := step.served;
        effort := step.effort;
        next_beat := CASE WHEN line.stopped_by = 'pace' THEN step.next_beat END;
    ELSIF terms.standing IN ('paused', 'ended') OR line.stopped_by <> 'pace' THEN
        line.stopped_by := NULL;
    END IF;

    step := seckill.tell_entrants(terms, line, is_on AND line.stopped_by IS NULL, max_rows);
    line := step.line;
    done := done + step.told;
    effort := effort + step.rows_read / 4;
    stopped_by := CASE WHEN step.rows_read >= max_rows THEN 'bound' ELSE nullif(line.stopped_by, 'pace') END;

    PERFORM seckill.fold_counts(id);
    IF line IS DISTINCT FROM before THEN
        UPDATE seckill.lines
        SET (serving, served_at, stopped_by, announced_ids, passed_ids, passed_at, telling, telling_ids,
             told_through)
          = (line.serving, line.served_at, line.stopped_by, line.announced_ids, line.passed_ids,
             line.passed_at, line.telling, line.telling_ids, line.told_through)
        WHERE line_id = id;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.tend_queue IS 'private: one step of serving a line and telling its entrants';

CREATE OR REPLACE FUNCTION seckill.tend_line(id bigint, OUT done int, OUT effort int, OUT has_more boolean)
LANGUAGE plpgsql AS $$
DECLARE
    began_at CONSTANT timestamptz := clock_timestamp();
    taken CONSTANT record := seckill.take_chores('line', id);
    draw record;
    queue record;
BEGIN
    -- A line from an older version has no news of a draw that was made before.
    UPDATE seckill.lines
    SET announced_ids = ARRAY(SELECT m.sale_id FROM seckill.line_sales m
                              JOIN seckill.draw_data d USING (line_id)
                              WHERE m.line_id = id AND d.seed IS NOT NULL)
    WHERE line_id = (SELECT line_id FROM seckill.lines WHERE line_id = id AND announced_ids IS NULL
                     FOR NO KEY UPDATE SKIP LOCKED);

    draw := seckill.tend_draw(id);
    queue := seckill.tend_queue(id);
    done := draw.done + queue.done;
    effort := draw.effort + queue.effort;
    has_more := coalesce('bound' IN (draw.stopped_by, queue.stopped_by), false);

    IF has_more THEN
        PERFORM seckill.add_chore('line', id);
    ELSIF 'lock' IN (draw.stopped_by, queue.stopped_by) THEN
        PERFORM seckill.add_chore('line', id, stuck_since => coalesce(taken.stuck_since, taken.due_at));
    ELSE
        -- A fast pace is served a few beats at a time.
        PERFORM seckill.add_chore('line', id, min(t.moment))
        FROM (SELECT unnest(ARRAY[m.starts_at, m.ends_at]) FROM seckill.line_sales m WHERE m.line_id = id
              UNION ALL
              SELECT d.due_at FROM seckill.draw_data d WHERE d.line_id = id
              UNION ALL
              SELECT greatest(queue.next_beat, clock_timestamp() + '100 ms') WHERE queue.next_beat IS NOT NULL
              UNION ALL
              -- A transaction from before the sale had a line leaves no chore, so look ever more rarely.
              SELECT clock_timestamp() + greatest('1 second', clock_timestamp() - c.changed_at)
              FROM seckill.change_data c
              WHERE c.sale_id = id AND c.details #>> '{allocation,from}' = 'first_come'
                AND EXISTS (SELECT FROM seckill.line_counts n WHERE n.line_id = id AND n.waiting > 0)
             ) AS t (moment)
        WHERE t.moment > began_at;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.tend_line IS 'private: does a step of what a line needs, and plans the next';
