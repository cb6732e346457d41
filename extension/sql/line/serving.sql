-- Serving a line in order, with offers or by admitting to a room. Nothing here waits, and it all needs
-- the lock on the line's row.

CREATE OR REPLACE FUNCTION seckill.lock_planned(line_id bigint, decisions seckill.decision[])
RETURNS seckill.decision[]
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    RETURN decisions[:coalesce((
        SELECT d.ordinality - 1 FROM unnest(decisions) WITH ORDINALITY d
        LEFT JOIN LATERAL (SELECT * FROM seckill.entry_data e
                           WHERE e.line_id = line_id AND e.buyer_id = (d.head).buyer_id
                           FOR UPDATE SKIP LOCKED) e ON true
        WHERE (e.ticket, e.sale_ids, e.quantities, e.states, e.earlier_offers) IS DISTINCT FROM
              ((d.entry).ticket, (d.entry).sale_ids, (d.entry).quantities, (d.entry).states,
               (d.entry).earlier_offers)
        ORDER BY d.ordinality LIMIT 1), cardinality(decisions))];
END
$$;
COMMENT ON FUNCTION seckill.lock_planned
IS 'private: locks a plan''s tickets, and cuts it before the first that is in use or has changed';

-- If an open transaction is in the batch's way, some of those before that buyer are served one by one.
CREATE OR REPLACE FUNCTION seckill.make_offers(decisions seckill.decision[], OUT results text[],
                                               OUT order_ids bigint[])
LANGUAGE plpgsql AS $$
DECLARE
    max_singly CONSTANT int := 20;
    sale_ids bigint[];
    buyer_ids text[];
    quantities int[];
    offer record;
BEGIN
    SELECT array_agg(d.sale_id), array_agg((d.entry).buyer_id), array_agg((d.entry).quantities[d.wish])
    INTO sale_ids, buyer_ids, quantities FROM unnest(decisions) d WHERE d.wish IS NOT NULL;
    IF cardinality(sale_ids) > 1 THEN
        SELECT array_agg(o.result), array_agg(o.order_id) INTO results, order_ids
        FROM seckill.offer(sale_ids, buyer_ids, quantities) o;
    END IF;
    IF results IS NOT NULL OR sale_ids IS NULL THEN
        RETURN;
    END IF;

    FOR i IN 1 .. least(cardinality(sale_ids), max_singly) LOOP
        SELECT * INTO offer FROM seckill.offer(sale_ids[i:i], buyer_ids[i:i], quantities[i:i]);
        EXIT WHEN NOT FOUND;
        results := results || offer.result;
        order_ids := order_ids || offer.order_id;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.make_offers IS 'private: the engine''s answers to the first offers of a plan';

-- A wish for any member becomes the ticket's one wish for the member that is offered.
CREATE OR REPLACE FUNCTION seckill.with_offer(entry seckill.entry_data, wish int, sale_id bigint,
                                              order_id bigint)
RETURNS seckill.entry_data
LANGUAGE plpgsql AS $$
DECLARE
    wished_id CONSTANT bigint := entry.sale_ids[wish];
BEGIN
    entry.states := array_replace(entry.states, 'waiting', 'passed');
    entry.states[wish] := 'offered';
    entry.order_id := order_id;
    IF wished_id <> sale_id THEN
        entry := seckill.without_sale(entry, sale_id);
        entry.sale_ids := array_replace(entry.sale_ids, wished_id, sale_id);
    END IF;
    RETURN entry;
END
$$;
COMMENT ON FUNCTION seckill.with_offer IS 'private: a ticket, once one of its wishes has been offered';

CREATE OR REPLACE FUNCTION seckill.carry_out(terms seckill.line_terms, INOUT line seckill.lines,
                                             decisions seckill.decision[], OUT served int)
LANGUAGE plpgsql AS $$
DECLARE
    results text[];
    order_ids bigint[];
    decision seckill.decision;
    entry seckill.entry_data;
    offers int := 0;
    last_turn bigint;
    passed seckill.news[];
