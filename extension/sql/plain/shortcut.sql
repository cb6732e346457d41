-- The batch of a rush: different buyers who are new to one sale, which has no group, line or rate
-- limit, and has units for all of them or for none.
--
-- Whatever else it meets, it undoes its work and returns no result, and seckill.purchase() decides.

CREATE OR REPLACE FUNCTION seckill.shortcut(id bigint, buyer_ids text[], tokens text[], quantities int[],
                                            request_ids text[], max_prices numeric[])
RETURNS seckill.outcome
LANGUAGE plpgsql AS $$
DECLARE
    called_at CONSTANT timestamptz := clock_timestamp();
    terms seckill.buying_terms;
    units bigint := cardinality(buyer_ids);
    keys bytea[];
    hold interval;
    first_id bigint;
    bought_at timestamptz;
    lists text[];
    written int;
BEGIN
    SELECT * INTO terms FROM seckill.buying_terms t WHERE t.sale_id = id;
    IF (terms.scope_id = id AND terms.allocation = 'first_come' AND terms.max_attempts IS NULL
        AND seckill.standing(terms, called_at) IS NULL AND NOT seckill.has_old_snapshot()) IS NOT TRUE
       OR terms.per_buyer < ANY (quantities) OR terms.price > ANY (max_prices) THEN
        RETURN NULL;
    ELSIF terms.needs_token THEN
        keys := seckill.token_keys(id);
        PERFORM FROM unnest(buyer_ids, tokens) AS a (buyer_id, token)
        WHERE seckill.refusal_of_token(terms, keys, a.buyer_id, a.token, called_at, called_at) IS NOT NULL
        LIMIT 1;
        IF FOUND THEN
            RETURN NULL;
        END IF;
    END IF;

    -- The buyers have no orders in this snapshot, and whoever has made one since has left such a row.
    INSERT INTO seckill.locks (scope_id, key)
    SELECT id, seckill.lock_key(b) FROM unnest(buyer_ids) AS b
    WHERE EXISTS (SELECT FROM seckill.lanes l WHERE l.sale_id = id AND l.lane >= 0 AND l.available > 0)
      AND NOT EXISTS (SELECT FROM unnest(buyer_ids) AS b, seckill.first_order(b, id, id))
    ORDER BY 2;
    IF NOT FOUND THEN
        IF seckill.buyers_may_sweep() AND seckill.is_due(ARRAY[id]) THEN
            RETURN NULL;
        END IF;
        RETURN (SELECT ('sold_out', NULL, NULL, NULL)::seckill.outcome
                WHERE NOT EXISTS (SELECT FROM seckill.lanes l WHERE l.sale_id = id AND l.available > 0)
                  AND NOT EXISTS (SELECT FROM unnest(buyer_ids) AS b, seckill.first_order(b, id, id))
                  AND EXISTS (SELECT FROM seckill.sale_data s
                              WHERE s.sale_id = id AND s.xmin = terms.version));
    END IF;

    IF 1 < ANY (quantities) THEN
        units := (SELECT sum(q) FROM unnest(quantities) AS q);
    END IF;
    hold := seckill.exact(terms.hold);
    UPDATE seckill.lanes l
    SET available = l.available - units, held = l.held + CASE WHEN hold IS NULL THEN 0 ELSE units END,
        sold = l.sold + CASE WHEN hold IS NULL THEN units ELSE 0 END
    WHERE l.ctid = (SELECT f.ctid FROM seckill.lanes f
                    WHERE f.sale_id = id AND f.lane >= seckill.home_lane(terms.supplied)
                      AND f.available >= units
                    ORDER BY f.lane LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
        PERFORM seckill.move_units('order', ARRAY[
            (id, -units, units * (hold IS NOT NULL)::int, units * (hold IS NULL)::int)::seckill.move]);
    END IF;

    -- Locking may have waited, while the sale was changed or ended.
    first_id := seckill.draw_order_ids(cardinality(buyer_ids));
    IF terms.has_units THEN
        SELECT seckill.follow_orders('created', false, array_agg(id), array_agg(first_id + n - 1), NULL,
                                     array_agg(coalesce(quantities[n], 1)), array_agg(hold IS NOT NULL))
        INTO lists FROM generate_series(1, cardinality(buyer_ids)) AS n;
    END IF;
    bought_at := clock_timestamp();
    INSERT INTO seckill.order_data (sale_id, order_id, created_at, expires_at, quantity, state, buyer_id,
                                    request_id, price, currency, is_offer, units)
    SELECT id, first_id + a.n - 1, bought_at, bought_at + hold, coalesce(quantities[a.n], 1),
           seckill.first_state(hold), a.buyer_id, request_ids[a.n], terms.price, terms.currency, false,
           lists[a.n]::text[]
    FROM unnest(buyer_ids) WITH ORDINALITY AS a (buyer_id, n)
    WHERE EXISTS (SELECT FROM seckill.sale_data s
                  WHERE s.sale_id = id AND s.xmin = terms.version AND s.ends_at > bought_at);
    GET DIAGNOSTICS written = ROW_COUNT;
    IF written < cardinality(buyer_ids) THEN
        PERFORM seckill.give_way();
    ELSIF seckill.has_consumers() THEN
        PERFORM seckill.record_events('created', ARRAY(
            SELECT (id, first_id + a.n - 1, a.buyer_id, coalesce(quantities[a.n], 1),
                    seckill.first_state(hold), NULL)::seckill.event
            FROM unnest(buyer_ids) WITH ORDINALITY AS a (buyer_id, n)));
    END IF;
    RETURN ('ok', first_id, seckill.first_state(hold), bought_at + hold)::seckill.outcome;
EXCEPTION WHEN unique_violation OR SQLSTATE 'SK001' THEN
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.shortcut
IS 'private: the answer to the first of a batch, which the others share with the next ids; or NULL';

