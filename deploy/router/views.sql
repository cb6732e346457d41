-- The views and types. A view that has the id of a sale or a group is partitioned by it, so
-- that reading one sale asks one shard. Any other is shard 0's, but for the consumers in events.sql.

DO $$
DECLARE
    shard_count CONSTANT int := count(*) FROM seckill_router.shards;
    s seckill_router.shards;
    r relations;
BEGIN
    FOR s IN SELECT * FROM seckill_router.shards LOOP
        EXECUTE format('CREATE SCHEMA %I', s.name);
    END LOOP;

    FOR r IN SELECT * FROM relations WHERE name <> 'consumers' ORDER BY is_view DESC, ordinality LOOP
        IF NOT r.is_view THEN
            EXECUTE format('CREATE TYPE %I.%I AS (%s)', r.schema, r.name, r.columns);
        ELSIF r.key_column IS NULL THEN
            EXECUTE format('CREATE FOREIGN TABLE %I.%I (%s) SERVER seckill_shard_0', r.schema, r.name, r.columns);
        ELSE
            FOR s IN SELECT * FROM seckill_router.shards ORDER BY shard LOOP
                -- Importing keeps the collations, on which it depends what a shard may sort and filter.
                EXECUTE format('IMPORT FOREIGN SCHEMA %I LIMIT TO (%I) FROM SERVER %3$I INTO %3$I',
                               r.schema, r.name, s.name);
                IF s.shard = 0 THEN
                    EXECUTE format('CREATE TABLE %I.%I (LIKE %I.%2$I) PARTITION BY HASH (%4$I)',
                                   r.schema, r.name, s.name, r.key_column);
                    EXECUTE format('COMMENT ON TABLE %I.%I IS %L', r.schema, r.name, r.comment);
                END IF;
                EXECUTE format('ALTER TABLE %I.%I ATTACH PARTITION %I.%2$I '
                               'FOR VALUES WITH (MODULUS %4$s, REMAINDER %5$s)',
                               r.schema, r.name, s.name, shard_count, s.shard);
            END LOOP;
        END IF;
    END LOOP;

    -- Calls go wherever the partitions say. A null id goes to shard 0, which words the error.
    EXECUTE format($function$
        CREATE FUNCTION seckill_router.shard_of(sale_id bigint) RETURNS int
        LANGUAGE plpgsql STABLE AS $body$
        BEGIN
            FOR shard IN 1..%1$s - 1 LOOP
                IF satisfies_hash_partition('seckill.sales'::regclass, %1$s, shard, sale_id) THEN
                    RETURN shard;
                END IF;
            END LOOP;
            RETURN 0;
        END
        $body$ $function$, shard_count);
END
$$;

-- With the shard's own estimates, a page of a long list is read from its index, already sorted.
SELECT format('ALTER FOREIGN TABLE %I.%I OPTIONS (use_remote_estimate ''true'', fetch_size ''1000'')',
              s.name, r.name)
FROM seckill_router.shards s, relations r WHERE r.name IN ('orders', 'entries', 'refunds')
\gexec

CREATE FUNCTION seckill_shard(sale_id bigint) RETURNS int
LANGUAGE sql STABLE STRICT AS 'SELECT seckill_router.shard_of(sale_id)';
COMMENT ON FUNCTION seckill_shard IS 'the shard on which a sale or a group lives or would live, from 0';

-- The shard of that sale, or with NULL all of them.
CREATE FUNCTION seckill_router.shards_for(sale_id bigint) RETURNS SETOF int
LANGUAGE sql STABLE AS $$
    SELECT shard FROM seckill_router.shards
    WHERE sale_id IS NULL OR shard = seckill_router.shard_of(sale_id) ORDER BY shard
$$;
