-- Seeing one's entries, leaving, and being erased.

CREATE OR REPLACE FUNCTION seckill_entry(sale_id bigint, buyer_id text)
RETURNS SETOF seckill.entries
LANGUAGE plpgsql ROWS 1 SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    terms CONSTANT seckill.line_terms := seckill.terms_of(sale_id);
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    RETURN QUERY
    SELECT e.* FROM seckill.entries e
    WHERE e.line_id = terms.line_id AND e.buyer_id = buyer_id COLLATE "C"
      AND (e.sale_id = sale_id OR terms.is_group OR terms.allocation = 'room')
    ORDER BY e.sale_id;
END
$$;
COMMENT ON FUNCTION seckill_entry IS 'a buyer''s entry for a sale, or their entries in a group';

CREATE OR REPLACE FUNCTION seckill_entries_of(buyer_id text) RETURNS SETOF seckill.entries
LANGUAGE plpgsql STABLE ROWS 10 SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    RETURN QUERY
    SELECT e.* FROM seckill.entry_data t,
         LATERAL (SELECT * FROM seckill.entries e
                  WHERE e.line_id = t.line_id AND e.buyer_id = t.buyer_id OFFSET 0) e
    WHERE t.buyer_id = buyer_id COLLATE "C"
    ORDER BY e.entered_at, e.sale_id;
END
$$;
COMMENT ON FUNCTION seckill_entries_of IS 'a buyer''s entries in all lines, oldest first';

-- Those who wait for another member are rivals if it has units, and the cap is all that they lack.
CREATE OR REPLACE FUNCTION seckill_ahead(sale_id bigint, buyer_id text) RETURNS int
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    max_counted CONSTANT int := 1000;
    terms CONSTANT seckill.line_terms := seckill.terms_of(sale_id);
    turn bigint;
    rivals bigint[];
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    SELECT e.place - coalesce((SELECT d.entries FROM seckill.draw_data d WHERE d.line_id = e.line_id), 0)
    INTO turn FROM seckill.entries e
    WHERE e.line_id = terms.line_id AND e.buyer_id = buyer_id COLLATE "C" AND e.state = 'waiting'
      AND (e.sale_id = sale_id OR terms.allocation = 'room')
      AND e.place - max_counted <= (SELECT coalesce(l.serving, 0) FROM seckill.lines l
                                    WHERE l.line_id = e.line_id);
    IF turn IS NULL THEN
        RETURN NULL;
    END IF;

    rivals := ARRAY(
        SELECT m.sale_id FROM seckill.line_sales m
        WHERE m.line_id = terms.line_id AND (terms.allocation = 'room' OR m.ends_at > clock_timestamp() AND (
            terms.is_group OR m.sale_id IN (sale_id, terms.line_id)
            OR EXISTS (SELECT FROM seckill.lanes cap WHERE cap.sale_id = terms.line_id)
               AND EXISTS (SELECT FROM seckill.lanes l WHERE l.sale_id = m.sale_id AND l.available > 0))));
    RETURN (SELECT CASE WHEN count(*) <= max_counted THEN count(DISTINCT q.turn) END
            FROM (SELECT q.turn
                  FROM seckill.heads_of_runs(rivals,
                                             array_fill(2147483647::bigint, ARRAY[cardinality(rivals)])) h,
                       LATERAL (SELECT q.turn FROM seckill.queue q
                                WHERE q.sale_id = h.sale_id AND q.quantity = h.quantity
                                  AND q.turn >= h.turn AND q.turn < turn OFFSET 0) q
                  LIMIT max_counted + 1) q);
END
$$;
COMMENT ON FUNCTION seckill_ahead
IS 'how many wait before a buyer for the same units; NULL if the buyer does not wait, or is far back';

CREATE OR REPLACE FUNCTION seckill_leave(sale_id bigint, buyer_id text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    terms CONSTANT seckill.line_terms := seckill.terms_of(sale_id);
    is_all CONSTANT boolean := terms.is_group OR terms.allocation = 'room';
    is_early CONSTANT boolean := seckill.hold_line(terms.line_id);
    before CONSTANT seckill.entry_data := seckill.lock_entry(terms.line_id, buyer_id);
    entry seckill.entry_data := before;
    result text := CASE WHEN terms.line_id IS NULL THEN 'no_such_sale' ELSE 'no_such_entry' END;
    offer record;
    is_paid boolean := false;
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    FOR offer IN SELECT * FROM seckill.offers_of(before) LOOP
        CONTINUE WHEN NOT is_all AND offer.sale_id <> sale_id;
        IF @extschema@.seckill_release(offer.sale_id, offer.order_id, buyer_id) = 'confirmed' THEN
            is_paid := is_paid OR offer.earlier IS NULL;
            result := CASE result WHEN 'left' THEN result ELSE 'offered' END;
        ELSIF offer.earlier IS NOT NULL THEN
            entry.earlier_offers :=
                jsonb_set(entry.earlier_offers, ARRAY[offer.earlier::text, 'state'], '"left"');
            result := 'left';
        END IF;
    END LOOP;

    FOR wish IN 1 .. coalesce(cardinality(entry.sale_ids), 0) LOOP
        CONTINUE WHEN is_paid OR NOT is_all AND entry.sale_ids[wish] <> sale_id;
        entry.states[wish] := 'left';
        result := 'left';
    END LOOP;

    IF entry IS DISTINCT FROM before THEN
        PERFORM seckill.rewrite_entry(before, entry, is_early), seckill.add_chore('line', terms.line_id);
    END IF;
    RETURN result;
END
$$;
COMMENT ON FUNCTION seckill_leave IS 'leave a line, and give up an offer that is not paid';

-- The lock on the line's row keeps the sweep from writing the name into an event meanwhile.
CREATE OR REPLACE FUNCTION seckill.forget_entries(buyer_id text, alias text) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    line bigint;
    is_early boolean;
    before seckill.entry_data;
    entry seckill.entry_data;
BEGIN
    FOR line IN SELECT e.line_id FROM seckill.entry_data e WHERE e.buyer_id = buyer_id COLLATE "C"
                ORDER BY e.line_id
    LOOP
        PERFORM FROM seckill.lines l WHERE l.line_id = line FOR NO KEY UPDATE;
        is_early := seckill.hold_line(line);
        PERFORM seckill.see_draw_through(line);

        -- Nobody could take up an offer that is made to the alias.
        before := seckill.lock_entry(line, buyer_id);
        CONTINUE WHEN before.line_id IS NULL;
        entry := before;
        entry.states := array_replace(entry.states, 'waiting', 'left');
        PERFORM seckill.rewrite_entry(before, entry, is_early), seckill.add_chore('line', line);

        DELETE FROM seckill.queue q
        WHERE q.sale_id IN (SELECT m.sale_id FROM seckill.line_sales m WHERE m.line_id = line)
          AND q.buyer_id = buyer_id COLLATE "C";
        UPDATE seckill.entry_data e SET buyer_id = alias
        WHERE e.line_id = line AND e.buyer_id = buyer_id COLLATE "C";
        UPDATE seckill.lines l
        SET told_through = (SELECT coalesce(max(e.buyer_id), '') FROM seckill.entry_data e
                            WHERE e.line_id = line AND e.buyer_id < buyer_id COLLATE "C")
        WHERE l.line_id = line AND l.told_through = buyer_id COLLATE "C";
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.forget_entries IS 'private: takes a buyer out of every line, and renames';
