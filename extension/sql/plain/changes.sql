-- The one way in which orders change after their purchase. They and their buyers are locked.

-- "what" is confirmed, cancelled or expired, which are events too; or returned or extended.
CREATE OR REPLACE FUNCTION seckill.change_orders(what text, items seckill.orders[],
    restock boolean DEFAULT true, units_returned int DEFAULT 0, held_until timestamptz DEFAULT NULL,
    payment text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    new_state CONSTANT text :=
        CASE what WHEN 'returned' THEN 'confirmed' WHEN 'extended' THEN 'held' ELSE what END;
    changed_at CONSTANT timestamptz := clock_timestamp();
    item seckill.orders;
    moves seckill.move[];
    lists text[];
    before int;
    after int;
BEGIN
    FOREACH item IN ARRAY items LOOP
        before := seckill.live_units(item.state, item.quantity, item.returned);
        after := seckill.live_units(new_state, item.quantity, item.returned + units_returned);
        moves := array_append(moves, (
            item.sale_id, (before - after) * restock::int,
            after * (new_state = 'held')::int - before * (item.state = 'held')::int,
            after * (new_state = 'confirmed')::int
                - before * (item.state = 'confirmed')::int)::seckill.move);
    END LOOP;
    IF seckill.move_units('order', moves) AND what <> 'extended' THEN
        SELECT seckill.follow_orders(
            CASE WHEN (items[1]).state = 'expired' THEN 'revived' ELSE what END, restock, array_agg(o.sale_id),
            array_agg(o.order_id), NULL, array_agg(coalesce(nullif(units_returned, 0), o.quantity)), NULL)
        INTO lists FROM unnest(items) o;
        FOR n IN 1 .. cardinality(items) LOOP
            items[n].units := coalesce(lists[n]::text[], (items[n]).units);
        END LOOP;
    END IF;

    FOREACH item IN ARRAY items LOOP
        UPDATE seckill.order_data o
        SET state = new_state, returned = o.returned + units_returned, units = item.units,
            written_off = what = 'cancelled' AND NOT restock,
            expires_at = CASE what WHEN 'expired' THEN o.expires_at ELSE held_until END,
            cancelled_at = CASE what WHEN 'cancelled' THEN changed_at END,
            payment_ref = CASE what WHEN 'confirmed' THEN payment ELSE o.payment_ref END,
            paid_at = coalesce(o.paid_at, CASE what WHEN 'confirmed' THEN changed_at END)
        WHERE (o.sale_id, o.order_id) = (item.sale_id, item.order_id);
        IF NOT FOUND THEN
            PERFORM seckill.require_written('order_data', false);
        END IF;
    END LOOP;
    PERFORM seckill.keep_tally(l.sale_id, l.buyer_id, l.order_id,
                               seckill.live_units(l.state, l.quantity, l.returned),
                               seckill.live_units(new_state, l.quantity, l.returned + units_returned))
    FROM unnest(items) l, seckill.tally_of(l.sale_id, l.buyer_id);

    -- A payment for an order that was confirmed already is no news.
    IF what = new_state AND what <> (items[1]).state AND seckill.has_consumers() THEN
        PERFORM seckill.record_events(what, ARRAY(
            SELECT (l.sale_id, l.order_id, l.buyer_id, l.quantity - l.returned, new_state,
                    CASE what WHEN 'confirmed' THEN payment ELSE l.payment_ref END)::seckill.event
            FROM unnest(items) l));
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.change_orders
IS 'private: changes orders, with their lanes, tallies and events';

CREATE OR REPLACE FUNCTION seckill.items_of(named seckill.orders)
RETURNS TABLE (sale_id bigint, order_id bigint, n bigint)
LANGUAGE sql STABLE AS $$
    SELECT (named).sale_id, (named).order_id, 1 WHERE (named).basket_id IS NULL
    UNION ALL
    SELECT item.*
    FROM (SELECT * FROM seckill.baskets b
          WHERE (b.buyer_id, b.request_id, b.basket_id)
                = ((named).buyer_id, coalesce((named).request_id, ''), (named).basket_id) LIMIT 1) b,
         unnest(b.sale_ids, b.order_ids) WITH ORDINALITY AS item
$$;
COMMENT ON FUNCTION seckill.items_of IS 'private: the items of an order''s basket, or itself alone';

CREATE OR REPLACE FUNCTION seckill.try_locking_order(id bigint, number bigint) RETURNS seckill.orders
LANGUAGE plpgsql AS $$
DECLARE
    locked seckill.orders;
BEGIN
    SELECT * INTO locked FROM seckill.orders WHERE (sale_id, order_id) = (id, number)
    FOR NO KEY UPDATE SKIP LOCKED;
    RETURN locked;
END
$$;
COMMENT ON FUNCTION seckill.try_locking_order
IS 'private: an order as it is now, or NULLs if it is in use';

CREATE OR REPLACE FUNCTION seckill.scope_id_of(id bigint) RETURNS TABLE (scope_id bigint)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT coalesce(group_id, sale_id) FROM seckill.sale_data WHERE sale_id = id LIMIT 1;
END;
COMMENT ON FUNCTION seckill.scope_id_of
IS 'private: a row with the id of a sale''s group, or else its own';

