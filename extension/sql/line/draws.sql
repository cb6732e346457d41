-- The draw, in the steps that docs/allocations.md publishes. It changes no entry: it writes the
-- frozen list, the drawn order and the queue, each in one pass.

CREATE OR REPLACE FUNCTION seckill.digest(value text) RETURNS text
LANGUAGE sql STABLE RETURN encode(sha256(convert_to(value, 'UTF8')), 'hex');
COMMENT ON FUNCTION seckill.digest IS 'private: SHA-256 of the text in UTF-8, in hexadecimal';

-- A list is tickets of 32 digits, each with a newline. Two pages of it fill a block.
CREATE OR REPLACE FUNCTION seckill.pages_of(list bytea)
RETURNS TABLE (first_number bigint, last_ticket text, tickets bytea)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT n, convert_from(substr(page, length(page) - 32, 32), 'UTF8'), page
    FROM generate_series(1, length(list) / 33, 120) n, substr(list, (n - 1) * 33 + 1, 120 * 33) page;
END;
COMMENT ON FUNCTION seckill.pages_of IS 'private: a list of tickets, cut into pages';

-- The caller's lock on the draw's row has waited for every entry that was made before the opening.
CREATE OR REPLACE FUNCTION seckill.freeze_list(draw seckill.draw_data) RETURNS seckill.draw_data
LANGUAGE plpgsql AS $$
BEGIN
    -- pg_restore has yet to load the entries, the line or the sale.
    IF seckill.has_entries(draw.line_id)
       AND NOT EXISTS (SELECT FROM seckill.entry_data WHERE line_id = draw.line_id)
       OR NOT EXISTS (SELECT FROM seckill.lines l JOIN seckill.sale_data s ON s.sale_id = l.line_id
                      WHERE l.line_id = draw.line_id) THEN
        RETURN draw;
    END IF;

    -- A snapshot from before that wait may lack entries. One that sees the list closed has them all.
    IF current_setting('transaction_isolation') IN ('read committed', 'read uncommitted')
       OR draw.is_closed AND draw.written_by <> pg_current_xact_id() THEN
        INSERT INTO seckill.ticket_pages
        SELECT draw.line_id, p.last_ticket, p.tickets
        FROM (SELECT string_agg(t.line, '' ORDER BY t.line) AS list
              FROM (SELECT decode(listed_ticket || E'\n', 'escape') AS line FROM seckill.entry_data
                    WHERE line_id = draw.line_id AND listed_ticket IS NOT NULL) t) l,
             seckill.pages_of(l.list) p;

        SELECT coalesce(sum(length(tickets)) / 33, 0),
               encode(sha256(coalesce(string_agg(tickets, '' ORDER BY last_ticket), '')), 'hex')
        INTO draw.entries, draw.entries_digest
        FROM seckill.ticket_pages WHERE line_id = draw.line_id;
    END IF;

    -- What is published must not be lost in a crash, whatever the session prefers.
    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    UPDATE seckill.draw_data d
    SET (is_closed, written_by, entries, entries_digest)
      = (true, pg_current_xact_id(), draw.entries, draw.entries_digest)
    WHERE d.line_id = draw.line_id RETURNING * INTO draw;
    RETURN draw;
END
$$;
COMMENT ON FUNCTION seckill.freeze_list IS 'private: publishes the list of a locked draw, if it can';

CREATE OR REPLACE FUNCTION seckill.give_places(draw seckill.draw_data, beacon_value text) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    seed CONSTANT text :=
        seckill.digest(concat(draw.secret, ':', draw.entries_digest, ':', beacon_value));
    prefix CONSTANT bytea := convert_to(seed || ':', 'UTF8');
    is_group CONSTANT boolean := (seckill.terms_of(draw.line_id)).is_group;
