-- Baskets: arguments in, rows out.

CREATE OR REPLACE FUNCTION seckill.checked_quantities(sale_ids bigint[], quantities int[], tokens text[],
                                                      max_prices numeric[])
RETURNS int[]
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.require_array('sale_ids', sale_ids),
            seckill.require_array('quantities', quantities, 'sale_ids', cardinality(sale_ids)),
            seckill.require_array('tokens', tokens, 'sale_ids', cardinality(sale_ids)),
            seckill.require_array('max_prices', max_prices, 'sale_ids', cardinality(sale_ids));
    RETURN coalesce(quantities, array_fill(1, ARRAY[cardinality(sale_ids)]));
END
$$;
COMMENT ON FUNCTION seckill.checked_quantities
IS 'private: checks the arrays of items; returns their quantities';

CREATE OR REPLACE FUNCTION seckill.size_fault(items bigint) RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN items NOT BETWEEN 1 AND 50
            THEN format('a basket must have 1 to 50 items, not %s', items) END;
COMMENT ON FUNCTION seckill.size_fault IS 'private: what is wrong with the size of a basket, or NULL';

CREATE OR REPLACE FUNCTION seckill.basket_items(baskets int[], sale_ids bigint[], quantities int[],
                                                max_prices numeric[])
RETURNS TABLE (n int, basket int, item int, sale_id bigint, fault text)
LANGUAGE sql STABLE AS $$
    SELECT n::int, basket, item::int, sale_id, coalesce(
        seckill.size_fault(items),
        'item ' || item || ': ' || coalesce(
            seckill.item_fault(sale_id, quantity, max_price),
            CASE WHEN earlier > 0
                THEN format('sale %s is item %s already', sale_id, item - earlier) END))
    FROM (SELECT *, n - min(n) OVER (PARTITION BY basket) + 1 AS item,
                 count(*) OVER (PARTITION BY basket) AS items,
                 n - min(n) OVER (PARTITION BY basket, sale_id) AS earlier
          FROM unnest(baskets, sale_ids, quantities, max_prices) WITH ORDINALITY
                   AS a (basket, sale_id, quantity, max_price, n)) a
$$;
COMMENT ON FUNCTION seckill.basket_items
IS 'private: each item with its number in its basket, and its fault';

CREATE OR REPLACE FUNCTION seckill.check_out(buyer_ids text[], request_ids text[], baskets int[],
    sale_ids bigint[], quantities int[], tokens text[], max_prices numeric[])
RETURNS TABLE (basket int, n int, sale_id bigint, result text, order_id bigint, state text,
               expires_at timestamptz, basket_id bigint)
LANGUAGE plpgsql @planning@ AS $$
DECLARE
    batch seckill.batch :=
        ('baskets', baskets, sale_ids, NULL, NULL, quantities, tokens, max_prices, NULL);
    items int[];
BEGIN
    SELECT array_agg(l.item ORDER BY l.n), array_agg(buyer_ids[l.basket] ORDER BY l.n),
           array_agg(request_ids[l.basket] ORDER BY l.n),
           array_agg(CASE WHEN l.has_fault
                               OR NOT seckill.is_valid_request(buyer_ids[l.basket],
                                                               request_ids[l.basket])
                          THEN 'invalid' END ORDER BY l.n)
    INTO items, batch.buyer_ids, batch.request_ids, batch.refusals
    FROM (SELECT b.*, bool_or(b.fault IS NOT NULL) OVER (PARTITION BY b.basket) AS has_fault
          FROM seckill.basket_items(baskets, sale_ids, quantities, max_prices) b) l;

    RETURN QUERY
    SELECT baskets[p.n], items[p.n], coalesce(sale_ids[p.n], 0), p.result, p.order_id, p.state,
           p.expires_at, CASE WHEN p.result IN ('ok', 'replayed') THEN p.basket_id END
    FROM seckill.purchase(batch) p;
END
$$;
COMMENT ON FUNCTION seckill.check_out
IS 'private: answers baskets whose arrays fit together and begin at 1';

CREATE OR REPLACE FUNCTION seckill_checkout(
    buyer_id text, sale_ids bigint[], quantities int[] DEFAULT NULL, tokens text[] DEFAULT NULL,
    request_id text DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (n int, sale_id bigint, result text, order_id bigint, state text,
               expires_at timestamptz, basket_id bigint)
LANGUAGE plpgsql ROWS 3 SECURITY DEFINER SET search_path = pg_catalog, pg_temp @planning@ AS $$
DECLARE
    baskets int[];
    fault text;
BEGIN
    PERFORM seckill.require_writable('seckill_checkout()');
    quantities := seckill.checked_quantities(sale_ids, quantities, tokens, max_prices);
    PERFORM seckill.require_buyer(buyer_id), seckill.require_length('request_id', request_id, 128);

    baskets := array_fill(1, ARRAY[cardinality(sale_ids)]);
    fault := coalesce(seckill.size_fault(cardinality(sale_ids)),
                      (SELECT l.fault
                       FROM seckill.basket_items(baskets, sale_ids, quantities, max_prices) l
                       WHERE l.fault IS NOT NULL ORDER BY l.n LIMIT 1));
    IF fault IS NOT NULL THEN
        PERFORM seckill.reject('sale_ids', fault);
    END IF;

    RETURN QUERY SELECT c.n, c.sale_id, c.result, c.order_id, c.state, c.expires_at, c.basket_id
                 FROM seckill.check_out(ARRAY[buyer_id], ARRAY[request_id], baskets, sale_ids[:],
                                        quantities, tokens, max_prices) c;
END
$$;
COMMENT ON FUNCTION seckill_checkout IS 'buy every item of a basket, or none';

CREATE OR REPLACE FUNCTION seckill_checkout_batch(
    buyer_ids text[], request_ids text[], baskets int[], sale_ids bigint[],
    quantities int[] DEFAULT NULL, tokens text[] DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (basket int, n int, sale_id bigint, result text, order_id bigint, state text,
               expires_at timestamptz, basket_id bigint)
LANGUAGE plpgsql ROWS 100 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    astray bigint;
BEGIN
    PERFORM seckill.require_writable('seckill_checkout_batch()'),
            seckill.require_array('buyer_ids', buyer_ids),
            seckill.require_array('request_ids', request_ids, 'buyer_ids', cardinality(buyer_ids));
    quantities := seckill.checked_quantities(sale_ids, quantities, tokens, max_prices);
    PERFORM seckill.require_array('baskets', baskets, 'sale_ids', cardinality(sale_ids));

    SELECT min(l.n) INTO astray
    FROM (SELECT a.n, a.basket BETWEEN lag(a.basket, 1, 1) OVER () AND cardinality(buyer_ids) AS fits
          FROM unnest(baskets, sale_ids) WITH ORDINALITY AS a (basket, sale_id, n)) l
    WHERE l.fits IS NOT TRUE;
    IF astray IS NOT NULL THEN
        PERFORM seckill.reject(
            'baskets', 'baskets must give each item''s position in buyer_ids, in ascending order',
            format('Element %s does not.', astray));
    END IF;

    RETURN QUERY SELECT * FROM seckill.check_out(buyer_ids[:], request_ids[:], baskets[:], sale_ids[:],
                                                 quantities, tokens, max_prices);
END
$$;
COMMENT ON FUNCTION seckill_checkout_batch
IS 'many baskets, as if one by one; baskets gives each item the position of its buyer';

