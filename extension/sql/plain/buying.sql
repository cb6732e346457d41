-- Buying: arguments in, rows out.

CREATE OR REPLACE FUNCTION seckill_execute(
    sale_id bigint, buyer_id text, token text DEFAULT NULL, quantity int DEFAULT 1,
    request_id text DEFAULT NULL, max_price numeric DEFAULT NULL)
RETURNS seckill.outcome
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp @planning@ AS $$
DECLARE
    answer seckill.outcome;
BEGIN
    IF current_setting('transaction_read_only') = 'on'
       OR NOT seckill.is_valid_request(buyer_id, request_id)
       OR seckill.item_fault(sale_id, quantity, max_price) IS NOT NULL THEN
        PERFORM seckill.require_writable('seckill_execute()'), seckill.require_buyer(buyer_id),
                seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
                seckill.require(quantity IS NOT NULL, 'quantity must not be null'),
                seckill.require_length('request_id', request_id, 128),
                seckill.require(false, seckill.item_fault(sale_id, quantity, max_price));
    END IF;

    answer := seckill.shortcut(sale_id, ARRAY[buyer_id], ARRAY[token], ARRAY[quantity], ARRAY[request_id],
                               ARRAY[max_price]);
    IF answer.result IS NULL THEN
        SELECT p.result, p.order_id, p.state, p.expires_at INTO answer
        FROM seckill.purchase(('orders', NULL, ARRAY[sale_id], ARRAY[buyer_id], ARRAY[request_id],
                               ARRAY[quantity], ARRAY[token], ARRAY[max_price], NULL)) p;
    END IF;
    RETURN answer;
END
$$;
COMMENT ON FUNCTION seckill_execute(bigint, text, text, int, text, numeric)
IS 'buy, or learn why not';

CREATE OR REPLACE FUNCTION seckill_execute(
    sale_id bigint, buyer_id bigint, token text DEFAULT NULL, quantity int DEFAULT 1,
    request_id text DEFAULT NULL, max_price numeric DEFAULT NULL)
RETURNS seckill.outcome
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN @extschema@.seckill_execute(sale_id, buyer_id::text, token, quantity, request_id, max_price);
END
$$;
COMMENT ON FUNCTION seckill_execute(bigint, bigint, text, int, text, numeric)
IS 'buy, or learn why not, for a buyer whose id is a number';

CREATE OR REPLACE FUNCTION seckill_execute(
    sale_id bigint, buyer_id uuid, token text DEFAULT NULL, quantity int DEFAULT 1,
    request_id text DEFAULT NULL, max_price numeric DEFAULT NULL)
RETURNS seckill.outcome
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN @extschema@.seckill_execute(sale_id, buyer_id::text, token, quantity, request_id, max_price);
END
$$;
COMMENT ON FUNCTION seckill_execute(bigint, uuid, text, int, text, numeric)
IS 'buy, or learn why not, for a buyer whose id is a uuid';

CREATE OR REPLACE FUNCTION seckill.execute_many(sale_ids bigint[], buyer_ids text[], tokens text[],
                                                quantities int[], request_ids text[],
                                                max_prices numeric[])
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
LANGUAGE plpgsql @planning@ AS $$
DECLARE
    size CONSTANT int := cardinality(buyer_ids);
    refusals text[];
    first seckill.outcome;
BEGIN
    PERFORM seckill.require_array('tokens', tokens, 'buyer_ids', size),
            seckill.require_array('quantities', quantities, 'buyer_ids', size),
            seckill.require_array('request_ids', request_ids, 'buyer_ids', size),
            seckill.require_array('max_prices', max_prices, 'buyer_ids', size);
    quantities := coalesce(quantities, array_fill(1, ARRAY[size]));
    refusals := ARRAY(
        SELECT CASE WHEN NOT seckill.is_valid_request(a.buyer_id, a.request_id)
                         OR seckill.item_fault(a.sale_id, a.quantity, a.max_price) IS NOT NULL
                    THEN 'invalid' END
        FROM unnest(sale_ids, buyer_ids, quantities, request_ids, max_prices)
                 AS a (sale_id, buyer_id, quantity, request_id, max_price));

    -- A slice begins at 1, whatever the array's bounds.
    IF size > 0 AND (sale_ids[:])[1] = ALL (sale_ids) AND array_position(refusals, 'invalid') IS NULL THEN
        first := seckill.shortcut((sale_ids[:])[1], buyer_ids, tokens, quantities[:], request_ids[:],
                                  max_prices);
    END IF;
    IF first.result IS NOT NULL THEN
        RETURN QUERY SELECT i, first.result, first.order_id + i - 1, first.state, first.expires_at
                     FROM generate_series(1, size) AS i;
    ELSE
        RETURN QUERY SELECT p.n, p.result, p.order_id, p.state, p.expires_at
                     FROM seckill.purchase(('orders', NULL, sale_ids, buyer_ids, request_ids, quantities,
                                            tokens, max_prices, refusals)) p;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.execute_many
IS 'private: answers a batch whose sales and buyers have been checked';

CREATE OR REPLACE FUNCTION seckill_execute_batch(
    sale_id bigint, buyer_ids text[], tokens text[] DEFAULT NULL, quantities int[] DEFAULT NULL,
    request_ids text[] DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
LANGUAGE plpgsql ROWS 100 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require_writable('seckill_execute_batch()'),
            seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require_array('buyer_ids', buyer_ids);
    RETURN QUERY SELECT * FROM seckill.execute_many(array_fill(sale_id, ARRAY[cardinality(buyer_ids)]),
                                                    buyer_ids, tokens, quantities, request_ids,
                                                    max_prices);
END
$$;
COMMENT ON FUNCTION seckill_execute_batch IS 'buy for many buyers, as if one by one in array order';

CREATE OR REPLACE FUNCTION seckill_execute_many(
    sale_ids bigint[], buyer_ids text[], tokens text[] DEFAULT NULL, quantities int[] DEFAULT NULL,
    request_ids text[] DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
LANGUAGE plpgsql ROWS 100 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require_writable('seckill_execute_many()'),
            seckill.require_array('buyer_ids', buyer_ids),
            seckill.require(sale_ids IS NOT NULL, 'sale_ids must not be null'),
            seckill.require_array('sale_ids', sale_ids, 'buyer_ids', cardinality(buyer_ids));
    RETURN QUERY SELECT * FROM seckill.execute_many(sale_ids, buyer_ids, tokens, quantities, request_ids,
                                                    max_prices);
END
$$;
COMMENT ON FUNCTION seckill_execute_many IS 'a batch in which each buyer names a sale';

CREATE OR REPLACE FUNCTION seckill.offer(sale_ids bigint[], buyer_ids text[], quantities int[])
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
LANGUAGE plpgsql @planning@ AS $$
BEGIN
    RETURN QUERY SELECT p.n, p.result, p.order_id, p.state, p.expires_at
                 FROM seckill.purchase(('offers', NULL, sale_ids, buyer_ids, NULL, quantities, NULL,
                                        NULL, NULL)) p;
END
$$;
COMMENT ON FUNCTION seckill.offer
IS 'private: holds units for those in a line; no rows if it would have to wait';

