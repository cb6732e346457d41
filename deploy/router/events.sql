-- Events. Each shard has its own log, and one id can acknowledge only one of them. So a read takes
-- all its events from the shard that has waited longest, and an id is the shard's own, moved into
-- the range of its order ids.

CALL pg_temp.rewrite('seckill_events', $$
DECLARE
    asked int;
    chosen int;
    first_at timestamptz;
    oldest_at timestamptz;
BEGIN
    FOR asked IN SELECT seckill_router.shards_for(NULL) LOOP
        BEGIN
            SELECT coalesce(min(e.occurred_at), 'infinity') INTO first_at
            FROM seckill_router.seckill_events(asked, consumer, 1) e;
            IF oldest_at IS NULL OR first_at < oldest_at THEN
                chosen := asked;
                oldest_at := first_at;
            END IF;
        EXCEPTION WHEN internal_error OR operator_intervention OR connection_exception THEN
            RAISE WARNING 'the events of shard % have to wait: %', asked, SQLERRM;
        END;
    END LOOP;

    -- With no shard in reach, this raises the error.
    chosen := coalesce(chosen, 0);
    RETURN QUERY SELECT chosen * 1e15::bigint + r.event_id, r.rest
                 FROM seckill_router.seckill_events(chosen, consumer, max_events) r;
END
$$);

CALL pg_temp.rewrite('seckill_acknowledge', $$
DECLARE
    owner CONSTANT int := coalesce(event_id / 1e15::bigint, 0);
BEGIN
    IF owner NOT IN (SELECT seckill_router.shards_for(NULL)) THEN
        RAISE invalid_parameter_value USING MESSAGE = format('event %s does not exist', event_id);
    END IF;
    PERFORM seckill_router.seckill_acknowledge(owner, consumer, event_id % 1e15::bigint);
END
$$);

CREATE FUNCTION seckill_router.consumers(shard int)
RETURNS TABLE (consumer text, acknowledged bigint, lag bigint, oldest_at timestamptz, kinds text[])
LANGUAGE plproxy AS $$
    CLUSTER 'seckill'; RUN ON seckill_router.host_of(shard);
    SELECT consumer, acknowledged, lag, oldest_at, kinds FROM seckill.consumers;
$$;

CREATE VIEW seckill.consumers AS
SELECT consumer, max(shard * 1e15::bigint * (acknowledged > 0)::int + acknowledged) AS acknowledged,
       sum(lag)::bigint AS lag, min(oldest_at) AS oldest_at, min(kinds) AS kinds
FROM seckill_router.shards, seckill_router.consumers(shard) GROUP BY consumer;
