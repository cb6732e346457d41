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

-- A call that is open may yet write an event or a refund, and it has locked one of the lot's orders.
-- They are taken in the order of their key, as seckill.lock_lot() and an erasure take them.
CREATE OR REPLACE FUNCTION seckill.lock_orders(ids bigint[], OUT other_sale_ids bigint[], OUT other_order_ids bigint[])
LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    sale record;
BEGIN
    SELECT array_agg(i.sale_id), array_agg(i.order_id) INTO other_sale_ids, other_order_ids
    FROM (SELECT DISTINCT i.sale_id, i.order_id
          FROM seckill.order_data o, seckill.items_with(o.sale_id, o.order_id) i
          WHERE o.sale_id = ANY (ids) AND o.basket_id IS NOT NULL AND i.sale_id <> ALL (ids)) i;

    FOR sale IN SELECT k.id, array_agg(k.number) AS numbers
                FROM unnest(other_sale_ids || ids, other_order_ids) AS k (id, number) GROUP BY k.id ORDER BY k.id
    LOOP
        IF sale.id = ANY (ids) THEN
            PERFORM FROM seckill.order_data WHERE sale_id = sale.id ORDER BY order_id FOR NO KEY UPDATE;
        ELSE
            PERFORM FROM seckill.order_data WHERE sale_id = sale.id AND order_id = ANY (sale.numbers)
            ORDER BY order_id FOR NO KEY UPDATE;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.lock_orders
IS 'private: locks the orders of these sales, and those of other sales that share their baskets';

