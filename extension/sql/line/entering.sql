-- Entering a line.
--
-- The line's tables are often empty when a plan is made and long when it is used, so sequential
-- and bitmap scans are off.

CREATE OR REPLACE FUNCTION seckill.unpaid_offers(entry seckill.entry_data)
RETURNS TABLE (sale_id bigint, earlier int)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT f.sale_id, f.earlier FROM seckill.offers_of(entry) f
    WHERE (SELECT o.state FROM seckill.order_data o
           WHERE (o.sale_id, o.order_id) = (f.sale_id, f.order_id)) = 'held';
END;
COMMENT ON FUNCTION seckill.unpaid_offers IS 'private: those of a buyer''s offers that can still be paid';

-- The ticket's own offer may be the answer to a wish for any member.
CREATE OR REPLACE FUNCTION seckill.is_repeat(entry seckill.entry_data, sale_id bigint, quantity int)
RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_variable
BEGIN
    IF seckill.waits_for(entry, sale_id, quantity) OR 'admitted' = ANY (entry.states) THEN
        RETURN true;
    END IF;
    RETURN EXISTS (SELECT FROM seckill.unpaid_offers(entry) o
                   WHERE o.sale_id = sale_id OR sale_id = entry.line_id AND o.earlier IS NULL);
END
$$;
COMMENT ON FUNCTION seckill.is_repeat IS 'private: whether a buyer has that entry, or what it asks for';

-- It reads a bounded number of orders and may miss some, for the offer checks the limit again.
CREATE OR REPLACE FUNCTION seckill.is_over_limit(terms seckill.line_terms, sale_ids bigint[],
                                                 buyer_id text, quantity int)
RETURNS TABLE (is_over boolean)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(sum(units), 0) + quantity > (terms).per_buyer_in_line
        OR coalesce(sum(units) FILTER (WHERE sale_id = (terms).sale_id), 0) + quantity
               > (terms).per_buyer
    FROM (SELECT o.sale_id, o.state, o.quantity - o.returned AS units FROM seckill.order_data o
          WHERE o.buyer_id = is_over_limit.buyer_id COLLATE "C"
            AND o.sale_id BETWEEN sale_ids[1] AND sale_ids[cardinality(sale_ids)]
          LIMIT 100) orders
    WHERE sale_id = ANY (sale_ids) AND state IN ('held', 'confirmed');
END;
COMMENT ON FUNCTION seckill.is_over_limit
IS 'private: whether a buyer''s orders in these sales, in ascending order, leave no room for more';

CREATE OR REPLACE FUNCTION seckill.has_orders(line_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM seckill.line_sales m,
                               LATERAL (SELECT FROM seckill.order_data o WHERE o.sale_id = m.sale_id
                                        ORDER BY o.order_id LIMIT 1) o
                   WHERE m.line_id = has_orders.line_id);
END
$$;
COMMENT ON FUNCTION seckill.has_orders IS 'private: whether anybody has bought from a line''s sales';

-- The crowd before an ungated draw. Storing finds out who has entered before.
CREATE OR REPLACE FUNCTION seckill.all_may_enter(terms seckill.line_terms, buyer_ids text[],
                                                 quantities int[])
RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN terms.standing = 'not_started' AND terms.gate = 'open' AND NOT terms.invite_only
       AND terms.max_attempts IS NULL AND 1 <= ALL (quantities)
       AND least(terms.per_buyer, terms.per_buyer_in_line, 2147483647) >= ALL (quantities)
       AND NOT EXISTS (SELECT FROM (SELECT unnest(buyer_ids)) AS a (buyer_id)
                       WHERE NOT seckill.is_buyer_id(buyer_id))
       AND NOT seckill.has_orders(terms.line_id);
END
$$;
COMMENT ON FUNCTION seckill.all_may_enter
IS 'private: whether an open list can take a batch with no look at any buyer';

CREATE OR REPLACE FUNCTION seckill.units_on_open_sale(terms seckill.line_terms) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
    free CONSTANT record :=
        seckill.free_units(terms.line_id, CASE WHEN NOT terms.is_group THEN ARRAY[terms.sale_id] END);
    kept bigint[];
