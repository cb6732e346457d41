-- Deleting a sale or a group, with all that belongs to it.

CREATE OR REPLACE FUNCTION seckill.refuse_live_holds(sale_id bigint, units_held numeric) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF units_held <> 0 THEN
        RAISE object_in_use USING
            MESSAGE = format('cannot drop sale %s while units are held', sale_id),
            DETAIL = format('Units waiting for payment: %s.', units_held),
            HINT = 'Close the sale, then cancel its held orders or let them lapse.',
            SCHEMA = 'seckill', CONSTRAINT = 'live_holds';
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.refuse_live_holds IS 'private: raises SQLSTATE 55006 unless none is held';

-- What a member sold stays taken from the cap, as if the cap had been that much smaller.
CREATE OR REPLACE FUNCTION seckill.leave_cap(member seckill.sale_data, sold bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE seckill.sale_data g
    SET supplied = g.supplied - sold - (SELECT coalesce(sum(w.units), 0) FROM seckill.write_offs w
                                        WHERE w.sale_id = member.sale_id)
    WHERE g.sale_id = member.group_id AND g.supplied IS NOT NULL;
    IF FOUND THEN
        PERFORM seckill.write_off_sold(member.group_id, sold);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.leave_cap IS 'private: takes a member''s orders out of its group''s books';

CREATE OR REPLACE FUNCTION seckill.delete_orders(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- A basket stays for as long as any of its lines does.
    DELETE FROM seckill.baskets b USING seckill.order_data o
    WHERE o.sale_id = ANY (ids)
      AND (b.buyer_id, b.request_id, b.basket_id)
          = (o.buyer_id, coalesce(o.request_id, ''), o.basket_id)
      AND NOT EXISTS (SELECT FROM unnest(b.sale_ids, b.order_ids) AS line (sale_id, order_id)
                                  JOIN seckill.order_data USING (sale_id, order_id)
                      WHERE line.sale_id <> ALL (ids));
    DELETE FROM seckill.order_data WHERE sale_id = ANY (ids);
    DELETE FROM seckill.return_data WHERE sale_id = ANY (ids);
    DELETE FROM seckill.rejected_payments WHERE sale_id = ANY (ids);
    DELETE FROM seckill.tallies WHERE sale_id = ANY (ids);
END
$$;
COMMENT ON FUNCTION seckill.delete_orders IS 'private: deletes all orders of these sales';

CREATE OR REPLACE FUNCTION seckill_drop_sale(sale_id bigint, if_sold bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sale CONSTANT seckill.sale_data := seckill.lock_sale(sale_id);
    ids CONSTANT bigint[] := ARRAY(SELECT m.sale_id FROM seckill.sale_data m
                                   WHERE m.group_id = sale.sale_id ORDER BY 1) || sale.sale_id;
    held numeric;
    sold bigint;
BEGIN
    -- With every argument, so that no overload in that schema can match as well.
    PERFORM @extschema@.seckill_expire(sale_id, NULL::int);

    -- The first count spares a running sale a stall. The second has waited for open purchases.
    PERFORM seckill.refuse_live_holds(sale.sale_id, sum(l.held))
    FROM seckill.lanes l WHERE l.sale_id = ANY (ids[:greatest(cardinality(ids) - 1, 1)]);

    PERFORM seckill.drop_line(sale, ids);

    -- From here on, a call about one of the orders waits for this transaction.
    DELETE FROM seckill.secrets k WHERE k.sale_id = ANY (ids);
    SELECT sum(l.held) FILTER (WHERE NOT s.is_group), sum(l.sold) FILTER (WHERE NOT s.is_group)
    INTO held, sold
    FROM (SELECT * FROM seckill.sale_data s WHERE s.sale_id = ANY (ids) AND s.supplied IS NOT NULL
          ORDER BY s.is_group, s.sale_id) s,
         seckill.remove_lanes(s.sale_id) l;
    PERFORM seckill.refuse_live_holds(sale_id, held);
    IF coalesce(sold, 0) <> if_sold THEN
        RAISE object_in_use USING
            MESSAGE = format('sale %s has sold %s units, not %s', sale_id, coalesce(sold, 0), if_sold),
            SCHEMA = 'seckill', CONSTRAINT = 'changed';
    END IF;

    PERFORM seckill.leave_cap(sale, sold);
    PERFORM seckill.delete_orders(ids);
    DELETE FROM seckill.sale_data s WHERE s.sale_id = ANY (ids);
    PERFORM seckill.record_change(id, 'drop') FROM unnest(ids) AS id;
END
$$;
COMMENT ON FUNCTION seckill_drop_sale
IS 'delete a sale and its orders, or a group and its members, unless units are held';

