-- After the purchase: changing one order, and its basket with it.

CREATE OR REPLACE FUNCTION seckill.lock_items(id bigint, number bigint, owner text,
    OUT named seckill.orders, OUT items seckill.orders[], OUT is_whole boolean)
LANGUAGE plpgsql AS $$
DECLARE
    seen record;
    item seckill.orders;
BEGIN
    SELECT o.buyer_id, o.basket_id, l.* INTO seen
    FROM seckill.order_named(id, number) o,
         LATERAL (SELECT count(*) = count(s.scope_id) AS is_whole,
                         array_agg(s.scope_id) FILTER (WHERE s.scope_id IS NOT NULL) AS scope_ids,
                         array_agg(l.sale_id ORDER BY l.n)
                             FILTER (WHERE s.scope_id IS NOT NULL) AS sale_ids,
                         array_agg(l.order_id ORDER BY l.n)
                             FILTER (WHERE s.scope_id IS NOT NULL) AS order_ids
                  FROM seckill.items_of(o) l
                       LEFT JOIN LATERAL (SELECT s.* FROM seckill.order_named(l.sale_id, l.order_id),
                                                          seckill.scope_id_of(l.sale_id) s) s ON true) l;
    IF NOT FOUND OR seen.buyer_id <> owner THEN
        RETURN;
    ELSIF seen.is_whole AND seen.sale_ids IS NULL THEN
        RAISE data_corrupted USING MESSAGE = format('basket %s is missing', seen.basket_id),
            HINT = 'If the database is being restored, wait until that has finished.';
    END IF;

    PERFORM seckill.lock_buyers(seen.scope_ids,
                                array_fill(seen.buyer_id, ARRAY[cardinality(seen.scope_ids)]))
    WHERE seen.scope_ids IS NOT NULL;
    FOR n IN 1 .. coalesce(cardinality(seen.sale_ids), 0) LOOP
        -- If the buyer has been renamed meanwhile, these are the wrong locks.
        item := seckill.try_locking_order(seen.sale_ids[n], seen.order_ids[n]);
        IF item.buyer_id IS DISTINCT FROM seen.buyer_id THEN
            PERFORM seckill.give_way('order', seen.sale_ids[n], seen.order_ids[n]);
        ELSIF item.sale_id = id THEN
            named := item;
        END IF;
        items := items || item;
    END LOOP;
    is_whole := seen.is_whole;
END
$$;
COMMENT ON FUNCTION seckill.lock_items
IS 'private: locks an order, its basket and its buyer; NULLs if there is none, or it is not the owner''s';

-- A hold is cancelled with its whole basket, and a confirmed order alone.
CREATE OR REPLACE FUNCTION seckill.settle(action text, id bigint, number bigint, owner text DEFAULT NULL,
    payment text DEFAULT NULL, restock boolean DEFAULT true, if_state text DEFAULT NULL,
    held_until timestamptz DEFAULT NULL, units int DEFAULT NULL, amount numeric DEFAULT NULL,
    currency text DEFAULT NULL, refund boolean DEFAULT true)
RETURNS text
LANGUAGE plpgsql @planning@ AS $$
DECLARE
    called_at CONSTANT timestamptz := clock_timestamp();
    tries int := 0;
    locked record;
    named seckill.orders;
