-- Putting the units of lapsed holds back on sale.
--
-- One transaction expires orders of many buyers and sales, and so holds rows while it goes on. It
-- therefore waits for nobody: what is in use is passed over, and left for the next sweep.

-- Plain orders come first, by sale, so that their events make long runs.
CREATE OR REPLACE FUNCTION seckill.lock_lapsed(due seckill.orders[]) RETURNS seckill.orders[]
LANGUAGE plpgsql AS $$
DECLARE
    items seckill.orders[];
    units bigint[];
    are_free boolean[];
BEGIN
    SELECT array_agg(l.item), array_agg(l.unit),
           seckill.try_locking_buyers(array_agg(l.scope_id), array_agg(l.buyer_id))
    INTO items, units, are_free
    FROM (SELECT CASE WHEN d.basket_id IS NULL THEN d.named
                      ELSE seckill.try_locking_order(l.sale_id, l.order_id) END AS item,
                 d.unit, s.scope_id, d.buyer_id
          FROM (SELECT DISTINCT ON (unit) coalesce(o.basket_id, o.order_id) AS unit, o AS named, o.*
                FROM unnest(due) o ORDER BY unit, o.sale_id) d,
               seckill.items_of(d.named) l, seckill.order_named(l.sale_id, l.order_id),
               seckill.scope_id_of(l.sale_id) s
          ORDER BY d.basket_id IS NOT NULL, d.sale_id, d.order_id, l.n) l;

    RETURN ARRAY(
        SELECT items[l.n]
        FROM (SELECT n, bool_and(are_free[n] AND (items[n]).order_id IS NOT NULL)
                            OVER (PARTITION BY units[n]) AS is_whole
              FROM generate_subscripts(items, 1) AS n) l
        WHERE l.is_whole ORDER BY l.n);
END
$$;
COMMENT ON FUNCTION seckill.lock_lapsed
IS 'private: of these locked holds, those whose buyer and whole basket could be locked too';

CREATE OR REPLACE FUNCTION seckill.expire_orders(items seckill.orders[]) RETURNS int
LANGUAGE plpgsql AS $$
DECLARE
    busy bigint;
BEGIN
    WHILE items <> '{}' LOOP
        BEGIN
            PERFORM seckill.change_orders('expired', items);
            EXIT;
        EXCEPTION WHEN SQLSTATE 'SK001' THEN
            busy := split_part(SQLERRM, ' ', 2);
            items := ARRAY(
                SELECT l FROM unnest(items) l
                WHERE coalesce(l.basket_id, l.order_id) NOT IN (
                    SELECT coalesce(b.basket_id, b.order_id)
                    FROM unnest(items) b LEFT JOIN LATERAL seckill.scope_id_of(b.sale_id) s ON true
                    WHERE busy IN (b.sale_id, s.scope_id) OR s.scope_id IS NULL));
        END;
    END LOOP;
    RETURN cardinality(items);
END
$$;
COMMENT ON FUNCTION seckill.expire_orders
IS 'private: expires locked holds, but for sales with no free lane';

CREATE OR REPLACE FUNCTION seckill.expire_holds(sale_ids bigint[], order_ids bigint[],
                                                are_in_baskets boolean[])
RETURNS bigint
LANGUAGE plpgsql @planning@ AS $$
BEGIN
    RETURN seckill.expire_orders(seckill.lock_lapsed(ARRAY(
        SELECT o FROM unnest(sale_ids, order_ids) AS h (sale_id, order_id),
                      seckill.try_locking_order(h.sale_id, h.order_id) o
        WHERE o.state = 'held' AND o.expires_at <= clock_timestamp())));
END
$$;
COMMENT ON FUNCTION seckill.expire_holds
IS 'private: expires those of these holds that have lapsed and are free';

-- Those that it cannot have do not count towards max_orders, which only whole baskets can take it past.
CREATE OR REPLACE FUNCTION seckill_expire(sale_id bigint DEFAULT NULL, max_orders int DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp @planning@ AS $$
#variable_conflict use_variable
DECLARE
    called_at CONSTANT timestamptz := clock_timestamp();
    ids CONSTANT bigint[] :=
        ARRAY(SELECT m.sale_id FROM seckill.sale_data m WHERE m.group_id = sale_id) || sale_id;
    since timestamptz := '-infinity';
    passed bigint[] := '{}';
    due seckill.orders[];
    expired bigint := 0;
BEGIN
    PERFORM seckill.require_writable('seckill_expire()'),
            seckill.require(coalesce(max_orders >= 1, true), 'max_orders must be at least 1');

    IF NOT seckill.may_sweep() THEN
        RETURN 0;
    END IF;

    WHILE coalesce(expired < max_orders, true) LOOP
        due := ARRAY(SELECT o FROM seckill.orders o
                     WHERE o.state = 'held' AND o.expires_at BETWEEN since AND called_at
                       AND (sale_id IS NULL OR o.sale_id = ANY (ids))
                       AND o.order_id NOT IN (SELECT unnest(passed))
                     ORDER BY o.expires_at LIMIT least(max_orders - expired, 1024)
                     FOR NO KEY UPDATE SKIP LOCKED);
        EXIT WHEN due = '{}';
        expired := expired + seckill.expire_orders(seckill.lock_lapsed(due));
        since := (due[cardinality(due)]).expires_at;
        passed := passed || ARRAY(SELECT o.order_id
                                  FROM unnest(due) d, seckill.order_named(d.sale_id, d.order_id) o
                                  WHERE o.state = 'held');
    END LOOP;
    RETURN expired;
END
$$;
COMMENT ON FUNCTION seckill_expire IS 'put lapsed holds back on sale; returns the orders expired';

