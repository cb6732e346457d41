-- Reading events, for a shop's other systems.

CREATE OR REPLACE VIEW seckill.consumers AS
SELECT c.consumer, c.acknowledged, waiting.lag, waiting.oldest_at, coalesce(c.kinds, seckill.order_kinds()) AS kinds
FROM seckill.consumer_data c,
     LATERAL (SELECT coalesce(sum(last_id - greatest(first_id - 1, c.acknowledged)), 0)::bigint
                         AS lag,
                     min(occurred_at) AS oldest_at
              FROM seckill.event_runs
              WHERE last_id > c.acknowledged AND kind = ANY (coalesce(c.kinds, seckill.order_kinds()))) waiting;
COMMENT ON VIEW seckill.consumers IS 'each consumer, and the events that it has yet to acknowledge';

CREATE OR REPLACE FUNCTION seckill.last_event_id() RETURNS bigint
LANGUAGE sql RETURN coalesce(pg_sequence_last_value('seckill.event_ids'), 0);
COMMENT ON FUNCTION seckill.last_event_id IS 'private: the highest event id drawn so far';

CREATE OR REPLACE FUNCTION seckill.position_of(consumer text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    acknowledged bigint;
BEGIN
    PERFORM seckill.require(consumer IS NOT NULL, 'consumer must not be null');
    SELECT c.acknowledged INTO acknowledged
    FROM seckill.consumer_data c WHERE c.consumer = position_of.consumer;
    IF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = format('consumer "%s" does not exist', consumer),
                                  HINT = 'Call seckill_subscribe() first.';
    END IF;
    RETURN acknowledged;
END
$$;
COMMENT ON FUNCTION seckill.position_of IS 'private: the last event that a consumer acknowledged';

-- One statement and one snapshot: a consumer that it cannot see subscribed after every event that
-- it can. The rows go in the order of the index, in which all others lock them.
CREATE OR REPLACE FUNCTION seckill.remove_acknowledged() RETURNS bigint
LANGUAGE sql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
BEGIN ATOMIC
    WITH done AS (SELECT coalesce(max(removed_through), 0) AS after,
                         coalesce(min(acknowledged), seckill.last_event_id()) AS through
                  FROM seckill.consumer_data),
         removed AS (DELETE FROM seckill.event_runs
                     WHERE last_id > (SELECT after FROM done)
                       AND last_id <= (SELECT through FROM done))
    SELECT through FROM done;
END;
COMMENT ON FUNCTION seckill.remove_acknowledged IS 'private: deletes events that nobody needs';

CREATE OR REPLACE FUNCTION seckill.advance(consumer text, through bigint) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    UPDATE seckill.consumer_data c SET acknowledged = through
    WHERE c.consumer = consumer AND c.acknowledged < through;
    IF FOUND THEN
        through := seckill.remove_acknowledged();
        UPDATE seckill.consumer_data c SET removed_through = through WHERE c.consumer = consumer;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.advance IS 'private: moves a consumer''s position forward';

CREATE OR REPLACE FUNCTION seckill_subscribe(consumer text, kinds text[] DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    PERFORM seckill.require(octet_length(consumer) BETWEEN 1 AND 128,
                            'consumer must be 1 to 128 bytes long'),
            seckill.require(coalesce(kinds <> '{}' AND kinds <@ seckill.event_kinds(), true),
                            'kinds must name one or more of: ' || array_to_string(seckill.event_kinds(), ', '));
    kinds := (SELECT array_agg(k) FROM unnest(seckill.event_kinds()) AS k WHERE k = ANY (kinds));

    INSERT INTO seckill.consumer_data (consumer, acknowledged, kinds)
    VALUES (consumer, seckill.last_event_id(), kinds) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        UPDATE seckill.consumer_data c SET kinds = kinds WHERE c.consumer = consumer AND c.kinds IS DISTINCT FROM kinds;
    END IF;

    -- Those that are open now may have written no event, so they must commit before this does.
    IF FOUND THEN
        PERFORM seckill.await_writers();
        PERFORM pg_advisory_xact_lock(seckill.kinds_lock());
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_subscribe IS 'keep events of some kinds from now on for a consumer; safe to repeat';

CREATE OR REPLACE FUNCTION seckill_unsubscribe(consumer text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require(consumer IS NOT NULL, 'consumer must not be null');
    DELETE FROM seckill.consumer_data c WHERE c.consumer = seckill_unsubscribe.consumer;
    PERFORM seckill.remove_acknowledged();
END
$$;
COMMENT ON FUNCTION seckill_unsubscribe IS 'forget a consumer and its events; safe to repeat';

-- The log is often empty when a plan is made and long when it is used, so sequential scans are off.
CREATE OR REPLACE FUNCTION seckill_events(consumer text, max_events int DEFAULT 100)
RETURNS TABLE (event_id bigint, kind text, sale_id bigint, order_id bigint, buyer_id text,
               quantity int, occurred_at timestamptz, state text, payment_ref text, data jsonb)
LANGUAGE plpgsql ROWS 100 SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off AS $$
DECLARE
    after CONSTANT bigint := seckill.position_of(consumer);
    kinds CONSTANT text[] := coalesce(c.kinds, seckill.order_kinds())
                             FROM seckill.consumer_data c WHERE c.consumer = seckill_events.consumer;
    through bigint;
BEGIN
    PERFORM seckill.require(max_events >= 1, 'max_events must be at least 1');

    -- The end of the run that fills the page, or else of the last run.
    SELECT r.last_id INTO through
    FROM (SELECT last_id, sum((last_id - greatest(first_id - 1, after))::int)
                              OVER (ORDER BY last_id ROWS UNBOUNDED PRECEDING) AS events
          FROM seckill.event_runs r WHERE last_id > after AND r.kind = ANY (kinds)) r
    WHERE r.events >= max_events ORDER BY r.last_id LIMIT 1;
    IF NOT FOUND THEN
        SELECT max(last_id) INTO through FROM seckill.event_runs WHERE last_id > after;
    END IF;
    through := seckill.event_horizon(after, through);

    -- A statement of its own, whose snapshot has whatever committed before the horizon was found.
    RETURN QUERY
    SELECT l.event_id, l.kind, l.sale_id, l.order_id, l.buyer_id, l.quantity, l.occurred_at,
           l.state, l.payment_ref, l.data
    FROM seckill.event_log l
    WHERE l.last_id > after AND l.last_id <= through AND l.event_id > after AND l.kind = ANY (kinds)
    ORDER BY l.event_id LIMIT max_events;

    -- The consumer will never acknowledge what it does not want, and the log must not grow for that.
    IF NOT FOUND AND through > after AND NOT current_setting('transaction_read_only')::boolean THEN
        PERFORM seckill.advance(consumer, through);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_events IS 'the oldest events that a consumer has not acknowledged';

CREATE OR REPLACE FUNCTION seckill_acknowledge(consumer text, event_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    after CONSTANT bigint := seckill.position_of(consumer);
    through bigint;
BEGIN
    PERFORM seckill.require(event_id IS NOT NULL, 'event_id must not be null'),
            seckill.require(event_id <= seckill.last_event_id(),
                            format('event %s does not exist yet', event_id));

    -- Never past an open event, which the consumer cannot have seen.
    SELECT least(seckill.event_horizon(after, max(r.last_id)), event_id) INTO through
    FROM seckill.event_runs r
    WHERE r.last_id > after AND r.last_id < event_id + 32 AND r.first_id <= event_id;
    PERFORM seckill.advance(consumer, through);
END
$$;
COMMENT ON FUNCTION seckill_acknowledge IS 'mark an event and all before it as dealt with';
