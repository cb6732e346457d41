-- The draw, in the steps that docs/allocations.md publishes. It changes no entry: it writes the
-- frozen list, the drawn order and the queue, and none counts until its step is published.

CREATE OR REPLACE FUNCTION seckill.digest(value text) RETURNS text
LANGUAGE sql STABLE RETURN encode(sha256(convert_to(value, 'UTF8')), 'hex');
COMMENT ON FUNCTION seckill.digest IS 'private: SHA-256 of the text in UTF-8, in hexadecimal';

-- What is published must not be lost in a crash, whatever the session prefers.
CREATE OR REPLACE FUNCTION seckill.commit_durably() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        SET LOCAL synchronous_commit = on;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.commit_durably IS 'private: makes this transaction''s commit synchronous';

CREATE OR REPLACE FUNCTION seckill.end_stage(draw seckill.draw_data, seed text) RETURNS seckill.draw_data
LANGUAGE plpgsql AS $$
BEGIN
    IF draw.stage = 'list' THEN
        SELECT coalesce(sum(length(tickets)) / 33, 0),
               encode(sha256(coalesce(string_agg(tickets, ''), '')), 'hex')
        INTO draw.entries, draw.entries_digest
        FROM (SELECT tickets FROM seckill.ticket_pages WHERE line_id = draw.line_id ORDER BY last_ticket) p;
        PERFORM seckill.commit_durably();
    ELSIF draw.stage = 'places' THEN
        draw.seed := seed;
        draw.drawn_at := clock_timestamp();
        PERFORM seckill.commit_durably(), seckill.add_chore('line', draw.line_id),
                seckill.record_change(draw.line_id, 'draw', jsonb_build_object(
                    'entries', draw.entries, 'beacon_value', draw.beacon_value));
    END IF;

    draw.read_through := NULL;
    draw.stage := CASE WHEN draw.stage = 'tickets' THEN 'list'
                       WHEN draw.stage = 'list' AND draw.beacon IS NULL THEN 'lots'
                       WHEN draw.stage = 'lots' THEN 'places' END;
    RETURN draw;
END
$$;
COMMENT ON FUNCTION seckill.end_stage IS 'private: publishes what a stage has made, and names the next';

-- The caller's lock on the draw's row has waited for every entry that was made before the opening.
-- A snapshot from before that wait may lack some. One that sees the list closed has them all.
CREATE OR REPLACE FUNCTION seckill.advance_draw(INOUT draw seckill.draw_data, max_rows int,
                                                OUT rows_read int)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET work_mem = '32MB' AS $$
DECLARE
    seed text;
    prefix bytea;
    in_step int;
BEGIN
    IF draw.stage IS NULL AND draw.entries IS NOT NULL THEN
        draw.stage := 'lots';
    ELSIF draw.stage IS NULL
          AND (current_setting('transaction_isolation') IN ('read committed', 'read uncommitted')
               OR draw.is_closed AND draw.written_by <> pg_current_xact_id()) THEN
        draw.stage := 'tickets';
    END IF;

    rows_read := 0;
    WHILE draw.stage IS NOT NULL AND rows_read < max_rows LOOP
        seed := seckill.digest(concat(draw.secret, ':', draw.entries_digest, ':', draw.beacon_value));
        prefix := convert_to(seed || ':', 'UTF8');
        CASE draw.stage
        WHEN 'tickets' THEN
            SELECT * INTO in_step, draw.read_through
            FROM seckill.deal_tickets(draw.line_id, coalesce(draw.read_through, ''), max_rows);
        WHEN 'list' THEN
            in_step := seckill.write_list(draw.line_id, max_rows);
        WHEN 'lots' THEN
            SELECT * INTO in_step, draw.read_through
            FROM seckill.deal_lots(draw.line_id, prefix, coalesce(draw.read_through, ''), max_rows);
        WHEN 'places' THEN
            in_step := seckill.write_places(draw, prefix, max_rows);
        END CASE;
        rows_read := rows_read + in_step;
        IF in_step < max_rows THEN
            draw := seckill.end_stage(draw, seed);
        END IF;
    END LOOP;

    UPDATE seckill.draw_data d
    SET (is_closed, written_by, stage, read_through, entries, entries_digest, beacon_value, seed, drawn_at)
      = (true, pg_current_xact_id(), draw.stage, draw.read_through, draw.entries, draw.entries_digest,
         draw.beacon_value, draw.seed, draw.drawn_at)
    WHERE d.line_id = draw.line_id RETURNING * INTO draw;
END
$$;
COMMENT ON FUNCTION seckill.advance_draw
IS 'private: takes a locked draw one step further, towards its frozen list or its places';

CREATE OR REPLACE FUNCTION seckill.draw_to_rest(draw seckill.draw_data) RETURNS seckill.draw_data
LANGUAGE plpgsql AS $$
BEGIN
    LOOP
        SELECT (a.draw).* INTO draw FROM seckill.advance_draw(draw, 100000) a;
        EXIT WHEN draw.stage IS NULL;
    END LOOP;
    RETURN draw;
END
$$;
COMMENT ON FUNCTION seckill.draw_to_rest
IS 'private: takes a locked draw to its end, or to the point where it needs its beacon';

