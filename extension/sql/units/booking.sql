-- Choosing seats: when buying, and afterwards.

CREATE OR REPLACE FUNCTION seckill.require_distinct(name text, labels text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.require(count(label) = count(DISTINCT label COLLATE "C"), name || ' must name each unit once')
    FROM unnest(labels) AS label;
END
$$;
COMMENT ON FUNCTION seckill.require_distinct IS 'private: raises 22023 if a label comes twice';

CREATE OR REPLACE FUNCTION seckill.booking_items(sale_ids bigint[], seats text[], tokens text[],
                                                 max_prices numeric[])
RETURNS TABLE (sale_id bigint, quantity int, token text, max_price numeric, labels text[], first bigint)
LANGUAGE sql IMMUTABLE AS $$
    SELECT a.id, count(*)::int, (array_remove(array_agg(a.token ORDER BY a.n), NULL))[1], min(a.max_price),
           array_remove(array_agg(a.seat ORDER BY a.seat COLLATE "C"), NULL), min(a.n)
    FROM unnest(sale_ids, seats, tokens, max_prices) WITH ORDINALITY AS a (id, seat, token, max_price, n)
    GROUP BY a.id ORDER BY min(a.n)
$$;
COMMENT ON FUNCTION seckill.booking_items IS 'private: a booking''s units as the items of a basket';

CREATE OR REPLACE FUNCTION seckill.check_booking(sale_ids bigint[], seats text[], tokens text[],
                                                 max_prices numeric[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    size CONSTANT int := cardinality(sale_ids);
BEGIN
    PERFORM seckill.require(size BETWEEN 1 AND 1000, 'sale_ids must have 1 to 1000 elements, one for each unit'),
            seckill.require(cardinality(seats) = size, 'seats must have as many elements as sale_ids'),
            seckill.require(coalesce(cardinality(tokens), size) = size,
                            'tokens must have as many elements as sale_ids'),
            seckill.require(coalesce(cardinality(max_prices), size) = size,
                            'max_prices must have as many elements as sale_ids');
    PERFORM seckill.require(false, 'seats must name each unit once')
    FROM unnest(sale_ids, seats) AS a (id, seat), seckill.pool_of(a.id) p
    WHERE a.seat IS NOT NULL GROUP BY p.pool_id, a.seat COLLATE "C" HAVING count(*) > 1;
END
$$;
COMMENT ON FUNCTION seckill.check_booking IS 'private: raises 22023 unless the arrays make a booking';

-- Where no worker runs, the try that was rolled back may have swept and counted an attempt, so both are
-- done again. That sweep may have offered the very seat, or may now free it.
CREATE OR REPLACE FUNCTION seckill.refuse_booking(buyer_id text, ids bigint[], chosen text[]) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    has_worker CONSTANT boolean := @extschema@.seckill_has_worker();
    refusals text[];
BEGIN
    PERFORM seckill.sweep_for_buyer(ids) WHERE NOT has_worker;
    refusals := ARRAY(SELECT seckill.seat_refusal(i.id, i.labels::text[])
                      FROM unnest(ids, chosen) AS i (id, labels));
    IF NOT has_worker AND array_remove(refusals, NULL) <> '{}' THEN
        PERFORM seckill.allows_attempt(scope.id, buyer_id, 'buying')
        FROM (SELECT DISTINCT coalesce(s.group_id, s.sale_id) FROM seckill.sale_data s
              WHERE s.sale_id = ANY (ids)) AS scope (id);
    END IF;
    RETURN refusals;
END
$$;
COMMENT ON FUNCTION seckill.refuse_booking
IS 'private: why each item cannot have its seats; only NULLs if the booking should be tried again';

-- A booking is a basket, so it meets every rule that a basket does, and meets them first. The engine
-- comes back for the chosen seats in seckill.follow_orders(), which raises SK002 if one is not free.
CREATE OR REPLACE FUNCTION seckill_book(
    buyer_id text, sale_ids bigint[], seats text[], tokens text[] DEFAULT NULL,
    request_id text DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (n int, sale_id bigint, result text, order_id bigint, state text,
               expires_at timestamptz, basket_id bigint)
LANGUAGE plpgsql ROWS 3 SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    patience CONSTANT text := current_setting('lock_timeout');
    may_have_swept boolean := false;
    basket record;
    answer record;
    refusals text[];
BEGIN
    PERFORM seckill.check_booking(sale_ids, seats, tokens, max_prices);
    SELECT array_agg(i.sale_id) AS ids, array_agg(i.quantity) AS quantities, array_agg(i.token) AS tokens,
           array_agg(i.max_price) AS max_prices, array_agg(i.labels::text) AS chosen,
           jsonb_object_agg(i.sale_id, i.labels) FILTER (WHERE i.sale_id IS NOT NULL) AS wish,
           bool_or(i.labels <> '{}' AND NOT EXISTS (SELECT FROM seckill.pool_of(i.sale_id))) AS lacks_seats
    INTO basket FROM seckill.booking_items(sale_ids, seats, tokens, max_prices) i;

    WHILE refusals IS NULL OR array_remove(refusals, NULL) = '{}' LOOP
        BEGIN
            -- Others may be waiting for the rows that were swept, so rather than wait the refusal stands.
            IF may_have_swept THEN
                PERFORM set_config('lock_timeout', '100ms', true);
            END IF;
            PERFORM set_config('seckill_units.seats', basket.wish::text, true);
            SELECT array_agg(c.result) AS results, array_agg(c.order_id) AS order_ids,
                   array_agg(c.state) AS states, array_agg(c.expires_at) AS ends,
                   array_agg(c.basket_id) AS basket_ids
            INTO answer
            FROM @extschema@.seckill_checkout(buyer_id, basket.ids, basket.quantities, basket.tokens,
                                              request_id, basket.max_prices) c;
            PERFORM set_config('seckill_units.seats', '', true);
            IF may_have_swept THEN
                PERFORM set_config('lock_timeout', patience, true);
            END IF;
            IF answer.results[1] = 'ok' AND basket.lacks_seats THEN
                RAISE SQLSTATE 'SK002';
            END IF;

            refusals := seckill.note_choice(request_id, basket.ids, answer.results, answer.order_ids,
                                            basket.chosen);
            EXIT WHEN refusals IS NOT NULL;
            RETURN QUERY SELECT generate_subscripts(basket.ids, 1), unnest(basket.ids), unnest(answer.results),
                                unnest(answer.order_ids), unnest(answer.states), unnest(answer.ends),
                                unnest(answer.basket_ids);
            RETURN;
        EXCEPTION
            WHEN SQLSTATE 'SK002' THEN
                basket.lacks_seats := false;
                may_have_swept := may_have_swept
                                  OR NOT @extschema@.seckill_has_worker() AND seckill.buyers_may_sweep();
                refusals := seckill.refuse_booking(buyer_id, basket.ids, basket.chosen);
            WHEN lock_not_available THEN
                IF NOT may_have_swept THEN
                    RAISE;
                END IF;
                refusals := ARRAY(SELECT CASE WHEN c <> '{}' THEN 'seat_taken' END FROM unnest(basket.chosen) c);
                EXIT;
        END;
    END LOOP;

    RETURN QUERY SELECT i.n::int, i.id, coalesce(i.refusal, 'not_bought'), NULL::bigint, NULL, NULL::timestamptz,
                        NULL::bigint
                 FROM unnest(basket.ids, refusals) WITH ORDINALITY AS i (id, refusal, n);
END
$$;
COMMENT ON FUNCTION seckill_book(text, bigint[], text[], text[], text, numeric[])
IS 'buy chosen seats, with an element for each unit, all or none';

-- The order's own seats cannot tell a retry, since they may have been changed or returned since.
CREATE OR REPLACE FUNCTION seckill.note_choice(key text, ids bigint[], results text[], order_ids bigint[],
                                               chosen text[])
RETURNS text[]
LANGUAGE plpgsql AS $$
BEGIN
    IF key IS NOT NULL AND results[1] = 'ok' THEN
        INSERT INTO seckill.chosen_seats (sale_id, order_id, labels)
        SELECT i.id, i.number, i.labels::text[] FROM unnest(ids, order_ids, chosen) AS i (id, number, labels)
        WHERE i.labels <> '{}';
    ELSIF 'replayed' = ANY (results) AND EXISTS (
        SELECT FROM unnest(ids, order_ids, chosen) AS i (id, number, labels)
        WHERE i.number IS NOT NULL
          AND i.labels <> coalesce((SELECT c.labels::text FROM seckill.chosen_seats c
                                    WHERE (c.sale_id, c.order_id) = (i.id, i.number)), '{}')) THEN
        RETURN array_replace(results, 'replayed', 'request_conflict');
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.note_choice
IS 'private: remembers a booking''s seats; returns refusals if its request_id was used for others';

-- No lane changes, so this needs the engine for nothing. It locks the order, and never waits after that.
CREATE OR REPLACE FUNCTION seckill.try_reseating(id bigint, number bigint, seats text[], owner text)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    named seckill.order_data;
    refusal text;
    pool bigint;
BEGIN
    SELECT * INTO named FROM seckill.order_data o
    WHERE (o.sale_id, o.order_id) = (id, number) AND coalesce(o.buyer_id = owner COLLATE "C", true)
    FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RETURN 'no_such_order';
    ELSIF named.state <> 'held' AND (named.state <> 'confirmed' OR owner IS NOT NULL) THEN
        RETURN named.state;
    END IF;
    PERFORM seckill.require(cardinality(seats) = named.quantity - named.returned,
                            format('seats must name %s, as the order has', named.quantity - named.returned));

    refusal := seckill.seat_refusal(id, seats, number);
    IF refusal IS NOT NULL OR seats COLLATE "C" <@ named.units THEN
        RETURN coalesce(refusal, 'reseated');
    END IF;

    SELECT p.pool_id INTO pool FROM seckill.pool_of(id) p;
    PERFORM seckill.take_seats(pool, ARRAY(SELECT unnest(seats) COLLATE "C" EXCEPT SELECT unnest(named.units)),
                               id, number);
    PERFORM seckill.release_units(
        ARRAY(SELECT u.place FROM seckill.units_of_order(id, number) u WHERE u.label <> ALL (seats)), true);
    UPDATE seckill.order_data o SET units = (SELECT l.labels FROM seckill.labels_of_order(id, number) l)
    WHERE (o.sale_id, o.order_id) = (id, number);
    PERFORM seckill.emit_order('reseated', id, number);
    RETURN 'reseated';
END
$$;
COMMENT ON FUNCTION seckill.try_reseating IS 'private: moves an order, or only the owner''s hold; or gives way';

CREATE OR REPLACE FUNCTION seckill.reseat(id bigint, number bigint, seats text[], owner text) RETURNS text
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    PERFORM seckill.require(id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(number IS NOT NULL, 'order_id must not be null'),
            seckill.require(array_ndims(seats) = 1 AND num_nulls(VARIADIC seats) = 0,
                            'seats must be a list of labels'),
            seckill.require_distinct('seats', seats);
    LOOP
        BEGIN
            RETURN seckill.try_reseating(id, number, seats, owner);
        EXCEPTION WHEN SQLSTATE 'SK001' THEN
            PERFORM seckill.await_unit(SQLERRM);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.reseat IS 'private: moves an order as soon as it can';

CREATE OR REPLACE FUNCTION seckill_reseat(sale_id bigint, order_id bigint, seats text[]) RETURNS text
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN seckill.reseat(sale_id, order_id, seats, NULL);
COMMENT ON FUNCTION seckill_reseat IS 'move a held or paid order to other seats: reseated, or why not';

CREATE OR REPLACE FUNCTION seckill_change_seats(sale_id bigint, order_id bigint, buyer_id text, seats text[])
RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    RETURN seckill.reseat(sale_id, order_id, seats, buyer_id);
END
$$;
COMMENT ON FUNCTION seckill_change_seats(bigint, bigint, text, text[])
IS 'move a buyer''s own hold to other seats: reseated, or why not';