BEGIN
    IF free.sale_ids IS NULL THEN
        RETURN 0;
    END IF;
    kept := seckill.kept_for_line(terms.line_id, free.sale_ids);
    RETURN (SELECT coalesce(max(least(s.units, s.per_buyer, free.cap)), 0)
            FROM unnest(free.sale_ids, free.units, free.limits, free.are_paused)
                     AS s (sale_id, units, per_buyer, is_paused)
            WHERE (terms.is_group OR s.sale_id = terms.sale_id) AND NOT s.is_paused
              AND s.sale_id <> ALL (kept));
END
$$;
COMMENT ON FUNCTION seckill.units_on_open_sale
IS 'private: the most units that anybody could simply buy of a sale, or of one member of a group';

CREATE OR REPLACE FUNCTION seckill.judge_entries(terms seckill.line_terms, buyer_ids text[],
                                                 tokens text[], quantities int[])
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    in_line CONSTANT bigint[] := ARRAY(SELECT m.sale_id FROM seckill.line_sales m
                                       WHERE m.line_id = terms.line_id ORDER BY m.sale_id);
    refusal text := nullif(terms.standing, 'ok');
    on_open_sale bigint := 0;
    max_units CONSTANT int := least(terms.per_buyer, terms.per_buyer_in_line);
    has_buyers CONSTANT boolean := seckill.has_orders(terms.line_id);
BEGIN
    -- A waiting list is entered once it is on, also for a member that opens later.
    IF refusal = 'not_started'
       AND (terms.allocation <> 'waitlist' OR clock_timestamp() >= terms.opens_at) THEN
        refusal := NULL;
    END IF;
    IF refusal IS NULL AND terms.allocation = 'first_come' THEN
        refusal := 'no_line';
    ELSIF refusal IS NULL AND terms.allocation = 'room' THEN
        SELECT 'sold_out' INTO refusal FROM seckill.line_status l
        WHERE l.line_id = terms.line_id AND l.is_over;
    ELSIF terms.standing = 'ok' THEN
        on_open_sale := seckill.units_on_open_sale(terms);
    END IF;

    RETURN ARRAY(
        SELECT CASE
            WHEN (seckill.is_buyer_id(a.buyer_id) AND a.quantity >= 1) IS NOT TRUE THEN 'invalid'
            WHEN refusal IN ('no_such_sale', 'ended', 'sold_out', 'no_line') THEN refusal
            WHEN e.is_repeat THEN 'entered'
            WHEN terms.max_attempts IS NOT NULL
                 AND NOT seckill.count_attempt(terms.sale_id, a.buyer_id) THEN 'rate_limited'
            WHEN refusal IS NOT NULL THEN refusal
            WHEN terms.invite_only AND i.starts_at IS NULL THEN 'not_invited'
            WHEN i.starts_at > greatest(clock_timestamp(), terms.opens_at) THEN 'not_started'
            WHEN terms.gate <> 'open' AND e.is_waiting IS NOT TRUE
                 AND seckill.token_kind(terms.sale_id, a.buyer_id, a.token) IS NULL THEN 'bad_token'
            WHEN a.quantity > max_units
                 OR max_units IS NOT NULL AND has_buyers
                 AND (SELECT * FROM seckill.is_over_limit(terms, in_line, a.buyer_id, a.quantity))
                THEN 'limit_reached'
            WHEN a.quantity <= on_open_sale THEN 'no_line'
            WHEN e.is_waiting IS NULL THEN 'new'
            ELSE 'changed'
        END
        FROM unnest(buyer_ids, tokens, quantities) WITH ORDINALITY AS a (buyer_id, token, quantity, n)
        LEFT JOIN LATERAL (
            SELECT 'waiting' = ANY (e.states) AS is_waiting,
                   seckill.is_repeat(e, terms.sale_id, a.quantity) AS is_repeat
            FROM seckill.entry_data e
            WHERE e.line_id = terms.line_id AND e.buyer_id = a.buyer_id COLLATE "C" LIMIT 1
        ) e ON true
        LEFT JOIN LATERAL (
            SELECT i.starts_at FROM seckill.invitations i
            WHERE terms.invite_only AND i.sale_id = terms.line_id
              AND i.buyer_id = a.buyer_id COLLATE "C" LIMIT 1
        ) i ON true
        ORDER BY a.n);
END
$$;
COMMENT ON FUNCTION seckill.judge_entries
IS 'private: for each attempt its result, or that its entry is new or changed';

CREATE OR REPLACE FUNCTION seckill.add_entries(terms seckill.line_terms, is_early boolean,
                                               buyer_ids text[], quantities int[],
                                               OUT tickets text[], OUT added bigint)