BEGIN
    SELECT * INTO results, order_ids FROM seckill.make_offers(decisions);
    served := 0;
    FOREACH decision IN ARRAY decisions LOOP
        IF decision.states IS NULL THEN
            DELETE FROM seckill.queue q
            WHERE (q.sale_id, q.quantity, q.turn)
                = ((decision.head).sale_id, (decision.head).quantity, (decision.head).turn);
            CONTINUE;
        END IF;

        -- The engine has the last word, since the buyer or the sale may have changed since the plan.
        entry := decision.entry;
        entry.states := decision.states;
        IF decision.wish IS NOT NULL THEN
            offers := offers + 1;
            IF results[offers] = 'ok' THEN
                entry := seckill.with_offer(entry, decision.wish, decision.sale_id, order_ids[offers]);
            ELSIF results[offers] = 'limit_reached' THEN
                entry.states[decision.wish] := 'passed';
                decision.beat := NULL;
                line.stopped_by := 'bound';
            ELSE
                line.stopped_by := 'lock';
                EXIT WHEN results[offers] IS NULL;
                CONTINUE;
            END IF;
        END IF;

        PERFORM seckill.rewrite_entry(decision.entry, entry);
        served := served + 1;
        IF decision.beat IS NOT NULL THEN
            line.served_at := decision.beat;
            last_turn := entry.turn;
        END IF;
        IF 'passed' = ANY (entry.states) THEN
            passed := passed || ARRAY(
                SELECT (w.sale_id, entry.buyer_id, w.quantity,
                        CASE WHEN entry.order_id IS NULL THEN 'limit_reached'
                             ELSE 'offered_another' END)::seckill.news
                FROM seckill.waiting_wishes(decision.entry) w
                WHERE entry.states[array_position(entry.sale_ids, w.sale_id)] = 'passed');
        END IF;
    END LOOP;

    PERFORM seckill.tell('passed', line.line_id, passed);
    line.serving := greatest(line.serving, last_turn + coalesce(
        (SELECT d.entries FROM seckill.draw_data d WHERE d.line_id = terms.line_id), 0));
END
$$;
COMMENT ON FUNCTION seckill.carry_out IS 'private: makes a locked plan''s offers, and stores its tickets';

CREATE OR REPLACE FUNCTION seckill.queue_amended(line_id bigint, max_entries int) RETURNS int
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    entry seckill.entry_data;
    queued int := 0;
BEGIN
    FOR entry IN SELECT * FROM seckill.entry_data e WHERE e.line_id = line_id AND e.is_amended
                 LIMIT max_entries FOR UPDATE SKIP LOCKED
    LOOP
        entry := seckill.lock_entry(line_id, entry.buyer_id);
        PERFORM seckill.rewrite_entry(entry, entry);
        queued := queued + 1;
    END LOOP;
    RETURN queued;
END
$$;
COMMENT ON FUNCTION seckill.queue_amended
IS 'private: queues some of the tickets that changed while their turn was unknown';

CREATE OR REPLACE FUNCTION seckill.serve_line(terms seckill.line_terms, INOUT line seckill.lines,
    max_tickets int, OUT served int, OUT effort int, OUT next_beat timestamptz)
LANGUAGE plpgsql AS $$
DECLARE
    plan record;
    decisions seckill.decision[];
    outcome record;
BEGIN
    served := 0;
    effort := seckill.queue_amended(terms.line_id, max_tickets);
    IF EXISTS (SELECT FROM seckill.entry_data e WHERE e.line_id = terms.line_id AND e.is_amended) THEN
        line.stopped_by := CASE WHEN effort = max_tickets THEN 'bound' ELSE 'lock' END;
        RETURN;
    END IF;

    plan := seckill.plan_serving(terms, line, max_tickets);
    effort := effort + plan.tickets_read;
    next_beat := plan.next_beat;
    line.stopped_by := plan.stopped_by;
    IF cardinality(plan.decisions) = 0 THEN
        RETURN;
    END IF;

    decisions := seckill.lock_planned(terms.line_id, plan.decisions);
    IF cardinality(decisions) < cardinality(plan.decisions) THEN
        line.stopped_by := 'lock';
    END IF;
    outcome := seckill.carry_out(terms, line, decisions);
    line := outcome.line;
    served := outcome.served;
    IF line.stopped_by = 'lock' AND served > 0 THEN
        line.stopped_by := 'bound';
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.serve_line IS 'private: serves or passes the next whose turn has come';
