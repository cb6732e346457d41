-- What both engines ask, for a sale that has units: after the lanes have decided, and before the
-- orders are written.
--
-- A purchase takes no argument for seats, and the engine's return none for labels. So seckill_book()
-- and seckill_return() leave their wishes in settings that last for the call.

CREATE OR REPLACE FUNCTION seckill.pool_of(id bigint) RETURNS TABLE (pool_id bigint, kind text)
LANGUAGE sql STABLE AS $$
    SELECT s.units_of, s.unit_kind FROM seckill.sale_data s WHERE s.sale_id = id AND s.units_of IS NOT NULL
    OFFSET 0
$$;
COMMENT ON FUNCTION seckill.pool_of IS 'private: a row with the owner and kind of a sale''s units, if it has any';

CREATE OR REPLACE FUNCTION seckill.can_restock(id bigint, number bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM seckill.pool_of(id) p, seckill.order_data o
                       WHERE p.kind = 'vouchers' AND (o.sale_id, o.order_id) = (id, number)
                         AND o.state = 'confirmed');
END
$$;
COMMENT ON FUNCTION seckill.can_restock
IS 'private: whether an order''s units could be sold again; a voucher that has been seen cannot';

CREATE OR REPLACE FUNCTION seckill.seat_refusal(id bigint, labels text[], own_order bigint DEFAULT NULL)
RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT CASE WHEN count(u.place) < cardinality(labels) THEN 'no_such_seat'
                        WHEN bool_or(u.is_spent OR coalesce(u.order_id <> own_order, u.order_id IS NOT NULL))
                            THEN 'seat_taken' END
            FROM seckill.pool_of(id) p, seckill.units_named(p.pool_id, labels) u WHERE p.kind = 'seats');
END
$$;
COMMENT ON FUNCTION seckill.seat_refusal IS 'private: why an order of this sale cannot have these seats, or NULL';

CREATE OR REPLACE FUNCTION seckill.former_seats(id bigint, number bigint)
RETURNS TABLE (pool_id bigint, labels text[])
LANGUAGE sql STABLE AS $$
    SELECT p.pool_id, (SELECT o.units FROM seckill.order_data o WHERE (o.sale_id, o.order_id) = (id, number))
    FROM seckill.pool_of(id) p WHERE p.kind = 'seats'
$$;
COMMENT ON FUNCTION seckill.former_seats IS 'private: a row with the seats that an expired order had, if any';

