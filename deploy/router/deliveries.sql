-- Webhooks. Every shard hears the outcomes, and picks out its own. They lend events in a random order,
-- so that none waits for another's backlog, and one that is down is passed over.

CALL pg_temp.rewrite('seckill_deliver', $$
DECLARE
    shard int;
    lent int;
BEGIN
    FOR shard IN SELECT * FROM seckill_router.shards_for(NULL) ORDER BY random() LOOP
        BEGIN
            RETURN QUERY SELECT * FROM seckill_router.seckill_deliver(shard, outcomes, max_events, kinds);
            GET DIAGNOSTICS lent = ROW_COUNT;
            max_events := max_events - lent;
        EXCEPTION WHEN internal_error OR operator_intervention OR connection_exception THEN
            RAISE WARNING 'the webhooks of shard % have to wait: %', shard, SQLERRM;
        END;
    END LOOP;
END
$$);