LANGUAGE plpgsql AS $$
DECLARE
    arrived_at CONSTANT timestamptz := least(
        clock_timestamp(), CASE WHEN is_early THEN terms.opens_at - interval '1 microsecond' END);
    turn_before bigint;
BEGIN
    tickets := ARRAY(SELECT seckill.new_ticket() FROM (SELECT unnest(quantities)) each_buyer);
    IF NOT is_early THEN
        turn_before := seckill.take_turns(terms.line_id, cardinality(buyer_ids));
    END IF;

    -- In order of buyer, so that batches with buyers in common cannot deadlock.
    WITH entry AS (
        INSERT INTO seckill.entry_data (line_id, entered_at, turn, buyer_id, ticket, listed_ticket,
                                        sale_ids, quantities, states)
        SELECT terms.line_id, arrived_at, turn_before + n, buyer_id, ticket,
               CASE WHEN is_early THEN ticket END, ARRAY[terms.sale_id], ARRAY[quantity], '{waiting}'
        FROM (SELECT unnest(buyer_ids), unnest(add_entries.quantities), unnest(tickets),
                     generate_series(1, cardinality(tickets))) AS a (buyer_id, quantity, ticket, n)
        ORDER BY buyer_id COLLATE "C", n
        ON CONFLICT DO NOTHING
        RETURNING turn, entry_data.quantities[1] AS quantity, buyer_id
    ), queued AS (
        INSERT INTO seckill.queue
        SELECT terms.sale_id, turn, quantity, buyer_id FROM entry WHERE NOT is_early
    )
    SELECT count(*) INTO added FROM entry;
    IF added = 0 THEN
        RETURN;
    END IF;

    INSERT INTO seckill.line_counts (line_id, sale_id, waiting)
    VALUES (terms.line_id, terms.line_id, added);
    IF terms.sale_id <> terms.line_id THEN
        INSERT INTO seckill.line_counts (line_id, sale_id, waiting)
        VALUES (terms.line_id, terms.sale_id, added);
    END IF;
    UPDATE seckill.lines SET has_entries = true
    WHERE line_id = (SELECT line_id FROM seckill.lines WHERE line_id = terms.line_id
                     AND NOT has_entries FOR NO KEY UPDATE SKIP LOCKED);
END
$$;
COMMENT ON FUNCTION seckill.add_entries
IS 'private: gives tickets to different buyers, and tells how many had none by now';

CREATE OR REPLACE FUNCTION seckill.offers_to_keep(entry seckill.entry_data) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_agg(to_jsonb(e) - '{buyer_id,group_id,line_id,not_drawn}'::text[])
            FROM seckill.unpaid_offers(entry) o,
                 LATERAL (SELECT * FROM seckill.entries e
                          WHERE (e.line_id, e.buyer_id) = (entry.line_id, entry.buyer_id)
                            AND e.sale_id = o.sale_id OFFSET 0) e);
END
$$;
COMMENT ON FUNCTION seckill.offers_to_keep IS 'private: the entries that outlive their ticket';

CREATE OR REPLACE FUNCTION seckill.change_entry(terms seckill.line_terms, is_early boolean,
                                                buyer_id text, quantity int)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    before CONSTANT seckill.entry_data := seckill.lock_entry(terms.line_id, buyer_id);
    entry seckill.entry_data := before;
    wish int;
BEGIN
    IF before.line_id IS NULL OR seckill.is_repeat(before, terms.sale_id, quantity) THEN
        RETURN;
    END IF;

    -- Coming back to an open list brings back the ticket, so that nobody can shop for a better one.
    IF 'waiting' <> ALL (entry.states) THEN
        entry.earlier_offers := seckill.offers_to_keep(before);
        entry.sale_ids := '{}';
        entry.quantities := '{}';
        entry.states := '{}';
        entry.order_id := NULL;
        IF NOT is_early THEN
            entry.ticket := seckill.new_ticket();
            entry.entered_at := clock_timestamp();
            entry.turn := seckill.take_turns(terms.line_id, 1) + 1;
        END IF;
    END IF;

    entry.earlier_offers := seckill.offers_but(entry.earlier_offers, terms.sale_id);
    wish := coalesce(array_position(entry.sale_ids, terms.sale_id), cardinality(entry.sale_ids) + 1);
    entry.sale_ids[wish] := terms.sale_id;
    entry.quantities[wish] := quantity;
    entry.states[wish] := 'waiting';
    PERFORM seckill.rewrite_entry(before, entry, is_early);
