-- Decides a batch of requests to buy, as extension/rules/purchase.c does. One try goes:
--
--     screen, allot    with no lock. A batch of losers ends here, having written nothing.
--     lock             the contenders, and allot again unless that can have changed nothing
--     record           the lanes, the orders, their baskets and their events

CREATE OR REPLACE FUNCTION seckill.record_orders(way text, won seckill.item[], has_regulars boolean,
                                                 OUT first_id bigint, OUT bought_at timestamptz)
LANGUAGE plpgsql AS $$
DECLARE
    has_units boolean;
    lists text[];
    written int;
BEGIN
    has_units := seckill.move_units(CASE way WHEN 'offers' THEN 'offer' ELSE 'order' END, ARRAY(
        SELECT (w.sale_id, -w.quantity, w.quantity * (w.hold IS NOT NULL)::int,
                w.quantity * (w.hold IS NULL)::int)::seckill.move
        FROM unnest(won) w));
    first_id := seckill.draw_order_ids(cardinality(won));
    IF has_units THEN
        SELECT seckill.follow_orders(
            'created', false, array_agg(w.sale_id), array_agg(first_id + w.ordinality - 1),
            array_agg(CASE WHEN way = 'baskets' THEN first_id + w.ordinality - 1 - (w.n - w.first) END),
            array_agg(w.quantity), array_agg(w.hold IS NOT NULL))
        INTO lists FROM unnest(won) WITH ORDINALITY w;
    END IF;
    bought_at := clock_timestamp();

    -- A basket is known by the id of its first order.
    INSERT INTO seckill.order_data (sale_id, order_id, created_at, expires_at, quantity, state, buyer_id,
                                    request_id, price, currency, is_offer, units, basket_id)
    SELECT w.sale_id, first_id + w.ordinality - 1, bought_at, bought_at + w.hold, w.quantity,
           seckill.first_state(w.hold), w.buyer_id, w.request_id, w.price, w.currency, way = 'offers',
           lists[w.ordinality]::text[],
           CASE WHEN way = 'baskets' THEN first_id + w.ordinality - 1 - (w.n - w.first) END
    FROM unnest(won) WITH ORDINALITY w;
    GET DIAGNOSTICS written = ROW_COUNT;
    PERFORM seckill.require_written('order_data', written = cardinality(won));

    IF way = 'baskets' THEN
        INSERT INTO seckill.baskets (basket_id, buyer_id, request_id, sale_ids, order_ids)
        SELECT first_id + min(w.ordinality) - 1, w.buyer_id, coalesce(w.request_id, ''),
               array_agg(w.sale_id ORDER BY w.n), array_agg(first_id + w.ordinality - 1 ORDER BY w.n)
        FROM unnest(won) WITH ORDINALITY w GROUP BY w.first, w.buyer_id, w.request_id;
    END IF;
    IF has_regulars THEN
        PERFORM seckill.keep_tally(w.sale_id, w.buyer_id, first_id + w.ordinality - 1, NULL, w.quantity)
        FROM unnest(won) WITH ORDINALITY w, seckill.tally_of(w.sale_id, w.buyer_id) ORDER BY w.n;
    END IF;
    IF seckill.has_consumers() THEN
        PERFORM seckill.record_events('created', ARRAY(
            SELECT (w.sale_id, first_id + w.ordinality - 1, w.buyer_id, w.quantity,
                    seckill.first_state(w.hold), NULL)::seckill.event
            FROM unnest(won) WITH ORDINALITY w));
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.record_orders
IS 'private: takes the winners'' units and writes their orders';

CREATE OR REPLACE FUNCTION seckill.first_state(hold interval) RETURNS text
LANGUAGE sql IMMUTABLE RETURN CASE WHEN hold IS NULL THEN 'confirmed' ELSE 'held' END;
COMMENT ON FUNCTION seckill.first_state IS 'private: the state of a new order';

-- A basket with a key locks its buyer in no scope too, since the key may be tried in other sales.
CREATE OR REPLACE FUNCTION seckill.buyers_to_lock(way text, items seckill.item[], plan seckill.allotment,
                                                  OUT scope_ids bigint[], OUT buyer_ids text[])
LANGUAGE plpgsql STABLE AS $$
BEGIN
    SELECT array_agg(l.scope_id), array_agg(i.buyer_id) INTO scope_ids, buyer_ids
    FROM unnest(ARRAY(SELECT items[n] FROM unnest(plan.contenders) AS n WHERE plan.new_orders > 0)
                || plan.untallied) i,
         LATERAL (VALUES (i.scope_id), (CASE WHEN way = 'baskets' AND i.request_id IS NOT NULL
                                             THEN seckill.no_scope() END)) AS l (scope_id)
    WHERE l.scope_id IS NOT NULL;
END
$$;
COMMENT ON FUNCTION seckill.buyers_to_lock IS 'private: whose locks an allotment needs';

CREATE OR REPLACE FUNCTION seckill.try_purchase(batch seckill.batch, terms seckill.buying_terms[],
    called_at timestamptz, may_wait boolean, OUT plan seckill.allotment, OUT won seckill.item[],
    OUT first_id bigint, OUT bought_at timestamptz)
LANGUAGE plpgsql AS $$
DECLARE
    way CONSTANT text := batch.way;
    tried_at CONSTANT timestamptz := clock_timestamp();
    items CONSTANT seckill.item[] := seckill.screen(batch, terms, called_at, tried_at);
    locked record;
    needed record;
    are_new boolean := false;
