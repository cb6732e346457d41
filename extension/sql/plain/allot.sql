-- The third step of a purchase: every request's answer, as if they came one by one.

-- A contender is an item that had a chance of a unit. A regular is a buyer with earlier orders.
DROP TYPE IF EXISTS seckill.allotment CASCADE;
CREATE TYPE seckill.allotment AS (
    results text[], orders bigint[], new_orders int, contenders int[], has_regulars boolean,
    untallied seckill.item[], old_orders seckill.orders[]);
COMMENT ON TYPE seckill.allotment IS 'private: the answers to a batch, and what it takes to give them';

-- STABLE, so that the stock, the line and the buyers' orders are those of one moment.
CREATE OR REPLACE FUNCTION seckill.allot(way text, items seckill.item[]) RETURNS seckill.allotment
LANGUAGE plpgsql STABLE AS $$
DECLARE
    stock CONSTANT record := seckill.stock_for(items);
    past CONSTANT record := seckill.look_back(way, items);
    stock_ids CONSTANT bigint[] := stock.ids;
    available CONSTANT bigint[] := stock.units;
    remaining bigint[] := stock.units;
    have_orders CONSTANT boolean[] := past.have_orders;
    in_sale bigint[] := past.in_sale;
    in_scope bigint[] := past.in_scope;
    latest bigint[] := past.latest;
    won_by int[] := array_fill(NULL::int, ARRAY[cardinality(items)]);

    results text[] := array_fill(NULL::text, ARRAY[cardinality(items)]);
    orders bigint[] := array_fill(NULL::bigint, ARRAY[cardinality(items)]);
    new_orders int := 0;
    contenders int[] := '{}';

    item seckill.item;
    undone seckill.item;
    own int;
    cap int;
    result text;
    is_whole boolean := true;
    may_repeat boolean := false;
    repeated bigint[];
BEGIN
    FOREACH item IN ARRAY items LOOP
        result := item.refusal;
        IF result IS NULL THEN
            own := array_position(stock_ids, item.sale_id);
            cap := array_position(stock_ids, item.cap_id);
            -- The order of these tests is the order of precedence among results.
            result := CASE
                WHEN in_sale[item.first_in_sale] + item.quantity > item.per_buyer
                     OR in_scope[item.first_in_scope] + item.quantity > item.per_buyer_in_group
                    THEN 'limit_reached'
                WHEN least(remaining[own], remaining[cap]) >= item.quantity THEN 'ok'
                WHEN item.is_drawn THEN 'entry_required'
                WHEN least(remaining[own], remaining[cap]) = 0 THEN 'sold_out'
                ELSE 'insufficient_stock'
            END;
            IF result = 'limit_reached' THEN
                orders[item.n] := latest[item.first_in_sale];
            ELSIF least(available[own], available[cap]) > 0 THEN
                contenders := array_append(contenders, item.n);
            END IF;
        END IF;
        results[item.n] := result;

        IF result = 'ok' THEN
            remaining[own] := remaining[own] - item.quantity;
            in_sale[item.first_in_sale] := in_sale[item.first_in_sale] + item.quantity;
            IF item.scope_id <> item.sale_id THEN
                in_scope[item.first_in_scope] := in_scope[item.first_in_scope] + item.quantity;
                IF cap IS NOT NULL THEN
                    remaining[cap] := remaining[cap] - item.quantity;
                END IF;
            END IF;
        ELSE
            is_whole := false;
        END IF;
        may_repeat := item.request_id IS NOT NULL AND result <> 'invalid'
                      AND (may_repeat OR have_orders[item.n] OR won_by[item.first_with_key] IS NOT NULL);
        CONTINUE WHEN item.n < item.last;

        -- The request is complete.
        repeated := CASE WHEN may_repeat THEN seckill.repeated_orders(
                             way, items, item, items[won_by[item.first_with_key]], orders) END;
        IF is_whole AND repeated IS NULL THEN
            FOR n IN item.first .. item.last LOOP
                new_orders := new_orders + 1;
                orders[n] := -new_orders;
                latest[(items[n]).first_in_sale] := -new_orders;
            END LOOP;
            won_by[item.first_with_key] := item.n;
        ELSIF item.first < item.last OR repeated IS NOT NULL THEN
            FOR n IN item.first .. item.last LOOP
                undone := items[n];
                IF results[n] = 'ok' THEN
                    FOREACH own IN ARRAY array_positions(stock_ids, undone.sale_id)
                                         || array_positions(stock_ids, undone.cap_id) LOOP
                        remaining[own] := remaining[own] + undone.quantity;
                    END LOOP;
                    in_sale[undone.first_in_sale] := in_sale[undone.first_in_sale] - undone.quantity;
                    in_scope[undone.first_in_scope] :=
                        in_scope[undone.first_in_scope]
                            - undone.quantity * (undone.scope_id <> undone.sale_id)::int;
                    results[n] := 'not_bought';
                END IF;
                IF repeated IS NOT NULL AND undone.scope_id IS NOT NULL THEN
                    results[n] := CASE WHEN repeated = '{}' THEN 'request_conflict' ELSE 'replayed' END;
                    orders[n] := repeated[n - item.first + 1];
                END IF;
            END LOOP;
        END IF;
        is_whole := true;
        may_repeat := false;
    END LOOP;

    RETURN (results, orders, new_orders, contenders, true = ANY (have_orders), past.untallied,
            CASE WHEN 0 < ANY (orders) THEN seckill.orders_named(items, orders) END)::seckill.allotment;
END
$$;
COMMENT ON FUNCTION seckill.allot IS 'private: decides a batch, and changes nothing';

CREATE OR REPLACE FUNCTION seckill.orders_named(items seckill.item[], orders bigint[])
RETURNS seckill.orders[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT (SELECT o FROM seckill.order_named((items[n]).sale_id, orders[n]) o
                         WHERE orders[n] > 0)
                 FROM generate_subscripts(orders, 1) AS n);
END
$$;
COMMENT ON FUNCTION seckill.orders_named
IS 'private: for each item the old order that its answer names';