END
$$;
COMMENT ON FUNCTION seckill.change_entry
IS 'private: adds a wish to a ticket that waits, or sends a spent one to the back';

CREATE OR REPLACE FUNCTION seckill.store_entries(terms seckill.line_terms, is_early boolean,
                                                 buyer_ids text[], quantities int[], results text[])
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    new_buyers text[] := buyer_ids;
    new_quantities int[] := quantities;
    to_change text[] := '{changed}';
    tickets text[];
    added bigint := 0;
    attempt record;
BEGIN
    -- At the back, a buyer who is in the batch twice would leave a gap.
    IF NOT is_early OR 'new' <> ANY (results) THEN
        SELECT array_agg(buyer_id ORDER BY n), array_agg(quantity ORDER BY n)
        INTO new_buyers, new_quantities
        FROM (SELECT DISTINCT ON (1) a.buyer_id COLLATE "C", a.quantity, a.n
              FROM unnest(buyer_ids, quantities, results)
                       WITH ORDINALITY AS a (buyer_id, quantity, result, n)
              WHERE a.result = 'new' ORDER BY 1, a.n) firsts;
    END IF;

    IF new_buyers IS NOT NULL THEN
        SELECT * INTO tickets, added
        FROM seckill.add_entries(terms, is_early, new_buyers, new_quantities);
    END IF;

    -- Fewer are added if a buyer is in the batch twice, or was entered by another meanwhile.
    IF added < cardinality(array_positions(results, 'new')) THEN
        to_change := '{changed,new}';
    END IF;

    IF results && to_change THEN
        PERFORM seckill.reserve_turns(terms.line_id) WHERE NOT is_early;
        FOR attempt IN
            SELECT a.buyer_id, a.quantity
            FROM unnest(buyer_ids, quantities, results)
                     WITH ORDINALITY AS a (buyer_id, quantity, result, n)
            WHERE a.result = ANY (to_change) AND NOT EXISTS (
                SELECT FROM seckill.entry_data e
                WHERE e.line_id = terms.line_id AND e.buyer_id = a.buyer_id COLLATE "C"
                  AND seckill.waits_for(e, terms.sale_id, a.quantity) OFFSET 0)
            ORDER BY a.buyer_id COLLATE "C", a.n
        LOOP
            PERFORM seckill.change_entry(terms, is_early, attempt.buyer_id, attempt.quantity);
        END LOOP;
    END IF;

    -- Before the opening a sweep could only sum up the counts, so one call in 128 asks for it.
    IF NOT is_early OR seckill.new_ticket() COLLATE "C" < '02' THEN
        PERFORM seckill.add_chore('line', terms.line_id);
    END IF;
    RETURN CASE WHEN added = cardinality(buyer_ids) THEN tickets END;
END
$$;
COMMENT ON FUNCTION seckill.store_entries
IS 'private: writes the entries that are new or changed; returns their tickets if all are new';

CREATE OR REPLACE FUNCTION seckill.enter(sale_id bigint, buyer_ids text[], tokens text[],
                                         quantities int[])
RETURNS TABLE (n int, result text, ticket text, place bigint)
LANGUAGE plpgsql AS $$
DECLARE
    terms seckill.line_terms := seckill.terms_of(sale_id);
    is_early boolean;
    results text[];
    tickets text[];
