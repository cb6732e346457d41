-- What a gateway asks: it reports how its last posts ended, and is lent the next.
--
-- A lease is a write, so it commits only after the events in it have reached the disk and any
-- synchronous standby. One that is not reported in time is simply due again.

-- Only when little is left to try for the first time: the log holds a backlog more cheaply.
CREATE OR REPLACE FUNCTION seckill.take_up_events(wanted int) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    consumer CONSTANT text := seckill.webhook_consumer();
    last_id bigint;
BEGIN
    IF (SELECT attempts = 0 AND due_at IS NOT NULL FROM seckill.delivery_data
        ORDER BY event_id DESC OFFSET wanted - 1 LIMIT 1) THEN
        RETURN;
    END IF;

    WITH taken AS (
        INSERT INTO seckill.delivery_data (event_id, sale_id, order_id, occurred_at, kind, data, due_at)
        SELECT e.event_id, e.sale_id, e.order_id, e.occurred_at, e.kind, e.data,
               CASE WHEN e.order_id IS NULL
                         OR row_number() OVER (PARTITION BY e.order_id ORDER BY e.event_id) = 1
                            AND (SELECT 1 FROM seckill.delivery_data d
                                 WHERE d.order_id = e.order_id LIMIT 1) IS NULL
                    THEN e.occurred_at END
        FROM @extschema@.seckill_events(consumer, greatest(wanted, 500)) e
        RETURNING event_id)
    SELECT max(event_id) INTO last_id FROM taken;
    IF last_id IS NOT NULL THEN
        PERFORM @extschema@.seckill_acknowledge(consumer, last_id);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.take_up_events IS 'private: moves some events from the log to the deliveries';

CREATE OR REPLACE FUNCTION seckill.pause_after(attempts int) RETURNS interval
LANGUAGE sql RETURN least('5 s'::interval * 2 ^ least(attempts - 1, 10), '1 hour') * (1 - random() / 4);
COMMENT ON FUNCTION seckill.pause_after IS 'private: the time between a failed post and the next';

-- An id names the sale too, since the outcomes of other shards come here as well.
CREATE OR REPLACE FUNCTION seckill.record_outcomes(outcomes jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    sale_ids bigint[];
    event_ids bigint[];
BEGIN
    WITH told AS (
        SELECT split_part(webhook_id, '_', 2)::bigint AS sale_id,
               split_part(webhook_id, '_', 3)::bigint AS event_id, attempt, error
        FROM jsonb_to_recordset(outcomes) AS o (webhook_id text, attempt int, error text)
    ), failed AS (
        -- A gateway whose lease has run out must not end that of another.
        UPDATE seckill.delivery_data d
        SET is_leased = false, last_error = left(t.error, 200),
            due_at = clock_timestamp() + seckill.pause_after(d.attempts)
        FROM told t
        WHERE d.event_id = ANY (ARRAY(SELECT event_id FROM told WHERE error IS NOT NULL))
          AND (d.event_id, d.sale_id, d.attempts) = (t.event_id, t.sale_id, t.attempt)
          AND t.error IS NOT NULL AND d.is_leased
    )
    SELECT array_agg(t.sale_id), array_agg(t.event_id) INTO sale_ids, event_ids
    FROM told t WHERE t.error IS NULL;
    PERFORM seckill.end_deliveries(sale_ids, event_ids);
END
$$;
COMMENT ON FUNCTION seckill.record_outcomes IS 'private: ends what was delivered, and puts off what failed';

-- The table is often empty when a plan is made. Only plain index scans pass over its dead rows for good.
CREATE OR REPLACE FUNCTION seckill_deliver(outcomes jsonb DEFAULT '[]', max_events int DEFAULT 100,
                                           kinds text[] DEFAULT NULL)
RETURNS TABLE (webhook_id text, attempt int, body text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    lease CONSTANT interval := '30 s';
    moment timestamptz;
BEGIN
    PERFORM seckill.require(jsonb_typeof(outcomes) = 'array', 'outcomes must be a JSON array'),
            seckill.require(max_events BETWEEN 0 AND 1000, 'max_events must be from 0 to 1000');
    IF NOT seckill.is_whole() THEN
        RETURN;
    END IF;
    PERFORM seckill.lock_deliveries();
    PERFORM @extschema@.seckill_subscribe(seckill.webhook_consumer(), coalesce(kinds, seckill.event_kinds()));
    IF outcomes <> '[]' THEN
        PERFORM seckill.record_outcomes(outcomes);
    END IF;
    IF max_events > 0 THEN
        PERFORM seckill.take_up_events(max_events);
    END IF;

    moment := clock_timestamp();
    RETURN QUERY
    UPDATE seckill.delivery_data d SET is_leased = true, due_at = moment + lease, attempts = d.attempts + 1
    WHERE d.event_id = ANY (ARRAY(SELECT n.event_id FROM seckill.delivery_data n WHERE n.due_at <= moment
                                  ORDER BY n.due_at LIMIT max_events))
    RETURNING concat('evt_', d.sale_id, '_', d.event_id), d.attempts,
              format('{"type": "%s", "timestamp": "%s", "data": %s}', d.kind,
                     to_char(d.occurred_at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), d.data);
END
$$;
COMMENT ON FUNCTION seckill_deliver IS 'for a gateway: record how webhooks fared, and lease those that are due';
