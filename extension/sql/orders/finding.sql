-- Looking orders up.

CREATE OR REPLACE FUNCTION seckill_result(sale_id bigint, buyer_id text, request_id text DEFAULT NULL)
RETURNS SETOF seckill.orders
LANGUAGE plpgsql STABLE ROWS 1 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(buyer_id IS NOT NULL, 'buyer_id must not be null');

    -- Two statements, so that each has a generic plan that uses all of the index that it can.
    IF request_id IS NULL THEN
        RETURN QUERY SELECT * FROM seckill.orders o
                     WHERE o.sale_id = sale_id AND o.buyer_id = buyer_id COLLATE "C"
                     ORDER BY o.created_at, o.order_id;
    ELSE
        RETURN QUERY SELECT * FROM seckill.orders o
                     WHERE o.sale_id = sale_id AND o.buyer_id = buyer_id COLLATE "C"
                       AND o.request_id = request_id COLLATE "C";
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_result IS 'a buyer''s orders in a sale, or the order of one request';

CREATE OR REPLACE FUNCTION seckill_orders_of(buyer_id text) RETURNS SETOF seckill.orders
LANGUAGE plpgsql STABLE ROWS 10 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    PERFORM seckill.require(buyer_id IS NOT NULL, 'buyer_id must not be null');
    RETURN QUERY SELECT * FROM seckill.orders o WHERE o.buyer_id = buyer_id COLLATE "C"
                 ORDER BY o.created_at, o.order_id;
END
$$;
COMMENT ON FUNCTION seckill_orders_of IS 'a buyer''s orders in all sales, oldest first';