BEGIN
    -- Holding the line may have waited for a change of its terms.
    IF terms.allocation <> 'first_come' AND terms.standing <> 'ended' THEN
        is_early := seckill.hold_line(terms.line_id);
        terms := seckill.terms_of(sale_id);
    END IF;
    IF is_early IS NULL AND terms.standing NOT IN ('no_such_sale', 'ended') THEN
        terms.standing := 'no_line';
    END IF;

    -- A wish for any member must be within the limit of one.
    IF terms.is_group AND 1 < ANY (quantities) THEN
        SELECT coalesce(max(coalesce(t.per_buyer, 2147483647)), terms.per_buyer) INTO terms.per_buyer
        FROM seckill.line_sales m, seckill.terms_of(m.sale_id) t
        WHERE m.line_id = terms.line_id AND NOT m.is_group;
    END IF;

    -- In a room the buyer chooses later.
    IF quantities IS NULL THEN
        quantities := array_fill(1, ARRAY[cardinality(buyer_ids)]);
    ELSIF terms.allocation = 'room' THEN
        quantities := ARRAY(SELECT CASE WHEN q > 1 THEN 1 ELSE q END FROM unnest(quantities) q);
    END IF;

    IF is_early AND seckill.all_may_enter(terms, buyer_ids, quantities) THEN
        results := array_fill('new'::text, ARRAY[cardinality(buyer_ids)]);
    ELSE
        results := seckill.judge_entries(terms, buyer_ids, tokens, quantities);
    END IF;
    IF results && '{new,changed}' THEN
        tickets := seckill.store_entries(terms, is_early, buyer_ids, quantities, results);
    END IF;

    -- In a rush all are new, and their places follow from the first.
    IF tickets IS NOT NULL THEN
        IF NOT is_early THEN
            SELECT e.place INTO place FROM seckill.places e
            WHERE e.line_id = terms.line_id AND e.buyer_id = (SELECT unnest(buyer_ids) LIMIT 1);
        END IF;
        RETURN QUERY
        SELECT t.n, 'entered', t.ticket, place + t.n - 1
        FROM (SELECT generate_series(1, cardinality(tickets)), unnest(tickets)) AS t (n, ticket);
        RETURN;
    END IF;

    -- A buyer who has been erased since they were judged is a newcomer.
    RETURN QUERY
    SELECT a.n::int, coalesce(again.result, CASE WHEN a.is_in THEN 'entered' ELSE a.result END),
           coalesce(p.ticket COLLATE "default", again.ticket), coalesce(p.place, again.place)
    FROM (SELECT *, u.result IN ('entered', 'new', 'changed') AS is_in
          FROM unnest(buyer_ids, tokens, quantities, results)
                   WITH ORDINALITY AS u (buyer_id, token, quantity, result, n)) a
    LEFT JOIN LATERAL (
        SELECT coalesce(o ->> 'ticket', e.ticket) AS ticket,
               coalesce((o -> 'place')::bigint, e.place) AS place
        FROM seckill.places e, jsonb_path_query_first(e.earlier_offers, '$[*] ? (@.sale_id == $id)',
                                                      jsonb_build_object('id', terms.sale_id)) o
        WHERE a.is_in AND e.line_id = terms.line_id AND e.buyer_id = a.buyer_id COLLATE "C" LIMIT 1) p ON true
    LEFT JOIN LATERAL (
        SELECT e.* FROM seckill.enter(sale_id, ARRAY[a.buyer_id], ARRAY[a.token], ARRAY[a.quantity]) e
        WHERE a.is_in AND p.ticket IS NULL OFFSET 0) again ON true
    ORDER BY a.n;
END
$$;
COMMENT ON FUNCTION seckill.enter IS 'private: enters a batch. A single call is a batch of one.';

CREATE OR REPLACE FUNCTION seckill_enter_batch(sale_id bigint, buyer_ids text[],
                                               tokens text[] DEFAULT NULL,
                                               quantities int[] DEFAULT NULL)
RETURNS TABLE (n int, result text, ticket text, place bigint)
LANGUAGE plpgsql ROWS 100 SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    attempts CONSTANT int := cardinality(buyer_ids);
BEGIN
    PERFORM seckill.require(attempts IS NOT NULL, 'buyer_ids must not be null'),
            seckill.require(attempts <= 10000, 'buyer_ids must have at most 10000 elements'),
            seckill.require(coalesce(cardinality(tokens), attempts) = attempts,
                            'tokens must be null or as long as buyer_ids'),
            seckill.require(coalesce(cardinality(quantities), attempts) = attempts,
                            'quantities must be null or as long as buyer_ids');
    RETURN QUERY SELECT * FROM seckill.enter(sale_id, buyer_ids, tokens, quantities);
END
$$;
COMMENT ON FUNCTION seckill_enter_batch IS 'enter many buyers, who get places in array order';

CREATE OR REPLACE FUNCTION seckill_enter(sale_id bigint, buyer_id text, token text DEFAULT NULL,
                                         quantity int DEFAULT 1,
                                         OUT result text, OUT ticket text, OUT place bigint)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    PERFORM seckill.require_buyer(buyer_id),
            seckill.require(quantity >= 1, 'quantity must be at least 1');
    SELECT e.result, e.ticket, e.place INTO result, ticket, place
    FROM seckill.enter(sale_id, ARRAY[buyer_id], ARRAY[token], ARRAY[quantity]) e;
END
$$;
COMMENT ON FUNCTION seckill_enter IS 'enter a sale''s line, or learn why not';
