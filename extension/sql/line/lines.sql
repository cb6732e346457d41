-- A line's life from creation to removal, and the one way in which an entry changes.

CREATE OR REPLACE FUNCTION seckill.new_ticket() RETURNS text
LANGUAGE sql RETURN encode(uuid_send(gen_random_uuid()), 'hex');
COMMENT ON FUNCTION seckill.new_ticket IS 'private: 32 hexadecimal digits that tell nothing';

CREATE OR REPLACE FUNCTION seckill.has_entries(line_id bigint) RETURNS boolean
LANGUAGE sql
RETURN EXISTS (SELECT FROM seckill.lines l WHERE l.line_id = has_entries.line_id AND l.has_entries)
    OR EXISTS (SELECT FROM seckill.line_counts c WHERE c.line_id = has_entries.line_id);
COMMENT ON FUNCTION seckill.has_entries IS 'private: whether anybody has ever entered a line';

CREATE OR REPLACE FUNCTION seckill.set_up_line(before seckill.sale_data, sale seckill.sale_data)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    draw seckill.draw_data;
    changed text;
BEGIN
    IF sale.group_id IS NOT NULL
       OR sale.allocation = 'first_come' AND coalesce(before.allocation = 'first_come', true) THEN
        RETURN;
    END IF;

    -- Time that passed at another pace is not made up for at this one.
    IF sale.pace <> before.pace THEN
        UPDATE seckill.lines
        SET served_at = greatest(served_at, clock_timestamp() - interval '1 minute' / sale.pace)
        WHERE line_id = sale.sale_id AND served_at IS NOT NULL;
    END IF;

    SELECT * INTO draw FROM seckill.draw_data WHERE line_id = sale.sale_id;
    changed := CASE WHEN sale.allocation IS DISTINCT FROM before.allocation THEN 'allocation'
                    WHEN sale.beacon IS DISTINCT FROM before.beacon THEN 'beacon'
                    WHEN (sale.starts_at, sale.ends_at) <> (before.starts_at, before.ends_at)
                         AND sale.starts_at <> draw.due_at THEN 'starts_at'
               END;
    IF changed IS NULL THEN
        RETURN;
    END IF;

    -- The first look spares a refusal the wait for a crowd. The second has waited for open entries.
    IF NOT seckill.has_entries(sale.sale_id) THEN
        PERFORM FROM seckill.lines WHERE line_id = sale.sale_id FOR UPDATE;
    END IF;
    IF seckill.has_entries(sale.sale_id) THEN
        RAISE object_in_use USING
            MESSAGE = format('%s cannot change once somebody has entered', changed),
            DETAIL = format('The entrants of sale %s were promised %s.', sale.sale_id,
                            CASE changed WHEN 'allocation' THEN 'a ' || before.allocation
                                         WHEN 'beacon' THEN coalesce(draw.beacon, 'no beacon')
                                         ELSE 'a draw at ' || draw.due_at END),
            SCHEMA = 'seckill', CONSTRAINT = 'terms_fixed', COLUMN = changed;
    END IF;

    IF sale.allocation = 'first_come' THEN
        DELETE FROM seckill.lines WHERE line_id = sale.sale_id;
    ELSE
        INSERT INTO seckill.lines (line_id, announced_ids, passed_ids) VALUES (sale.sale_id, '{}', '{}')
        ON CONFLICT (line_id) DO UPDATE SET announced_ids = '{}';
    END IF;

    -- The commitment stands, unless an empty list has been drawn and has spent the secret.
    DELETE FROM seckill.draw_data WHERE line_id = sale.sale_id RETURNING * INTO draw;
    IF sale.allocation IN ('draw', 'room') THEN
        INSERT INTO seckill.draw_data (line_id, due_at, beacon, secret)
        VALUES (sale.sale_id, sale.starts_at, sale.beacon,
                CASE WHEN draw.line_id IS NOT NULL AND draw.drawn_at IS NULL THEN draw.secret
                     ELSE seckill.digest(seckill.new_ticket() || seckill.new_ticket()
                                         || seckill.new_ticket()) END);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.set_up_line
IS 'private: makes a line fit a sale''s new settings, or refuses a change of its terms';

-- Whoever changes an entry holds these locks until commit. They are shared, so entrants do not
-- queue for them.
CREATE OR REPLACE FUNCTION seckill.hold_line(line_id bigint, OUT is_early boolean)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM seckill.lines l WHERE l.line_id = hold_line.line_id FOR KEY SHARE;
    PERFORM FROM seckill.draw_data d
    WHERE d.line_id = hold_line.line_id AND d.due_at > clock_timestamp() AND NOT d.is_closed
    FOR SHARE;
    is_early := FOUND;