BEGIN
    IF id IS NULL OR number IS NULL THEN
        PERFORM seckill.require(id IS NOT NULL, 'sale_id must not be null'),
                seckill.require(false, 'order_id must not be null');
    END IF;

    LOOP
        BEGIN
            locked := seckill.lock_items(id, number, owner);
            named := locked.named;
            IF named.order_id IS NULL THEN
                RETURN 'no_such_order';
            ELSIF action = 'confirm' THEN
                RETURN seckill.confirm(named, locked.items, locked.is_whole, payment, amount, currency);
            ELSIF action = 'cancel' AND named.state IN ('held', 'confirmed')
                  AND named.state = coalesce(if_state, named.state)
                  AND coalesce(named.payment_ref = payment COLLATE "C", payment IS NULL) THEN
                PERFORM seckill.change_orders(
                    'cancelled', CASE named.state WHEN 'held' THEN locked.items ELSE ARRAY[named] END,
                    restock AND seckill.can_restock(id, number));
                IF named.state = 'confirmed' THEN
                    PERFORM seckill.book_loss(id, number, named.quantity - named.returned, 'cancelled', refund);
                END IF;
                RETURN 'cancelled';
            ELSIF action = 'extend' AND named.state = 'held'
                  AND named.expires_at IS DISTINCT FROM held_until THEN
                PERFORM seckill.change_orders('extended', locked.items, held_until => held_until);
            ELSIF action = 'return' AND named.state <> 'confirmed' THEN
                RETURN 'not_confirmed';
            ELSIF action = 'return' AND units > named.quantity - named.returned THEN
                RETURN 'too_many';
            ELSIF action = 'return' THEN
                PERFORM seckill.change_orders('returned', ARRAY[named], restock, units);
                RETURN 'returned';
            END IF;
            RETURN named.state;
        EXCEPTION WHEN SQLSTATE 'SK001' THEN
            tries := tries + 1;
            PERFORM seckill.wait_for(SQLERRM, called_at, tries);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.settle IS 'private: confirms, cancels, extends or returns an order';

CREATE OR REPLACE FUNCTION seckill_confirm(sale_id bigint, order_id bigint, payment_ref text DEFAULT NULL,
                                           amount numeric DEFAULT NULL, currency text DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require_writable('seckill_confirm()'),
            seckill.require_length('payment_ref', payment_ref, 256);
    RETURN seckill.settle('confirm', sale_id, order_id, payment => payment_ref, amount => amount,
                          currency => currency);
END
$$;
COMMENT ON FUNCTION seckill_confirm
IS 'report a payment: confirmed, refund_needed, cancelled or no_such_order';

CREATE OR REPLACE FUNCTION seckill_cancel(
    sale_id bigint, order_id bigint, restock boolean DEFAULT true, if_state text DEFAULT NULL,
    if_payment_ref text DEFAULT NULL, refund boolean DEFAULT true)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require_writable('seckill_cancel()'),
            seckill.require(restock IS NOT NULL, 'restock must not be null'),
            seckill.require(coalesce(if_state IN ('held', 'confirmed', 'cancelled', 'expired'), true),
                            'if_state must be held, confirmed, cancelled or expired'),
            seckill.require(refund IS NOT NULL, 'refund must not be null');
    RETURN seckill.settle('cancel', sale_id, order_id, restock => restock, if_state => if_state,
                          payment => if_payment_ref, refund => refund);
END
$$;
COMMENT ON FUNCTION seckill_cancel
IS 'cancel an order, and put its units back on sale or write them off';

CREATE OR REPLACE FUNCTION seckill_release(sale_id bigint, order_id bigint, buyer_id text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require_writable('seckill_release()'), seckill.require_buyer(buyer_id);
    RETURN seckill.settle('cancel', sale_id, order_id, owner => buyer_id, if_state => 'held');
END
$$;
COMMENT ON FUNCTION seckill_release IS 'give up a buyer''s own hold; returns the order''s state';

CREATE OR REPLACE FUNCTION seckill_extend(sale_id bigint, order_id bigint, expires_at timestamptz)
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require_writable('seckill_extend()'),
            seckill.require(expires_at IS NOT NULL, 'expires_at must not be null');
    IF NOT isfinite(expires_at) THEN
        RAISE invalid_parameter_value USING MESSAGE = 'expires_at must be finite',
            HINT = 'To keep an order for good, confirm it.',
            SCHEMA = 'seckill', CONSTRAINT = 'invalid', COLUMN = 'expires_at';
    END IF;
    RETURN seckill.settle('extend', sale_id, order_id, held_until => expires_at);
END
$$;
COMMENT ON FUNCTION seckill_extend IS 'move the end of a hold; returns the order''s state';

CREATE OR REPLACE FUNCTION seckill.take_back(sale_id bigint, order_id bigint, quantity int,
                                             restock boolean)
RETURNS text
LANGUAGE sql RETURN seckill.settle('return', sale_id, order_id, restock => restock, units => quantity);
COMMENT ON FUNCTION seckill.take_back IS 'private: returns units of a paid order';