BEGIN
    -- Most tickets have one wish, and carrying arrays through the sort for those too would be slow.
    WITH drawn AS MATERIALIZED (
        SELECT row_number() OVER (ORDER BY t.lot) - draw.entries AS turn, t.ticket, t.buyer_id,
               t.sale_id, t.quantity, t.entry
        FROM (SELECT sha256(prefix || decode(e.listed_ticket, 'escape')) AS lot,
                     e.listed_ticket AS ticket, e.buyer_id, e.quantities[1] AS quantity,
                     CASE WHEN e.turn IS NOT NULL OR e.states <> '{waiting}' THEN NULL
                          WHEN is_group THEN e.sale_ids[1]
                          ELSE e.line_id
                     END AS sale_id,
                     CASE WHEN is_group AND e.turn IS NULL AND cardinality(e.sale_ids) > 1 THEN e END
                         AS entry
              FROM seckill.entry_data e
              WHERE e.line_id = draw.line_id AND e.listed_ticket IS NOT NULL OFFSET 0) t
    ), queued AS (
        INSERT INTO seckill.queue
        SELECT d.sale_id, d.turn, d.quantity, d.buyer_id FROM drawn d WHERE d.sale_id IS NOT NULL
        UNION ALL
        SELECT w.sale_id, d.turn, w.quantity, d.buyer_id
        FROM drawn d, seckill.waiting_wishes(d.entry) w
        WHERE is_group AND d.entry IS DISTINCT FROM NULL
    )
    -- A materialized query is read in the order in which it was written.
    INSERT INTO seckill.place_pages
    SELECT draw.line_id, p.first_number, sha256(prefix || decode(p.last_ticket, 'escape')), p.tickets
    FROM (SELECT string_agg(decode(d.ticket || E'\n', 'escape'), '') AS list FROM drawn d) l,
         seckill.pages_of(l.list) p;

    IF current_setting('synchronous_commit') NOT IN ('on', 'remote_apply') THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    UPDATE seckill.draw_data d
    SET (seed, beacon_value, drawn_at, written_by)
      = (seed, beacon_value, clock_timestamp(), pg_current_xact_id())
    WHERE d.line_id = draw.line_id;
    PERFORM seckill.record_change(draw.line_id, 'draw', jsonb_build_object(
                'entries', draw.entries, 'beacon_value', beacon_value)),
            seckill.wake_worker();
END
$$;
COMMENT ON FUNCTION seckill.give_places IS 'private: draws a locked, frozen list';

CREATE OR REPLACE FUNCTION seckill.make_draws() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = on SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    draw seckill.draw_data;
    made bigint := 0;
BEGIN
    FOR draw IN
        SELECT * FROM seckill.draw_data WHERE entries IS NULL AND due_at <= seckill.clock()
                                          AND NOT seckill.is_subscriber()
        ORDER BY due_at LIMIT 100 FOR UPDATE SKIP LOCKED
    LOOP
        draw := seckill.freeze_list(draw);
        CONTINUE WHEN draw.entries IS NULL;
        IF draw.beacon IS NULL THEN
            PERFORM seckill.give_places(draw, NULL);
        END IF;
        made := made + 1;
    END LOOP;
    RETURN made;
END
$$;
COMMENT ON FUNCTION seckill.make_draws
IS 'private: freezes the lists that are due, and draws those that wait for no beacon';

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
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = on SET plan_cache_mode = force_custom_plan AS $$
DECLARE
    value CONSTANT text := nullif(seckill.trimmed(beacon_value), '');
    draw seckill.draw_data := seckill.draw_of(sale_id);
BEGIN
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
        draw := seckill.freeze_list(draw);
    END IF;
    IF draw.entries IS NULL THEN
        RAISE serialization_failure USING
            MESSAGE = format('this transaction may not see every entry of sale %s', sale_id),
            HINT = 'Try again after a sweep, or at READ COMMITTED.';
    ELSIF draw.drawn_at IS NULL THEN
        PERFORM seckill.give_places(draw, value);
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