BEGIN
    plan := seckill.allot(way, items);
    IF plan.new_orders = 0 AND plan.untallied IS NULL THEN
        RETURN;
    END IF;

    locked := seckill.buyers_to_lock(way, items, plan);
    IF may_wait THEN
        are_new := seckill.lock_buyers(locked.scope_ids, locked.buyer_ids);
    ELSIF false = ANY (seckill.try_locking_buyers(locked.scope_ids, locked.buyer_ids)) THEN
        PERFORM seckill.give_way('buyer');
    END IF;

    -- That may have waited, while the sale was changed or ended.
    PERFORM seckill.give_way()
    WHERE terms <> seckill.terms_for(batch.sale_ids)
       OR EXISTS (SELECT FROM unnest(terms) t WHERE t.closes_at BETWEEN tried_at AND clock_timestamp());

    -- Whoever changes a buyer's orders leaves a row in seckill.locks.
    IF NOT are_new THEN
        plan := seckill.allot(way, items);
        needed := seckill.buyers_to_lock(way, items, plan);
        IF needed <> locked AND EXISTS (SELECT * FROM unnest(needed.scope_ids, needed.buyer_ids) EXCEPT
                                        SELECT * FROM unnest(locked.scope_ids, locked.buyer_ids)) THEN
            PERFORM seckill.give_way();
        END IF;
    END IF;

    IF plan.new_orders > 0 THEN
        won := ARRAY(SELECT items[n] FROM unnest(array_positions(plan.results, 'ok')) AS n);
        SELECT * INTO first_id, bought_at FROM seckill.record_orders(way, won, plan.has_regulars);
    END IF;
    IF plan.untallied IS NOT NULL THEN
        PERFORM seckill.make_tally(u.sale_id, u.buyer_id) FROM unnest(plan.untallied) u;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.try_purchase IS 'private: decides and records a batch, or gives way';

-- The members of a group count as one.
CREATE OR REPLACE FUNCTION seckill.require_few_sales(batch seckill.batch, terms seckill.buying_terms[])
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.require(count(DISTINCT coalesce(t.scope_id, a.sale_id)) <= 256,
                            'sale_ids must name at most 256 different sales')
    FROM unnest(batch.sale_ids, batch.refusals) AS a (sale_id, refusal)
        LEFT JOIN unnest(terms) t USING (sale_id)
    WHERE a.refusal IS NULL;
END
$$;
COMMENT ON FUNCTION seckill.require_few_sales
IS 'private: the native engine''s limit, so that both refuse alike';

CREATE OR REPLACE FUNCTION seckill.answers(plan seckill.allotment, won seckill.item[], first_id bigint,
                                           bought_at timestamptz)
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz, basket_id bigint)
LANGUAGE sql STABLE AS $$
    SELECT a.ordinality::int, a.result, coalesce(a.order_id, first_id + a.k - 1),
           CASE WHEN a.k IS NOT NULL THEN seckill.first_state((won[a.k]).hold)
                ELSE a.state END COLLATE "default",
           coalesce(a.expires_at, bought_at + (won[a.k]).hold),
           coalesce(a.basket_id, first_id + a.k - 1 - ((won[a.k]).n - (won[a.k]).first))
    FROM (SELECT *, CASE WHEN named < 0 THEN -named::int END AS k
          FROM unnest((plan).results, (plan).orders, (plan).old_orders)
              WITH ORDINALITY AS u (result, named)) a
$$;
COMMENT ON FUNCTION seckill.answers IS 'private: an allotment as rows, with its old and new orders';

-- Offers alone do not wait: if an open transaction is in their way, there are no rows.
CREATE OR REPLACE FUNCTION seckill.purchase(batch seckill.batch)
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz, basket_id bigint)
LANGUAGE plpgsql AS $$
DECLARE
    called_at CONSTANT timestamptz := clock_timestamp();
    terms seckill.buying_terms[] := seckill.terms_for(batch.sale_ids);
    tries int := 0;
    may_wait boolean := batch.way <> 'offers';
    done record;
    plan seckill.allotment;
    won seckill.item[];
BEGIN
    IF cardinality(batch.sale_ids) = 0 THEN
        RETURN;
    ELSIF cardinality(batch.sale_ids) > 256 THEN
        PERFORM seckill.require_few_sales(batch, terms);
    END IF;
    IF seckill.has_old_snapshot() THEN
        PERFORM seckill.require_fresh(batch.sale_ids);
    END IF;
    IF batch.way <> 'offers'
       AND EXISTS (SELECT FROM unnest(terms) t WHERE t.max_attempts IS NOT NULL) THEN
        batch.refusals := seckill.refusals_by_rate(batch, terms);
    END IF;

    LOOP
        BEGIN
            done := seckill.try_purchase(batch, terms, called_at, may_wait);
            plan := done.plan;
            EXIT WHEN NOT may_wait OR plan.new_orders > 0
                      OR NOT plan.results && '{sold_out,insufficient_stock,entry_required,limit_reached}';
            EXIT WHEN NOT seckill.sweep_for_buyer(batch.sale_ids);
            may_wait := false;
        EXCEPTION WHEN SQLSTATE 'SK001' THEN
            IF batch.way = 'offers' AND SQLERRM <> 'change' THEN
                RETURN;
            END IF;
            -- Others may be waiting for the rows that were swept, so rather than wait the refusals stand.
            EXIT WHEN NOT may_wait AND SQLERRM <> 'change';
            tries := tries + 1;
            PERFORM seckill.wait_for(SQLERRM, called_at, tries);
            terms := seckill.terms_for(batch.sale_ids);
        END;
    END LOOP;

    won := done.won;
    IF plan.old_orders IS NOT NULL THEN
        PERFORM @extschema@.seckill_await_standby();
    END IF;
    RETURN QUERY SELECT * FROM seckill.answers(plan, won, done.first_id, done.bought_at);
END
$$;
COMMENT ON FUNCTION seckill.purchase IS 'private: answers every item of a batch';