END
$$;
COMMENT ON FUNCTION seckill.hold_line
IS 'private: keeps a line''s terms as they are, and its list open if it still is';

CREATE OR REPLACE FUNCTION seckill.lock_entry(line_id bigint, buyer_id text)
RETURNS seckill.entry_data
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    entry seckill.entry_data;
BEGIN
    SELECT * INTO entry FROM seckill.entry_data e
    WHERE e.line_id = line_id AND e.buyer_id = buyer_id COLLATE "C" FOR UPDATE;
    IF FOUND AND entry.turn IS NULL THEN
        SELECT p.place - p.tickets_drawn INTO entry.turn FROM seckill.places p
        WHERE p.line_id = line_id AND p.buyer_id = entry.buyer_id;
    END IF;
    RETURN entry;
END
$$;
COMMENT ON FUNCTION seckill.lock_entry IS 'private: a ticket''s row, locked, with its turn if known';

CREATE OR REPLACE FUNCTION seckill.waiting_wishes(entry seckill.entry_data)
RETURNS TABLE (sale_id bigint, quantity int)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT (entry).sale_ids[i], (entry).quantities[i]
    FROM unnest(array_positions((entry).states, 'waiting')) i;
END;
COMMENT ON FUNCTION seckill.waiting_wishes IS 'private: what a ticket still waits for';

CREATE OR REPLACE FUNCTION seckill.waits_for(entry seckill.entry_data, sale_id bigint, quantity int)
RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN ((entry).states[array_position((entry).sale_ids, sale_id)] = 'waiting'
        AND (entry).quantities[array_position((entry).sale_ids, sale_id)] = quantity) IS TRUE;
COMMENT ON FUNCTION seckill.waits_for IS 'private: whether a ticket waits for so many of that sale';

CREATE OR REPLACE FUNCTION seckill.offers_of(entry seckill.entry_data)
RETURNS TABLE (sale_id bigint, order_id bigint, earlier int)
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    SELECT (entry).sale_ids[i], (entry).order_id, NULL
    FROM unnest(array_positions((entry).states, 'offered')) i
    UNION ALL
    SELECT (o ->> 'sale_id')::bigint, (o ->> 'order_id')::bigint, n::int - 1
    FROM jsonb_array_elements((entry).earlier_offers) WITH ORDINALITY AS offers (o, n);
END;
COMMENT ON FUNCTION seckill.offers_of
IS 'private: the offer of a buyer''s ticket, and those of earlier ones with their index';

CREATE OR REPLACE FUNCTION seckill.rewrite_entry(before seckill.entry_data, entry seckill.entry_data,
                                                 is_early boolean DEFAULT false)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    was_waiting CONSTANT boolean := 'waiting' = ANY (before.states);
    is_waiting CONSTANT boolean := 'waiting' = ANY (entry.states);
    wish record;
BEGIN
    IF is_early THEN
        entry.listed_ticket := CASE WHEN is_waiting THEN entry.ticket END;
    END IF;
    UPDATE seckill.entry_data e
    SET (entered_at, turn, order_id, ticket, listed_ticket, sale_ids, quantities, states, earlier_offers)
      = (entry.entered_at, entry.turn, entry.order_id, entry.ticket, entry.listed_ticket,
         entry.sale_ids, entry.quantities, entry.states, entry.earlier_offers),
        is_amended = is_waiting AND entry.turn IS NULL AND NOT is_early
    WHERE e.line_id = before.line_id AND e.buyer_id = before.buyer_id;

    FOR wish IN SELECT * FROM seckill.waiting_wishes(before) LOOP
        DELETE FROM seckill.queue q
        WHERE (q.sale_id, q.quantity, q.turn) = (wish.sale_id, wish.quantity, before.turn);
    END LOOP;
    IF is_waiting AND entry.turn IS NOT NULL THEN
        INSERT INTO seckill.queue
        SELECT w.sale_id, entry.turn, w.quantity, entry.buyer_id FROM seckill.waiting_wishes(entry) w
        ON CONFLICT DO NOTHING;
    END IF;

    -- The line counts tickets, and each member the wishes for it.
    INSERT INTO seckill.line_counts (line_id, sale_id, waiting)
    SELECT entry.line_id, entry.line_id, is_waiting::int - was_waiting::int
    WHERE is_waiting <> was_waiting
    UNION ALL
    SELECT entry.line_id, c.sale_id, sum(c.change)
    FROM (SELECT w.sale_id, -1 FROM seckill.waiting_wishes(before) w
          UNION ALL
          SELECT w.sale_id, 1 FROM seckill.waiting_wishes(entry) w) AS c (sale_id, change)
    WHERE c.sale_id <> entry.line_id GROUP BY c.sale_id HAVING sum(c.change) <> 0;