CREATE OR REPLACE FUNCTION seckill.refuse_open_money(sale_id bigint, ids bigint[], if_sold bigint, sold bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    due CONSTANT bigint := count(*) FROM seckill.refund_data r
                           WHERE r.sale_id = ANY (ids) AND r.state = 'due' AND r.reason <> 'no_order';
BEGIN
    IF due > 0 THEN
        RAISE object_in_use USING
            MESSAGE = format('cannot drop sale %s while refunds are due', sale_id),
            DETAIL = format('Refunds due: %s.', due),
            HINT = 'Pay them out, and mark each with seckill_refunded().',
            SCHEMA = 'seckill', CONSTRAINT = 'refunds_due';
    ELSIF if_sold IS NULL AND EXISTS (SELECT FROM seckill.order_data o
                                      WHERE o.sale_id = ANY (ids) AND o.state = 'confirmed' AND o.returned < o.quantity
                                        AND (o.paid_at IS NOT NULL OR o.price > 0)) THEN
        RAISE object_in_use USING
            MESSAGE = format('cannot drop sale %s, which has paid orders, without if_sold', sale_id),
            DETAIL = format('Units sold: %s.', sold),
            HINT = 'Copy the orders that you want to keep, then pass the units sold as if_sold.',
            SCHEMA = 'seckill', CONSTRAINT = 'paid_orders';
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.refuse_open_money IS 'private: raises SQLSTATE 55006 for due refunds or paid orders';

-- Strays belong to no sale, though they have the id of one, and stay.
CREATE OR REPLACE FUNCTION seckill.delete_orders(ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH rejected AS (
        DELETE FROM seckill.rejected_payments r USING seckill.order_data o
        WHERE r.sale_id = ANY (ids) AND (o.sale_id, o.order_id) = (r.sale_id, r.order_id) RETURNING r.payment_ref
    )
    INSERT INTO seckill.orderless_refs
    SELECT ref FROM (TABLE rejected
                     UNION SELECT payment_ref FROM seckill.order_data WHERE sale_id = ANY (ids)
                     UNION SELECT unnest(failed_refs) FROM seckill.refund_data WHERE sale_id = ANY (ids)) AS r (ref)
    WHERE ref <> '' ORDER BY 1 ON CONFLICT DO NOTHING;

    -- A basket and its payments stay for as long as any of its items does.
    WITH baskets AS (
        DELETE FROM seckill.baskets b USING seckill.order_data o
        WHERE o.sale_id = ANY (ids)
          AND (b.buyer_id, b.request_id, b.basket_id)
              = (o.buyer_id, coalesce(o.request_id, ''), o.basket_id)
          AND NOT EXISTS (SELECT FROM unnest(b.sale_ids, b.order_ids) AS item (sale_id, order_id)
                                      JOIN seckill.order_data USING (sale_id, order_id)
                          WHERE item.sale_id <> ALL (ids))
        RETURNING b.sale_ids[1] AS sale_id, b.basket_id AS order_id
    ), lots AS (
        TABLE baskets
        UNION ALL
        SELECT sale_id, order_id FROM seckill.order_data WHERE sale_id = ANY (ids) AND basket_id IS NULL
    ), waivers AS (
        DELETE FROM seckill.waivers w USING lots WHERE (w.lot_sale_id, w.lot_id) = (lots.sale_id, lots.order_id)
    )
    DELETE FROM seckill.payment_data p USING lots WHERE (p.lot_sale_id, p.lot_id) = (lots.sale_id, lots.order_id);

    WITH refunds AS (DELETE FROM seckill.refund_data WHERE sale_id = ANY (ids) AND reason <> 'no_order' RETURNING *)
    UPDATE seckill.payment_data p
    SET dropped_refunds = p.dropped_refunds + r.amount, dropped_refs = p.dropped_refs || r.refs
    FROM (SELECT lot_sale_id, lot_id, coalesce(payment_ref, '') AS payment_key, array_agg(ref) AS refs,
                 coalesce(sum(amount) FILTER (WHERE n = 1), 0) AS amount
          FROM refunds, unnest(failed_refs || refund_ref) WITH ORDINALITY AS f (ref, n) GROUP BY 1, 2, 3) r
    WHERE (p.lot_sale_id, p.lot_id, p.payment_key) = (r.lot_sale_id, r.lot_id, r.payment_key);

    DELETE FROM seckill.order_data WHERE sale_id = ANY (ids);
    DELETE FROM seckill.return_data WHERE sale_id = ANY (ids);
    DELETE FROM seckill.tallies WHERE sale_id = ANY (ids);
END
$$;
COMMENT ON FUNCTION seckill.delete_orders IS 'private: deletes all orders of these sales';

CREATE OR REPLACE FUNCTION seckill.paid_for_items(payment seckill.payment_log, ids bigint[]) RETURNS numeric
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT coalesce(sum(price * quantity) FILTER (WHERE sale_id = ANY (ids)), 0)
                   + coalesce(trunc(greatest(payment.amount - payment.dropped_items - coalesce(sum(price * quantity), 0), 0)
                                    * sum(quantity) FILTER (WHERE price IS NULL AND sale_id = ANY (ids))
                                    / sum(quantity) FILTER (WHERE price IS NULL), scale(payment.amount)), 0)
            FROM seckill.items_with(payment.sale_id, payment.order_id));
END
$$;
COMMENT ON FUNCTION seckill.paid_for_items IS 'private: the share of a payment that was for these sales';

-- A basket that stays keeps its payments whole, and the shop keeps what was paid for the goods that go.
CREATE OR REPLACE FUNCTION seckill.drop_orders(ids bigint[], other_sale_ids bigint[], other_order_ids bigint[])
RETURNS void
LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    payment seckill.payment_log;
BEGIN
    PERFORM seckill.waive(i.sale_id, i.order_id, i.units)
    FROM (SELECT DISTINCT i.sale_id, i.order_id, i.quantity - i.returned AS units
          FROM unnest(other_sale_ids, other_order_ids) AS k (id, number), seckill.items_with(k.id, k.number) i
          WHERE i.sale_id = ANY (ids) AND i.state = 'confirmed' AND i.paid_at IS NULL) i;
    PERFORM seckill.book(p)
    FROM unnest(other_sale_ids, other_order_ids) AS k (id, number), seckill.payments_for(k.id, k.number) p
    WHERE NOT p.is_booked;
    UPDATE seckill.payment_data d SET dropped_items = d.dropped_items + seckill.paid_for_items(p, ids)
    FROM unnest(other_sale_ids, other_order_ids) AS k (id, number), seckill.payments_for(k.id, k.number) p
    WHERE (d.lot_sale_id, d.lot_id, d.payment_key) = (p.lot_sale_id, p.lot_id, p.payment_key);

    PERFORM seckill.freeze_events(ids);
    PERFORM seckill.delete_orders(ids);

    FOR payment IN SELECT p.* FROM unnest(other_sale_ids, other_order_ids) AS k (id, number),
                        LATERAL (SELECT * FROM seckill.payment_log p
                                 WHERE (p.sale_id, p.order_id) = (k.id, k.number) OFFSET 0) p
    LOOP
        payment.kept := payment.kept + coalesce(seckill.surplus(payment), 0);
        PERFORM seckill.book(payment);
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.drop_orders IS 'private: takes the locked orders of these sales out of the books';

CREATE OR REPLACE FUNCTION seckill_drop_sale(sale_id bigint, if_sold bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sale CONSTANT seckill.sale_data := seckill.lock_sale(sale_id);
    ids CONSTANT bigint[] := ARRAY(SELECT m.sale_id FROM seckill.sale_data m
                                   WHERE m.group_id = sale.sale_id ORDER BY 1) || sale.sale_id;
    held numeric;
    sold bigint;
    others record;
BEGIN
    -- The first counts spare a running sale a stall. The last has waited for open purchases.
    PERFORM seckill.refuse_live_holds(sale.sale_id, sum(o.quantity)) FROM seckill.order_data o
    WHERE o.sale_id = ANY (ids) AND o.state = 'held' AND o.expires_at > seckill.clock();

    -- The line comes before the orders, as it does for whoever leaves it or is erased.
    PERFORM seckill.drop_line(sale, ids);

    -- With every argument, so that no overload in that schema can match as well.
    PERFORM @extschema@.seckill_expire(sale_id, NULL::int);
    PERFORM seckill.refuse_live_holds(sale.sale_id, sum(l.held))
    FROM seckill.lanes l WHERE l.sale_id = ANY (ids[:greatest(cardinality(ids) - 1, 1)]);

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

    others := seckill.lock_orders(ids);
    PERFORM seckill.refuse_open_money(sale_id, ids, if_sold, sold);

    PERFORM seckill.leave_cap(sale, sold);
    PERFORM seckill.drop_orders(ids, others.other_sale_ids, others.other_order_ids);
    PERFORM seckill.drop_units(sale, ids);
    DELETE FROM seckill.sale_data s WHERE s.sale_id = ANY (ids);
    PERFORM seckill.record_change(id, 'drop') FROM unnest(ids) AS id;
END
$$;
COMMENT ON FUNCTION seckill_drop_sale
IS 'delete a sale and its orders, or a group and its members, unless units are held or refunds due';

