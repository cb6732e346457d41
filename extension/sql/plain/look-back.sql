-- The second step of a purchase: the stock, and the orders that the buyers have already.
--
-- An order is named by its id, or by -k if it is the k-th that this batch is to make.

CREATE OR REPLACE FUNCTION seckill.stock_for(items seckill.item[], OUT ids bigint[], OUT units bigint[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    -- Units that those who wait could be offered are not there for anyone else.
    SELECT array_agg(w.id),
           array_agg(CASE WHEN u.units > 0 AND w.has_line AND seckill.line_comes_first(w.id) THEN 0
                          ELSE u.units END)
    INTO ids, units
    FROM (SELECT a.id, a.has_line, sum(i.quantity) AS wanted
          FROM unnest(items) i,
               LATERAL (VALUES (i.sale_id, i.has_line), (i.cap_id, false)) AS a (id, has_line)
          WHERE i.refusal IS NULL AND a.id IS NOT NULL GROUP BY 1, 2) w,
         seckill.units_up_to(w.id, w.wanted) u;
END
$$;
COMMENT ON FUNCTION seckill.stock_for
IS 'private: the sales and caps that items draw on, and their units';

CREATE OR REPLACE FUNCTION seckill.look_back(way text, items seckill.item[],
    OUT have_orders boolean[], OUT in_sale bigint[], OUT in_scope bigint[], OUT latest bigint[],
    OUT untallied seckill.item[])
LANGUAGE plpgsql STABLE AS $$
DECLARE
    item seckill.item;
    position int;
    holding record;
    members bigint[];
BEGIN
    have_orders := ARRAY(
        SELECT CASE
            WHEN i.refusal = 'invalid' OR i.refusal IS NOT NULL AND i.request_id IS NULL THEN false
            WHEN EXISTS (SELECT FROM seckill.first_order(
                     i.buyer_id,
                     CASE WHEN i.per_buyer_in_group IS NULL THEN i.sale_id ELSE -9223372036854775808 END,
                     CASE WHEN i.per_buyer_in_group IS NULL THEN i.sale_id ELSE 9223372036854775807 END))
                THEN true
            ELSE way = 'baskets' AND i.n = i.first AND EXISTS (
                SELECT FROM seckill.baskets b
                WHERE (b.buyer_id, b.request_id) = (i.buyer_id COLLATE "C", i.request_id COLLATE "C")
                OFFSET 0)
        END
        FROM unnest(items) i);
    in_sale := array_fill(0::bigint, ARRAY[cardinality(items)]);
    in_scope := in_sale;
    latest := array_fill(NULL::bigint, ARRAY[cardinality(items)]);

    FOREACH position IN ARRAY array_positions(have_orders, true) LOOP
        item := items[position];
        CONTINUE WHEN item.refusal IS NOT NULL OR item.n <> item.first_in_sale
                      OR coalesce(item.per_buyer, item.per_buyer_in_group) IS NULL;
        holding := seckill.holding(item.sale_id, item.buyer_id);
        in_sale[item.n] := holding.units;
        latest[item.n] := holding.latest_id;
        members := CASE WHEN holding.lacks_tally THEN ARRAY[item.sale_id] END;
        IF item.n = item.first_in_scope AND item.per_buyer_in_group IS NOT NULL THEN
            SELECT h.units, h.untallied INTO holding
            FROM seckill.holding_in_group(item.scope_id, item.buyer_id) h;
            in_scope[item.n] := holding.units;
            members := holding.untallied;
        END IF;
        FOR member IN 1 .. coalesce(cardinality(members), 0) LOOP
            item.sale_id := members[member];
            untallied := untallied || item;
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.look_back
IS 'private: for each item whether earlier orders could matter, and what its buyer has';

CREATE OR REPLACE FUNCTION seckill.order_named(id bigint, number bigint) RETURNS SETOF seckill.orders
LANGUAGE sql STABLE AS 'SELECT * FROM seckill.orders WHERE sale_id = id AND order_id = number LIMIT 1';
COMMENT ON FUNCTION seckill.order_named
IS 'private: one order, by a probe that no plan turns into a scan';

CREATE OR REPLACE FUNCTION seckill.won_before(way text, buyer text, key text, asked bigint[],
                                              OUT sale_ids bigint[], OUT quantities int[],
                                              OUT orders bigint[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF way = 'baskets' THEN
        SELECT array_agg(o.sale_id), array_agg(o.quantity), array_agg(o.order_id)
        INTO sale_ids, quantities, orders
        FROM (SELECT * FROM seckill.baskets
              WHERE (buyer_id, request_id) = (buyer COLLATE "C", key COLLATE "C") LIMIT 1) b,
             unnest(b.sale_ids, b.order_ids) AS bought (sale_id, order_id),
             seckill.order_named(bought.sale_id, bought.order_id) o;
    END IF;
    IF orders IS NULL THEN
        SELECT ARRAY[o.sale_id], ARRAY[o.quantity], ARRAY[o.order_id] INTO sale_ids, quantities, orders
        FROM unnest(asked) AS id,
             LATERAL (SELECT * FROM seckill.order_data
                      WHERE (buyer_id, sale_id, request_id) = (buyer COLLATE "C", id, key COLLATE "C")
                      LIMIT 1) o
        LIMIT 1;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.won_before
IS 'private: the orders that a buyer''s key has won in earlier calls';

-- "item" is a request's last item, and "earlier" that of one with its key that has won in this batch.
-- The items of a sale that has been dropped since are left out of the comparison.
CREATE OR REPLACE FUNCTION seckill.repeated_orders(way text, items seckill.item[], item seckill.item,
                                                   earlier seckill.item, orders bigint[])
RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    won record;
    asked bigint[];
    matched bigint[];
    position int;
BEGIN
    FOR n IN item.first .. item.last LOOP
        asked := asked || CASE WHEN (items[n]).scope_id IS NOT NULL THEN (items[n]).sale_id END;
    END LOOP;
    IF earlier.n IS NULL THEN
        won := seckill.won_before(way, item.buyer_id, item.request_id, asked);
    ELSE
        SELECT array_agg((items[n]).sale_id) AS sale_ids, array_agg((items[n]).quantity) AS quantities,
               array_agg(orders[n]) AS orders
        INTO won FROM generate_series(earlier.first, earlier.last) AS n;
    END IF;
    IF won.orders IS NULL THEN
        RETURN NULL;
    ELSIF cardinality(won.orders) <> cardinality(array_remove(asked, NULL)) THEN
        RETURN '{}';
    END IF;

    FOR n IN 1 .. cardinality(asked) LOOP
        position := array_position(won.sale_ids, asked[n]);
        IF asked[n] IS NOT NULL
           AND won.quantities[position] IS DISTINCT FROM (items[item.first + n - 1]).quantity THEN
            RETURN '{}';
        END IF;
        matched := matched || won.orders[position];
    END LOOP;
    RETURN matched;
END
$$;
COMMENT ON FUNCTION seckill.repeated_orders
IS 'private: the order of each item of a repeat; none for a conflict, and NULL for a new key';