-- A draw that is under way goes through the entries by name, and has wishes on its piles.
CREATE OR REPLACE FUNCTION seckill.see_draw_through(line_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    draw seckill.draw_data;
BEGIN
    SELECT * INTO draw FROM seckill.draw_data d WHERE d.line_id = see_draw_through.line_id FOR SHARE;
    IF draw.stage IS NOT NULL THEN
        PERFORM seckill.draw_to_rest(draw);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.see_draw_through
IS 'private: with the line''s row locked, makes sure that no draw is under way until commit';

CREATE OR REPLACE FUNCTION seckill.draw_of(sale_id bigint) RETURNS seckill.draw_data
LANGUAGE plpgsql AS $$
DECLARE
    terms CONSTANT seckill.line_terms := seckill.terms_of(sale_id);
    draw seckill.draw_data;
BEGIN
    SELECT * INTO draw FROM seckill.draw_data WHERE line_id = terms.line_id;
    IF terms.line_id IS NULL THEN
        RAISE no_data_found USING MESSAGE = format('sale %s does not exist', sale_id),
            SCHEMA = 'seckill', CONSTRAINT = 'no_such_sale';
    ELSIF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = format('sale %s has no draw', sale_id),
            DETAIL = format('Its allocation is %s.', terms.allocation),
            SCHEMA = 'seckill', CONSTRAINT = 'no_draw';
    END IF;
    RETURN draw;
END
$$;
COMMENT ON FUNCTION seckill.draw_of IS 'private: the draw of a sale or of its group, or an error';

CREATE OR REPLACE FUNCTION seckill_draw(sale_id bigint, beacon_value text DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    value CONSTANT text := nullif(seckill.trimmed(beacon_value), '');
    draw seckill.draw_data := seckill.draw_of(sale_id);
BEGIN
    IF NOT seckill.may_sweep() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = format('sale %s cannot be drawn while a restore or a subscription fills the tables',
                             sale_id);
    END IF;

    -- Locking it sooner would hold up the entrants.
    PERFORM FROM seckill.draw_data
    WHERE line_id = draw.line_id AND due_at <= clock_timestamp() FOR UPDATE;
    draw := seckill.draw_of(sale_id);
    IF NOT FOUND THEN
        RAISE object_in_use USING
            MESSAGE = format('sale %s cannot be drawn before it starts', sale_id),
            DETAIL = format('Its list is open until %s.', draw.due_at),
            SCHEMA = 'seckill', CONSTRAINT = 'too_early';
    END IF;
    PERFORM seckill.require(value IS NOT NULL OR draw.beacon IS NULL,
                            'beacon_value is needed, since this draw waits for ' || draw.beacon),
            seckill.require(value IS NULL OR draw.beacon IS NOT NULL,
                            'beacon_value must be null, since this draw names no beacon'),
            seckill.require(coalesce(octet_length(value), 0) <= 1024,
                            'beacon_value must be at most 1024 bytes long');

    IF draw.entries IS NULL THEN
        draw := seckill.draw_to_rest(draw);
    END IF;
    IF draw.entries IS NULL THEN
        RAISE serialization_failure USING
            MESSAGE = format('this transaction may not see every entry of sale %s', sale_id),
            HINT = 'Try again after a sweep, or at READ COMMITTED.';
    ELSIF draw.drawn_at IS NULL THEN
        draw.beacon_value := value;
        PERFORM seckill.draw_to_rest(draw);
    ELSIF draw.beacon_value <> value COLLATE "C" THEN
        RAISE object_in_use USING
            MESSAGE = format('sale %s has been drawn already, with another value', sale_id),
            SCHEMA = 'seckill', CONSTRAINT = 'already_drawn', COLUMN = 'beacon_value';
    END IF;
    RETURN draw.entries;
END
$$;
COMMENT ON FUNCTION seckill_draw IS 'draw a sale that has started, once; returns the entries drawn';

CREATE OR REPLACE FUNCTION seckill_tickets(sale_id bigint, after text DEFAULT NULL,
                                           max_tickets int DEFAULT NULL)
RETURNS SETOF text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    draw CONSTANT seckill.draw_data := seckill.draw_of(sale_id);
    lowest CONSTANT text COLLATE "C" := coalesce(after, '');
    wanted bigint := coalesce(max_tickets, draw.entries);
    page text;
    returned int;
BEGIN
    PERFORM seckill.require(coalesce(max_tickets, 1) >= 1, 'max_tickets must be at least 1');
    IF draw.entries IS NULL THEN
        RAISE object_in_use USING
            MESSAGE = format('the list of sale %s is not frozen yet', sale_id),
            SCHEMA = 'seckill', CONSTRAINT = 'not_frozen';
    END IF;

    FOR page IN SELECT convert_from(tickets, 'UTF8') FROM seckill.ticket_pages
                WHERE line_id = draw.line_id AND last_ticket > lowest ORDER BY last_ticket LOOP
        RETURN QUERY SELECT ticket FROM string_to_table(page, E'\n') ticket
                     WHERE ticket > lowest LIMIT wanted;
        GET DIAGNOSTICS returned = ROW_COUNT;
        wanted := wanted - returned;
        EXIT WHEN wanted = 0;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill_tickets IS 'the frozen list of a draw, in ascending order';
