-- Batches for many sales, of which each shard gets its part. Whatever is malformed goes whole to
-- shard 0, which words the error.

-- The elements at those places, or NULL for NULL.
CREATE FUNCTION seckill_router.part_of(whole anyarray, places int[]) RETURNS anyarray
LANGUAGE sql IMMUTABLE STRICT AS $$
    SELECT ARRAY(SELECT element FROM unnest(whole) WITH ORDINALITY AS e (element, place)
                 WHERE place IN (SELECT unnest(places)) ORDER BY place)
$$;

-- A list has as many elements as the first, or is NULL.
CREATE FUNCTION seckill_router.are_even(VARIADIC lengths int[]) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN lengths[1] IS NOT NULL AND lengths[1] = ALL (array_remove(lengths, NULL));

CALL pg_temp.rewrite('seckill_execute_many', $$
DECLARE
    shards CONSTANT int[] := ARRAY(
        SELECT DISTINCT seckill_router.shard_of(id) FROM (SELECT DISTINCT unnest(sale_ids)) AS ids (id));
BEGIN
    IF cardinality(shards) < 2 OR NOT seckill_router.are_even(
        cardinality(sale_ids), cardinality(buyer_ids), cardinality(tokens), cardinality(quantities),
        cardinality(request_ids), cardinality(max_prices))
    THEN
        RETURN QUERY SELECT * FROM seckill_router.seckill_execute_many(
            coalesce(shards[1], 0), sale_ids, buyer_ids, tokens, quantities, request_ids, max_prices, lock_timeout);
        RETURN;
    END IF;

    RETURN QUERY
    SELECT places[r.n], r.rest
    FROM (SELECT seckill_router.shard_of(id) AS shard, array_agg(place::int ORDER BY place) AS places
          FROM unnest(sale_ids) WITH ORDINALITY AS attempts (id, place) GROUP BY 1 ORDER BY 1) AS parts,
         seckill_router.seckill_execute_many(
             shard, seckill_router.part_of(sale_ids, places), seckill_router.part_of(buyer_ids, places),
             seckill_router.part_of(tokens, places), seckill_router.part_of(quantities, places),
             seckill_router.part_of(request_ids, places), seckill_router.part_of(max_prices, places),
             lock_timeout) r
    ORDER BY 1;
END
$$);

-- A basket that spans shards gets a result word, since an error would fail the others too.
CALL pg_temp.rewrite('seckill_checkout_batch', $$
DECLARE
    homes CONSTANT int[] := ARRAY(SELECT seckill_router.shard_of(id) FROM unnest(sale_ids) id);
BEGIN
    IF homes[1] = ALL (homes) OR NOT (
        seckill_router.are_even(cardinality(buyer_ids), cardinality(request_ids))
        AND seckill_router.are_even(cardinality(sale_ids), cardinality(baskets), cardinality(quantities),
                                    cardinality(tokens), cardinality(max_prices))
        AND coalesce(1 <= ALL (baskets) AND cardinality(buyer_ids) >= ALL (baskets), false))
    THEN
        RETURN QUERY SELECT * FROM seckill_router.seckill_checkout_batch(
            coalesce(homes[1], 0), buyer_ids, request_ids, baskets, sale_ids, quantities, tokens, max_prices,
            lock_timeout);
        RETURN;
    END IF;

    RETURN QUERY
    WITH items AS (
        SELECT l.*, (row_number() OVER (PARTITION BY number ORDER BY place))::int AS item,
               CASE WHEN min(home) OVER basket = max(home) OVER basket THEN home END AS shard
        FROM unnest(baskets, sale_ids, homes) WITH ORDINALITY AS l (number, id, home, place)
        WINDOW basket AS (PARTITION BY number)
    ), parts AS (
        SELECT shard, array_agg(DISTINCT number ORDER BY number) AS numbers,
               array_agg(place::int ORDER BY place) AS places, array_agg(new_number ORDER BY place) AS new_numbers
        FROM (SELECT *, (dense_rank() OVER (PARTITION BY shard ORDER BY number))::int AS new_number FROM items) l
        WHERE shard IS NOT NULL GROUP BY shard ORDER BY shard
    )
    SELECT numbers[r.basket], r.rest
    FROM parts, seckill_router.seckill_checkout_batch(
             shard, seckill_router.part_of(buyer_ids, numbers), seckill_router.part_of(request_ids, numbers),
             new_numbers, seckill_router.part_of(sale_ids, places), seckill_router.part_of(quantities, places),
             seckill_router.part_of(tokens, places), seckill_router.part_of(max_prices, places), lock_timeout) r
    UNION ALL
    SELECT number, item, id, 'spans_shards', NULL, NULL, NULL, NULL FROM items WHERE shard IS NULL
    ORDER BY 1, 2;
END
$$);