CREATE OR REPLACE FUNCTION seckill.has_lost_seats(sale_id bigint, order_id bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN EXISTS (SELECT FROM seckill.former_seats(sale_id, order_id) f
                   WHERE seckill.seat_refusal(sale_id, f.labels) IS NOT NULL);
END
$$;
COMMENT ON FUNCTION seckill.has_lost_seats IS 'private: whether a seat of an expired order is no longer free';

CREATE OR REPLACE FUNCTION seckill.retake_seats(sale_ids bigint[], order_ids bigint[], quantities int[])
RETURNS int[]
LANGUAGE plpgsql AS $$
DECLARE
    former record;
BEGIN
    FOR n IN 1 .. cardinality(order_ids) LOOP
        SELECT * INTO former FROM seckill.former_seats(sale_ids[n], order_ids[n]);
        CONTINUE WHEN NOT FOUND;
        PERFORM seckill.take_seats(former.pool_id, former.labels, sale_ids[n], order_ids[n]);
        quantities[n] := 0;
    END LOOP;
    RETURN quantities;
END
$$;
COMMENT ON FUNCTION seckill.retake_seats
IS 'private: gives expired orders their seats again; returns how many units each still lacks';

CREATE OR REPLACE FUNCTION seckill.take_chosen_seats(wish jsonb, sale_ids bigint[], order_ids bigint[],
                                                     quantities int[])
RETURNS int[]
LANGUAGE plpgsql AS $$
DECLARE
    labels text[];
BEGIN
    PERFORM set_config('seckill_units.seats', '', true);
    FOR n IN 1 .. cardinality(order_ids) LOOP
        labels := ARRAY(SELECT jsonb_array_elements_text(wish -> sale_ids[n]::text) LIMIT quantities[n]);
        CONTINUE WHEN labels = '{}';
        IF seckill.seat_refusal(sale_ids[n], labels) IS NOT NULL THEN
            RAISE SQLSTATE 'SK002' USING MESSAGE = 'a chosen seat is not free';
        END IF;
        PERFORM seckill.take_seats(p.pool_id, labels, sale_ids[n], order_ids[n])
        FROM seckill.pool_of(sale_ids[n]) p;
        quantities[n] := quantities[n] - cardinality(labels);
    END LOOP;
    RETURN quantities;
END
$$;
COMMENT ON FUNCTION seckill.take_chosen_seats
IS 'private: gives a booking''s orders the seats that it names; returns how many units each still lacks';

-- The orders of one basket sit together. Single seats that follow each other are given in one step.
CREATE OR REPLACE FUNCTION seckill.take_any_units(sale_ids bigint[], order_ids bigint[], basket_ids bigint[],
                                                  quantities int[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    step record;
BEGIN
    FOR step IN
        SELECT o.pool_id, o.kind, o.party, array_agg(o.id ORDER BY o.n) AS ids,
               array_agg(o.number ORDER BY o.n) AS numbers
        FROM (SELECT *, count(party) OVER (ORDER BY n) AS parties_before
              FROM (SELECT a.*, p.*,
                           CASE WHEN p.kind = 'seats' AND sum(a.quantity) OVER together > 1
                                THEN coalesce(a.basket_id, a.number) END AS party
                    FROM unnest(sale_ids, order_ids, basket_ids, quantities) WITH ORDINALITY
                             AS a (id, number, basket_id, quantity, n), seckill.pool_of(a.id) p
                    WINDOW together AS (PARTITION BY p.pool_id, coalesce(a.basket_id, a.number))) o) o,
             generate_series(1, o.quantity)
        GROUP BY o.pool_id, o.kind, o.party, CASE WHEN o.party IS NULL THEN o.parties_before END
        ORDER BY min(o.n)
    LOOP
        IF step.party IS NOT NULL THEN
            PERFORM seckill.seat_party(step.pool_id, step.ids, step.numbers);
        ELSIF step.kind = 'seats' THEN
            PERFORM seckill.seat_singles(step.pool_id, step.ids, step.numbers);
        ELSE
            PERFORM seckill.hand_out_vouchers(step.pool_id, step.ids, step.numbers);
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.take_any_units IS 'private: gives orders so many of the best units, in array order';

CREATE OR REPLACE FUNCTION seckill.take_one_each(sale_ids bigint[], order_ids bigint[], are_held boolean)
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    pool record;
    labels text[];
BEGIN
    SELECT * INTO pool FROM seckill.pool_of(sale_ids[1]);
    IF pool.kind = 'seats' THEN
        labels := seckill.seat_singles(pool.pool_id, sale_ids, order_ids);
    ELSIF pool.kind = 'vouchers' THEN
        labels := seckill.hand_out_vouchers(pool.pool_id, sale_ids, order_ids);
    END IF;
    IF labels IS NULL OR pool.kind = 'vouchers' AND are_held THEN
        RETURN array_fill(NULL::text, ARRAY[cardinality(order_ids)]);
    END IF;
    RETURN ARRAY(SELECT ARRAY[unnest(labels)]::text);
END
$$;
COMMENT ON FUNCTION seckill.take_one_each
IS 'private: seckill.follow_orders() for the batch of a rush: new orders of one unit, in one sale';

CREATE OR REPLACE FUNCTION seckill.prepare_return(id bigint, quantity int, reference text, labels text[])
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    kind CONSTANT text := (SELECT p.kind FROM seckill.pool_of(id) p);
BEGIN
    IF labels IS NOT NULL THEN
        PERFORM seckill.require(kind IS NOT NULL, 'units must be null in a sale without seats or vouchers'),
                seckill.require(cardinality(labels) = quantity, 'units must have as many labels as quantity'),
                seckill.require_distinct('units', labels);
    END IF;
    PERFORM set_config('seckill_units.return_ref', reference, true);
    RETURN kind IS DISTINCT FROM 'vouchers';
END
$$;
COMMENT ON FUNCTION seckill.prepare_return
IS 'private: checks the labels of a return; false if its units cannot be sold again';

-- Without names, the last in the plan go, which leaves the others together.
CREATE OR REPLACE FUNCTION seckill.return_units(id bigint, number bigint, wanted int, restock boolean)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    reference CONSTANT text COLLATE "C" := current_setting('seckill_units.return_ref');
    named CONSTANT text[] := (SELECT r.units FROM seckill.return_data r
                              WHERE (r.sale_id, r.order_id, r.return_ref) = (id, number, reference));
    places bigint[];
    labels text[];
BEGIN
    SELECT array_agg(u.place), array_agg(u.label ORDER BY u.place) INTO places, labels
    FROM (SELECT * FROM seckill.units_of_order(id, number) WHERE named IS NULL OR label = ANY (named)
          ORDER BY place DESC LIMIT wanted) u;
    PERFORM seckill.require(cardinality(places) = wanted, 'units must all be units that the order has');

    PERFORM seckill.release_units(places, restock);
    UPDATE seckill.return_data r SET units = labels
    WHERE (r.sale_id, r.order_id, r.return_ref) = (id, number, reference);
END
$$;
COMMENT ON FUNCTION seckill.return_units IS 'private: frees the units of the return that is being made';

-- "change" is created, confirmed, revived, returned, cancelled or expired. An element of the result
-- is the text of an order's new "units", or NULL if they stay as they are. A voucher is not among
-- them until its order is confirmed, so nothing that shows orders can give it away.
CREATE OR REPLACE FUNCTION seckill.follow_orders(change text, restock boolean, sale_ids bigint[],
    order_ids bigint[], basket_ids bigint[], quantities int[], are_held boolean[])
RETURNS text[]
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    wish CONSTANT jsonb := nullif(current_setting('seckill_units.seats', true), '');
BEGIN
    IF change = 'created' AND wish IS NULL AND sale_ids[1] = ALL (sale_ids) AND 1 = ALL (quantities) THEN
        RETURN seckill.take_one_each(sale_ids, order_ids, are_held[1]);
    ELSIF change IN ('cancelled', 'expired') THEN
        PERFORM seckill.release_units(
            ARRAY(SELECT u.place FROM unnest(sale_ids, order_ids) AS o (id, number),
                                      seckill.units_of_order(o.id, o.number) u), restock);
        RETURN array_fill(NULL::text, ARRAY[cardinality(order_ids)]);
    ELSIF change = 'returned' THEN
        PERFORM seckill.return_units(sale_ids[1], order_ids[1], quantities[1], restock)
        FROM seckill.pool_of(sale_ids[1]);
    ELSIF change <> 'confirmed' THEN
        IF change = 'revived' THEN
            quantities := seckill.retake_seats(sale_ids, order_ids, quantities);
        ELSIF wish IS NOT NULL AND basket_ids[1] = ALL (basket_ids) THEN
            quantities := seckill.take_chosen_seats(wish, sale_ids, order_ids, quantities);
        END IF;
        PERFORM seckill.take_any_units(sale_ids, order_ids, basket_ids, quantities) WHERE 0 < ANY (quantities);
    END IF;

    RETURN ARRAY(SELECT (SELECT l.labels::text
                         FROM seckill.pool_of(o.id) p, seckill.labels_of_order(o.id, o.number) l
                         WHERE (p.kind = 'seats' OR change <> 'created' OR NOT o.is_held)
                           AND (l.labels <> '{}' OR change = 'returned'))
                 FROM unnest(sale_ids, order_ids, are_held) AS o (id, number, is_held));
END
$$;
COMMENT ON FUNCTION seckill.follow_orders
IS 'private: takes or frees the units of orders that are about to change, or gives way';