END
$$;
COMMENT ON FUNCTION seckill.rewrite_entry
IS 'private: stores a locked ticket''s new state, and keeps the queue and the counts in step';

CREATE OR REPLACE FUNCTION seckill.without_sale(entry seckill.entry_data, sale_id bigint)
RETURNS seckill.entry_data
LANGUAGE plpgsql AS $$
DECLARE
    wish CONSTANT int := array_position(entry.sale_ids, sale_id);
BEGIN
    IF wish IS NOT NULL THEN
        entry.sale_ids := entry.sale_ids[:wish - 1] || entry.sale_ids[wish + 1:];
        entry.quantities := entry.quantities[:wish - 1] || entry.quantities[wish + 1:];
        entry.states := entry.states[:wish - 1] || entry.states[wish + 1:];
    END IF;
    entry.earlier_offers := seckill.offers_but(entry.earlier_offers, sale_id);
    RETURN entry;
END
$$;
COMMENT ON FUNCTION seckill.without_sale IS 'private: a ticket with no entry for that sale';

CREATE OR REPLACE FUNCTION seckill.offers_but(offers jsonb, sale_id bigint) RETURNS jsonb
LANGUAGE sql STABLE
RETURN nullif(jsonb_path_query_array(offers, '$[*] ? (@.sale_id != $id)', jsonb_build_object('id', sale_id)),
              '[]');
COMMENT ON FUNCTION seckill.offers_but IS 'private: earlier offers, without that for one sale';

-- A member's entrants keep their ticket, and their place for other members. A room was only entered by
-- way of the member, so there the wish becomes one for the group.
CREATE OR REPLACE FUNCTION seckill.drop_wishes(line bigint, member_id bigint, is_room boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    is_early CONSTANT boolean := seckill.hold_line(line);
    before seckill.entry_data;
    entry seckill.entry_data;
BEGIN
    FOR before IN
        SELECT * FROM seckill.entry_data e
        WHERE e.line_id = line AND (member_id = ANY (e.sale_ids) OR e.earlier_offers IS NOT NULL)
    LOOP
        before := seckill.lock_entry(line, before.buyer_id);
        entry := before;
        IF is_room AND line <> ALL (entry.sale_ids) THEN
            entry.sale_ids := array_replace(entry.sale_ids, member_id, line);
        END IF;
        PERFORM seckill.rewrite_entry(before, seckill.without_sale(entry, member_id), is_early);
    END LOOP;
    UPDATE seckill.lines SET announced_ids = array_remove(announced_ids, member_id) WHERE line_id = line;
    PERFORM seckill.add_chore('line', line);
END
$$;
COMMENT ON FUNCTION seckill.drop_wishes IS 'private: takes a member out of its group''s tickets';

CREATE OR REPLACE FUNCTION seckill.drop_line(sale seckill.sale_data, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    line CONSTANT bigint := coalesce(sale.group_id, sale.sale_id);
    is_room CONSTANT boolean := (seckill.terms_of(line)).allocation = 'room';
    locked seckill.lines;
BEGIN
    PERFORM seckill.drop_presale(sale.sale_id);

    SELECT * INTO locked FROM seckill.lines WHERE line_id = line FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM FROM seckill.draw_data WHERE line_id = line FOR UPDATE;

    IF sale.group_id IS NULL THEN
        PERFORM seckill.tell_dropped(locked, ids);
        DELETE FROM seckill.draw_piles WHERE line_id = line;
        DELETE FROM seckill.entry_data WHERE line_id = line;
        DELETE FROM seckill.arrivals WHERE line_id = line;
        DELETE FROM seckill.ticket_pages WHERE line_id = line;
        DELETE FROM seckill.place_pages WHERE line_id = line;
        DELETE FROM seckill.draw_data WHERE line_id = line;
        DELETE FROM seckill.lines WHERE line_id = line;
    ELSE
        PERFORM seckill.see_draw_through(line);
        PERFORM seckill.tell_dropped(locked, ids) WHERE NOT is_room;
        PERFORM seckill.drop_wishes(line, sale.sale_id, is_room);
    END IF;
    DELETE FROM seckill.queue WHERE sale_id = ANY (ids);
    DELETE FROM seckill.line_counts WHERE line_id = line AND sale.sale_id IN (line_id, sale_id);
END
$$;
COMMENT ON FUNCTION seckill.drop_line IS 'private: removes what lines and presales have of these sales';
