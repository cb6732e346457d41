-- Adding and removing seats and vouchers, which is the only way to change their sale's stock.
--
-- No message quotes a voucher, since messages reach logs.

CREATE OR REPLACE FUNCTION seckill.require_room(kind text, present bigint, numbers bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    most CONSTANT int := CASE kind WHEN 'seats' THEN 100000 ELSE 1000000 END;
BEGIN
    IF present + cardinality(numbers) > most THEN
        PERFORM seckill.refuse_row(numbers[most - present + 1], 'label',
                                   format('a sale may have at most %s %s', most, kind));
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_room IS 'private: refuses the first of these rows that passes the limit';

CREATE OR REPLACE FUNCTION seckill.text_fault(value text, max_bytes int) RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN octet_length(value) > max_bytes THEN format('it is longer than %s bytes', max_bytes)
            WHEN value COLLATE "C" ~ E'[\\x01-\\x1f\\x7f]' THEN 'it has a line break or a control character' END;
COMMENT ON FUNCTION seckill.text_fault IS 'private: why a text cannot name a unit, or NULL';

CREATE OR REPLACE FUNCTION seckill.lock_pool(id bigint, kind text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    sale CONSTANT seckill.sale_data := seckill.lock_sale(id);
BEGIN
    PERFORM seckill.require(coalesce(sale.units_of = id, true),
                            format('sale_id names a member of group %s, which has the units', sale.units_of));
    IF kind IS NULL OR sale.unit_kind = kind THEN
        RETURN;
    END IF;

    PERFORM seckill.require(sale.unit_kind IS NULL, format('sale_id names a sale of %s', sale.unit_kind)),
            seckill.require(
                sale.supplied = 0 AND NOT EXISTS (
                    SELECT FROM seckill.change_data c
                    WHERE c.sale_id = id AND c.changed_at >= sale.created_at AND c.action = 'restock'),
                'sale_id must name a sale or group that was created with a stock of 0, and not restocked'),
            seckill.require(NOT EXISTS (SELECT FROM seckill.sale_data m
                                        WHERE m.group_id = id AND m.units_of IS NOT NULL),
                            'sale_id names a group whose members have units of their own');
END
$$;
COMMENT ON FUNCTION seckill.lock_pool IS 'private: locks a sale or group that may own units of that kind';

-- nextval() would move the session's lastval(), and seckill.next_id() can leap too far for a place.
-- Logical replication brings the units and not the sequence.
CREATE OR REPLACE FUNCTION seckill.next_row_id() RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    id bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(x'7365636b726f7773'::bigint);
    id := setval('seckill.row_ids', 1 + greatest(0, pg_sequence_last_value('seckill.row_ids'),
                                                 (SELECT seckill.row_of(max(place)) FROM seckill.unit_data)));
    RAISE SQLSTATE 'SK000';
EXCEPTION WHEN SQLSTATE 'SK000' THEN
    RETURN id;
END
$$;
COMMENT ON FUNCTION seckill.next_row_id IS 'private: a number for a row, drawn under the lock "seckrows"';

CREATE OR REPLACE FUNCTION seckill.change_supply(id bigint, delta bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF delta <> 0 THEN
        PERFORM seckill.change_stock(id, delta, seckill.lanes_for(delta));
        UPDATE seckill.sale_data s SET supplied = s.supplied + delta WHERE s.sale_id = id;
        PERFORM seckill.record_change(id, 'restock', jsonb_build_object('delta', delta));
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.change_supply IS 'private: restocks a locked sale for the units that came or went';

-- A member with a stock of 0 may sell all of its group's units. Any other stock is its quota.
CREATE OR REPLACE FUNCTION seckill.count_units(pool bigint, kind text, delta bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE seckill.sale_data s SET units_of = pool, unit_kind = kind, stock_follows_units = s.supplied = 0
    WHERE pool IN (s.sale_id, s.group_id) AND s.units_of IS NULL AND delta > 0;
    PERFORM seckill.change_supply(id, delta)
    FROM unnest(ARRAY(SELECT s.sale_id FROM seckill.sale_data s
                      WHERE pool IN (s.sale_id, s.group_id) AND s.stock_follows_units
                      ORDER BY s.is_group DESC, s.sale_id)) AS id;
    RETURN abs(delta);
END
$$;
COMMENT ON FUNCTION seckill.count_units IS 'private: changes the stock of a pool and of the members that follow it';

CREATE OR REPLACE FUNCTION seckill.share_units(member seckill.sale_data, pool seckill.sale_data) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE seckill.sale_data s
    SET units_of = pool.sale_id, unit_kind = pool.unit_kind, stock_follows_units = s.supplied = 0
    WHERE s.sale_id = member.sale_id;
    PERFORM seckill.change_supply(member.sale_id, pool.supplied) WHERE member.supplied = 0;
END
$$;
COMMENT ON FUNCTION seckill.share_units IS 'private: lets a new member sell its group''s units';

-- The seats are in the order of their places, as the bits of seckill.seat_maps are.
CREATE OR REPLACE FUNCTION seckill.draw_plan(pool bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO seckill.seat_plans (pool_id, version, plan)
    SELECT pool, left(encode(sha256(convert_to(p.plan::text, 'UTF8')), 'hex'), 16), p.plan
    FROM (SELECT array_to_json(ARRAY(
                     SELECT json_build_object('section', section, 'row', row_name,
                                              'seats', array_agg(label ORDER BY place),
                                              'positions', array_agg(position ORDER BY place))
                     FROM seckill.unit_data WHERE pool_id = pool
                     GROUP BY section, row_name ORDER BY min(place))) AS plan OFFSET 0) p
    ON CONFLICT (pool_id) DO UPDATE SET version = excluded.version, plan = excluded.plan;
END
$$;
COMMENT ON FUNCTION seckill.draw_plan IS 'private: writes a hall''s JSON afresh';

-- Seats

CREATE OR REPLACE FUNCTION seckill.typed_digits(typed text) RETURNS text
LANGUAGE sql STABLE
RETURN nullif(CASE WHEN translate(typed, '0123456789', '') <> '' THEN seckill.plainly_typed(typed) ELSE typed END, '');
COMMENT ON FUNCTION seckill.typed_digits IS 'private: a number in ASCII and without spaces around it, or NULL';

-- An empty object stands for a blank row of a spreadsheet.
CREATE OR REPLACE FUNCTION seckill.given_seats(seats jsonb)
RETURNS TABLE (n bigint, seat jsonb, label text, section text, row_name text, "position" text, rank text)
LANGUAGE sql STABLE AS $$
    SELECT n, seat, nullif(seckill.trimmed(seat ->> 'label'), '') COLLATE "C",
           nullif(seckill.trimmed(seat ->> 'section'), '') COLLATE "C",
           nullif(seckill.trimmed(seat ->> 'row'), '') COLLATE "C",
           seckill.typed_digits(seat ->> 'position'), seckill.typed_digits(seat ->> 'rank')
    FROM jsonb_array_elements(seats) WITH ORDINALITY AS s (seat, n) WHERE seat <> '{}' OFFSET 0
$$;
COMMENT ON FUNCTION seckill.given_seats IS 'private: the elements of a plan, trimmed';

CREATE OR REPLACE FUNCTION seckill.check_seats(seats jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    known CONSTANT text[] := '{label,section,row,position,rank}';
BEGIN
    PERFORM seckill.require(jsonb_typeof(seats) = 'array', 'seats must be a JSON array of objects');
    PERFORM seckill.require_room('seats', 0, ARRAY(
        SELECT n FROM jsonb_array_elements(seats) WITH ORDINALITY AS s (seat, n) WHERE seat <> '{}'));

    PERFORM seckill.refuse_row(f.n, f.fault[1], f.fault[2])
    FROM (SELECT s.n, CASE
              WHEN jsonb_typeof(s.seat) <> 'object' THEN '{label,the row is not an object}'
              WHEN s.seat - known <> '{}'
                  THEN ARRAY[(SELECT left(min(k), 64) FROM jsonb_object_keys(s.seat - known) AS k),
                             'a seat has only a label, section, row, position and rank']
              WHEN s.label IS NULL THEN '{label,it is missing}'
              WHEN s.seat @? 'strict $.* ? (@.type() == "object" || @.type() == "array")'
                  THEN '{label,a value of the row is neither text nor a number}'
              WHEN seckill.text_fault(s.label, 128) IS NOT NULL
                  THEN ARRAY['label', seckill.text_fault(s.label, 128)]
              WHEN seckill.text_fault(s.section, 128) IS NOT NULL
                  THEN ARRAY['section', seckill.text_fault(s.section, 128)]
              WHEN seckill.text_fault(s.row_name, 128) IS NOT NULL
                  THEN ARRAY['row', seckill.text_fault(s.row_name, 128)]
              WHEN s.position !~ '^[0-9]{1,6}([.]0)?$' THEN '{position,it must be a whole number from 0 to 999999}'
              WHEN s.rank !~ '^-?[0-9]{1,9}([.]0)?$' THEN '{rank,it must be a whole number of at most 9 digits}'
          END AS fault
          FROM seckill.given_seats(seats) s OFFSET 0) f
    WHERE f.fault IS NOT NULL;
END
$$;
COMMENT ON FUNCTION seckill.check_seats IS 'private: refuses the first element of a plan that is no seat';

CREATE OR REPLACE FUNCTION seckill.seats_after(pool bigint, seats jsonb)
RETURNS TABLE (n bigint, place bigint, label text, section text, row_name text, "position" int, rank int,
               earlier bigint)
LANGUAGE sql STABLE AS $$
    SELECT n, place, label, section, row_name, position, rank, nullif(first_n, n)
    FROM (SELECT *, first_value(n) OVER same_label AS first_n,
                 (section, row_name, position) IS DISTINCT FROM
                 (first_value(section) OVER same_label, first_value(row_name) OVER same_label,
                  first_value(position) OVER same_label) AS is_elsewhere
          FROM (SELECT 0::bigint AS n, u.place, u.label, u.section, u.row_name, u.position, u.rank
                FROM seckill.unit_data u WHERE u.pool_id = pool
                UNION ALL
                SELECT s.n, NULL, s.label COLLATE "C", s.section COLLATE "C", s.row_name COLLATE "C",
                       s.position::numeric::int, s.rank::numeric::int
                FROM seckill.given_seats(seats) s) s
          WINDOW same_label AS (PARTITION BY label ORDER BY n)) s
    WHERE n = first_n OR first_n > 0 AND is_elsewhere
$$;
COMMENT ON FUNCTION seckill.seats_after
IS 'private: a hall''s seats, with n of 0, and the new ones; "earlier" is a row with that label elsewhere';

CREATE OR REPLACE FUNCTION seckill.check_hall(pool bigint, seats jsonb) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    hall record;
BEGIN
    WITH seat AS (SELECT *, lag(label) OVER (PARTITION BY section, row_name, position ORDER BY n) AS there
                  FROM seckill.seats_after(pool, seats))
    SELECT c.*, (SELECT count(*) FROM seat WHERE n = 0) AS present,
           ARRAY(SELECT n FROM seat WHERE n > 0 ORDER BY n) AS numbers
    INTO hall
    FROM (SELECT) one LEFT JOIN (SELECT * FROM seat
                                 WHERE earlier IS NOT NULL OR there IS NOT NULL AND position IS NOT NULL
                                 ORDER BY n LIMIT 1) c ON true;
    IF hall.earlier IS NOT NULL THEN
        PERFORM seckill.refuse_row(hall.n, 'label', format('another seat of this plan is called %s', hall.label));
    ELSIF hall.n IS NOT NULL THEN
        PERFORM seckill.refuse_row(hall.n, 'position', format('seat %s is in that place', hall.there));
    END IF;
    PERFORM seckill.require_room('seats', hall.present, hall.numbers);
END
$$;
COMMENT ON FUNCTION seckill.check_hall IS 'private: refuses the first new seat that does not fit into the hall';

CREATE OR REPLACE FUNCTION seckill_add_seats(sale_id bigint, seats jsonb) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = off SET work_mem = '64MB' AS $$
DECLARE
    pool CONSTANT bigint := sale_id;
    added bigint;
    row_ids bigint[];
BEGIN
    PERFORM seckill.check_seats(seats);
    PERFORM seckill.lock_pool(pool, 'seats');
    PERFORM seckill.check_hall(pool, seats);

    -- Seats without a position lie beyond all positions, and two places apart.
    WITH seat_row AS (
        SELECT coalesce(seckill.row_of(r.last_place), seckill.next_row_id()) AS row_id, r.*
        FROM (SELECT section, row_name, max(place) AS last_place,
                     array_agg(label ORDER BY n) FILTER (WHERE n > 0) AS labels,
                     array_agg(position ORDER BY n) FILTER (WHERE n > 0) AS positions,
                     array_agg(rank ORDER BY n) FILTER (WHERE n > 0) AS ranks
              FROM seckill.seats_after(pool, seats)
              GROUP BY section, row_name HAVING max(n) > 0 ORDER BY min(n)) r
    ), new AS (
        INSERT INTO seckill.unit_data (place, pool_id, rank, position, label, section, row_name)
        SELECT coalesce(seckill.row_start(r.row_id) + s.position,
                        greatest(r.last_place, seckill.row_start(r.row_id) + 1000000) + 2 * s.n),
               pool, coalesce(s.rank, seckill.unranked()), s.position, s.label, r.section, r.row_name
        FROM seat_row r, unnest(r.labels, r.positions, r.ranks) WITH ORDINALITY AS s (label, position, rank, n)
        RETURNING place)
    SELECT count(*), array_agg(DISTINCT seckill.row_of(place)) INTO added, row_ids FROM new;

    PERFORM seckill.renew_hints(row_ids), seckill.draw_plan(pool) WHERE added > 0;
    RETURN seckill.count_units(pool, 'seats', added);
END
$$;
COMMENT ON FUNCTION seckill_add_seats IS 'add seats to a sale or group, all or none; returns how many were new';

-- Vouchers

CREATE OR REPLACE FUNCTION seckill_add_vouchers(sale_id bigint, vouchers text[]) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = off SET work_mem = '64MB' AS $$
DECLARE
    pool CONSTANT bigint := sale_id;
    labels text[];
    numbers bigint[];
    start bigint;
BEGIN
    PERFORM seckill.require(vouchers IS NOT NULL, 'vouchers must not be null');
    PERFORM seckill.require_room('vouchers', 0, ARRAY(SELECT generate_series(1::bigint, cardinality(vouchers))));
    PERFORM seckill.refuse_row(v.n, 'label', coalesce(seckill.text_fault(v.label, 512), 'it is missing'))
    FROM (SELECT n, nullif(seckill.trimmed(label), '') AS label
          FROM unnest(vouchers) WITH ORDINALITY AS v (label, n) OFFSET 0) v
    WHERE v.label IS NULL OR seckill.text_fault(v.label, 512) IS NOT NULL;
    PERFORM seckill.lock_pool(pool, 'vouchers');

    SELECT array_agg(v.label), array_agg(v.n) INTO labels, numbers
    FROM (SELECT u.label COLLATE "C", min(u.n) AS n
          FROM seckill.units_named(pool, ARRAY(SELECT seckill.trimmed(unnest(vouchers)))) u
          WHERE u.place IS NULL GROUP BY 1 ORDER BY 2) v;
    PERFORM seckill.require_room('vouchers', count(*), numbers) FROM seckill.unit_data u WHERE u.pool_id = pool;

    start := seckill.row_start(seckill.next_row_id());
    INSERT INTO seckill.unit_data (place, pool_id, rank, label)
    SELECT start + v.n, pool, seckill.unranked(), v.label FROM unnest(labels) WITH ORDINALITY AS v (label, n);
    RETURN seckill.count_units(pool, 'vouchers', coalesce(cardinality(labels), 0));
END
$$;
COMMENT ON FUNCTION seckill_add_vouchers IS 'add vouchers to a sale or group, all or none; returns how many were new';

-- Both

CREATE OR REPLACE FUNCTION seckill.require_free(pool bigint, kind text, labels text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    taken record;
BEGIN
    SELECT * INTO taken FROM seckill.units_named(pool, labels) u
    WHERE u.order_id IS NOT NULL AND NOT u.is_spent ORDER BY u.n LIMIT 1;
    IF FOUND THEN
        RAISE object_in_use USING
            MESSAGE = format('cannot remove %s, which order %s has',
                             CASE kind WHEN 'seats' THEN 'seat ' || taken.label
                                       ELSE 'the voucher in row ' || taken.n END, taken.order_id),
            HINT = 'Leave it out, or free it first.',
            SCHEMA = 'seckill', CONSTRAINT = 'unit_taken', COLUMN = 'labels', DATATYPE = taken.n;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_free IS 'private: raises SQLSTATE 55006 if an order has one of these units';

-- The stock goes first, so that no purchase is promised a unit that is being deleted. Whoever has one
-- of them locked after that needs no lane, and so finishes.
CREATE OR REPLACE FUNCTION seckill_remove_units(sale_id bigint, labels text[]) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off
SET enable_seqscan = off AS $$
DECLARE
    pool CONSTANT bigint := sale_id;
    kind text;
    free bigint[];
    spent bigint[];
    removed bigint;
BEGIN
    PERFORM seckill.require(labels IS NOT NULL, 'labels must not be null'), seckill.lock_pool(pool, NULL);
    labels := ARRAY(SELECT seckill.trimmed(unnest(labels)));
    SELECT p.kind INTO kind FROM seckill.pool_of(pool) p;
    PERFORM seckill.require(FOUND, 'sale_id names a sale without seats or vouchers');

    -- A voucher that has been seen is remembered for as long as its sale.
    SELECT coalesce(array_agg(DISTINCT u.place) FILTER (WHERE NOT u.is_spent), '{}'),
           array_agg(u.place) FILTER (WHERE u.is_spent AND kind = 'seats')
    INTO free, spent FROM seckill.units_named(pool, labels) u;
    PERFORM seckill.require_free(pool, kind, labels);
    BEGIN
        PERFORM seckill.count_units(pool, kind, -cardinality(free));
    EXCEPTION WHEN invalid_parameter_value THEN
        PERFORM seckill.require_free(pool, kind, labels);
        RAISE;
    END;

    PERFORM FROM seckill.unit_data u WHERE u.place = ANY (free) FOR UPDATE;
    PERFORM seckill.require_free(pool, kind, labels);
    DELETE FROM seckill.unit_data u WHERE u.place = ANY (free) AND seckill.is_free(u.order_id);
    GET DIAGNOSTICS removed = ROW_COUNT;
    PERFORM seckill.require(removed = cardinality(free), 'labels name a unit that has just been written off');

    WITH gone AS (DELETE FROM seckill.unit_data u WHERE u.place = ANY (spent) RETURNING true)
    SELECT removed + count(*) INTO removed FROM gone;
    IF kind = 'seats' AND removed > 0 THEN
        PERFORM seckill.renew_hints(ARRAY(SELECT DISTINCT seckill.row_of(unnest(free)))),
                seckill.draw_plan(pool);
    END IF;
    RETURN removed;
END
$$;
COMMENT ON FUNCTION seckill_remove_units IS 'remove free seats or vouchers, all or none; returns how many there were';

-- What a member sold stays taken from its group, as in seckill.leave_cap().
CREATE OR REPLACE FUNCTION seckill.drop_units(sale seckill.sale_data, ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE seckill.unit_data u SET is_spent = true
    WHERE u.pool_id = sale.units_of AND u.pool_id <> sale.sale_id AND u.order_sale_id = sale.sale_id;
    DELETE FROM seckill.unit_data u WHERE u.pool_id = ANY (ids);
    DELETE FROM seckill.block_hints h WHERE h.pool_id = ANY (ids);
    DELETE FROM seckill.seat_plans p WHERE p.pool_id = ANY (ids);
    DELETE FROM seckill.chosen_seats c WHERE c.sale_id = ANY (ids);
END
$$;
COMMENT ON FUNCTION seckill.drop_units IS 'private: deletes the units of sales whose orders have been deleted';
