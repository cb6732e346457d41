-- Shard k draws its order ids and refund ids from k * 10^15 upwards. A dump keeps a sequence's position but not
-- its increment, which is why the ids are not interleaved.

CREATE FUNCTION pg_temp.last_id(shard int, ids text) RETURNS bigint
LANGUAGE plproxy AS $$
    CLUSTER 'seckill'; RUN ON seckill_router.host_of(shard);
    SELECT pg_sequence_last_value(ids::regclass);
$$;

CREATE FUNCTION pg_temp.set_last_id(shard int, ids text, after bigint) RETURNS bigint
LANGUAGE plproxy AS $$
    CLUSTER 'seckill'; RUN ON seckill_router.host_of(shard);
    SELECT setval(ids::regclass, after);
$$;

-- To be called last, because a shard would keep its range even if the script failed.
CREATE PROCEDURE pg_temp.start_order_ids()
LANGUAGE plpgsql AS $$
DECLARE
    ids_per_shard CONSTANT bigint := 1e15;
    s record;
    stray bigint;
BEGIN
    FOR s IN SELECT *, pg_temp.last_id(shard, 'seckill.order_ids') AS last_id FROM seckill_router.shards LOOP
        EXECUTE format('SELECT min(sale_id) FROM %I.sales WHERE seckill_router.shard_of(sale_id) <> %s',
                       s.name, s.shard) INTO stray;
        IF s.last_id / ids_per_shard <> s.shard THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('shard %s has the order ids of shard %s',
                                 s.shard, s.last_id / ids_per_shard),
                HINT = 'Keep the shards in their order, and add only unused databases.';
        ELSIF stray IS NOT NULL THEN
            RAISE object_not_in_prerequisite_state USING
                MESSAGE = format('shard %s has sale %s, which belongs on shard %s',
                                 s.shard, stray, seckill_router.shard_of(stray)),
                HINT = 'Sales do not move. Drop them before changing the number of shards.';
        END IF;
    END LOOP;

    -- A shard that was updated may have made refunds due before it had a range for them.
    PERFORM pg_temp.set_last_id(shard, ids, shard * ids_per_shard)
    FROM seckill_router.shards, unnest('{seckill.order_ids, seckill.refund_ids}'::text[]) AS ids
    WHERE coalesce(pg_temp.last_id(shard, ids), 0) < shard * ids_per_shard;
END
$$;
