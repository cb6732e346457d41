-- Taking back units of a paid order.

CREATE OR REPLACE FUNCTION seckill_return(sale_id bigint, order_id bigint, quantity int,
                                          return_ref text, restock boolean DEFAULT true,
                                          refund boolean DEFAULT true, units text[] DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    answer text;
    earlier record;
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(order_id IS NOT NULL, 'order_id must not be null'),
            seckill.require(quantity >= 1, 'quantity must be at least 1'),
            seckill.require(octet_length(return_ref) BETWEEN 1 AND 256,
                            'return_ref must be 1 to 256 bytes long'),
            seckill.require(restock IS NOT NULL, 'restock must not be null'),
            seckill.require(refund IS NOT NULL, 'refund must not be null');

    restock := seckill.prepare_return(sale_id, quantity, return_ref, units) AND restock;

    -- The row comes first, so that a second notice waits here, holding nothing.
    INSERT INTO seckill.return_data (sale_id, order_id, returned_at, quantity, restocked, return_ref, units)
    VALUES (sale_id, order_id, clock_timestamp(), quantity, restock, return_ref, units)
    ON CONFLICT ON CONSTRAINT return_data_pkey DO NOTHING;
    IF NOT FOUND THEN
        SELECT r.quantity, r.units INTO earlier FROM seckill.return_data r
        WHERE (r.sale_id, r.order_id, r.return_ref) = (sale_id, order_id, return_ref COLLATE "C");
        PERFORM seckill.require(earlier.quantity = quantity,
                                format('return_ref has been used for a quantity of %s', earlier.quantity)),
                seckill.require(coalesce(units <@ earlier.units, true), 'return_ref has been used for other units');
        PERFORM @extschema@.seckill_await_standby();
        RETURN 'returned';
    END IF;

    answer := seckill.take_back(sale_id, order_id, quantity, restock);
    IF answer <> 'returned' THEN
        DELETE FROM seckill.return_data r
        WHERE (r.sale_id, r.order_id, r.return_ref) = (sale_id, order_id, return_ref COLLATE "C");
        RETURN answer;
    END IF;

    PERFORM seckill.emit_order('returned', sale_id, order_id, quantity, jsonb_build_object('units', r.units))
    FROM seckill.return_data r
    WHERE (r.sale_id, r.order_id, r.return_ref) = (sale_id, order_id, return_ref COLLATE "C");
    PERFORM seckill.book_loss(sale_id, order_id, quantity, 'returned', refund);
    RETURN answer;
END
$$;
COMMENT ON FUNCTION seckill_return
IS 'take back units of a paid order, once: returned, too_many, not_confirmed or no_such_order';

