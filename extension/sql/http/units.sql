-- Seats and vouchers. The best seats are an ordinary purchase, which the gateway batches.
--
-- Labels travel in bodies, never in a path or a query, since a voucher must reach no proxy's log.

CREATE OR REPLACE FUNCTION seckill_http.pool_id(request jsonb) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
BEGIN
    RETURN coalesce((SELECT units_owner_id FROM seckill.sales WHERE sale_id = id), id);
END
$$;
COMMENT ON FUNCTION seckill_http.pool_id IS 'private: the owner of the units that the sale in the path sells';

CREATE OR REPLACE FUNCTION seckill_http.map_answer(id bigint, body text) RETURNS seckill_http.answer
LANGUAGE sql
RETURN CASE WHEN body IS NOT NULL THEN seckill_http.reply(body)
            ELSE seckill_http.if_sale_exists(id, seckill_http.refused(404, 'no_seats', 'The sale has no seats.'))
       END;
COMMENT ON FUNCTION seckill_http.map_answer IS 'private: a part of a seat map, or why there is none';

-- Anyone

CREATE OR REPLACE FUNCTION seckill_http.show_plan(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.pool_id(request);
BEGIN
    RETURN seckill_http.map_answer(id, (SELECT format('{"version":"%s","rows":%s}', version, plan)
                                        FROM seckill.seat_maps WHERE sale_id = id));
END
$$;
COMMENT ON FUNCTION seckill_http.show_plan IS 'private: GET /v1/sales/{sale_id}/seats';

CREATE OR REPLACE FUNCTION seckill_http.show_free_seats(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql SET jit = off AS $$
DECLARE
    id CONSTANT bigint := seckill_http.pool_id(request);
BEGIN
    RETURN seckill_http.map_answer(id, (SELECT format('{"version":"%s","free":"%s"}', version, free)
                                        FROM seckill.seat_maps WHERE sale_id = id));
END
$$;
COMMENT ON FUNCTION seckill_http.show_free_seats IS 'private: GET /v1/sales/{sale_id}/seats/free';

-- Buyers

CREATE OR REPLACE FUNCTION seckill_http.seat_refusal(word text, more text) RETURNS seckill_http.answer
LANGUAGE sql STABLE
RETURN seckill_http.problem(
    CASE WHEN word IN ('bad_token', 'not_invited') THEN 403 WHEN word ^@ 'no_such_' THEN 404
         WHEN word = 'request_conflict' THEN 422 WHEN word = 'rate_limited' THEN 429 ELSE 409 END,
    word,
    CASE word WHEN 'seat_taken' THEN 'Somebody else has one of these seats.'
              WHEN 'no_such_seat' THEN 'The sale has no such seat.'
              ELSE 'The sale refused the request.' END,
    seckill_http.joined(format('{"result":%s}', to_json(word)), more));
COMMENT ON FUNCTION seckill_http.seat_refusal IS 'private: a result word with the status that a purchase gives it';

CREATE OR REPLACE FUNCTION seckill_http.wanted_seats(body text)
RETURNS TABLE (sale_id bigint, seat text, token text, max_price numeric)
LANGUAGE plpgsql AS $$
DECLARE
    members CONSTANT jsonb := seckill_http.members(body);
    unit jsonb;
BEGIN
    PERFORM seckill_http.require(jsonb_typeof(members -> 'seats') = 'array' AND members - 'seats' = '{}', 'seats',
                                 'The body must have only "seats", a list with an object for each unit.');
    FOR unit IN SELECT jsonb_array_elements(members -> 'seats') LOOP
        sale_id := seckill_http.as_bigint(unit ->> 'sale_id');
        PERFORM seckill_http.require(sale_id IS NOT NULL, 'sale_id', 'Each unit must have a whole "sale_id".');
        PERFORM seckill_http.require(unit - '{sale_id,seat,token,max_price}'::text[] = '{}', 'seats',
                                     'A unit has only "sale_id", "seat", "token" and "max_price".');
        seat := seckill_http.literal('seat', coalesce(unit -> 'seat', 'null'), 'text');
        token := seckill_http.trimmed(seckill_http.literal('token', coalesce(unit -> 'token', 'null'), 'text'));
        max_price := seckill_http.literal('max_price', coalesce(unit -> 'max_price', 'null'), 'numeric');
        RETURN NEXT;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill_http.wanted_seats IS 'private: the units of a booking''s body';

-- The answer has the form of a basket's. A refusal is returned, so that the count of attempts commits.
CREATE OR REPLACE FUNCTION seckill_http.book(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    buyer CONSTANT text := request ->> 'buyer_id';
    key CONSTANT text := coalesce(regexp_replace(request -> 'headers' ->> 'idempotency-key', '^"(.*)"$', '\1'),
                                  gen_random_uuid()::text);
    wish record;
    booked record;
BEGIN
    SELECT array_agg(sale_id) AS ids, array_agg(seat) AS seats, array_agg(token) AS tokens,
           array_agg(max_price) AS max_prices
    INTO wish FROM seckill_http.wanted_seats(body);
    PERFORM seckill_http.require(wish.ids IS NOT NULL, 'seats', '"seats" must not be empty.');

    SELECT (array_agg(b.result ORDER BY b.result NOT IN ('ok', 'replayed'), b.result = 'not_bought', b.n))[1]
               AS result, max(b.basket_id) AS basket_id,
           format('{"lines":%s}', json_agg(
               CASE WHEN b.order_id IS NULL THEN json_build_object('sale_id', b.sale_id::text, 'result', b.result)
                    ELSE json_build_object('sale_id', b.sale_id::text, 'result', b.result,
                                           'order_id', b.order_id::text, 'state', b.state,
                                           'expires_at', seckill_http.time_text(b.expires_at))
               END ORDER BY b.n)) AS items
    INTO booked FROM @extschema@.seckill_book(buyer, wish.ids, wish.seats, wish.tokens, key, wish.max_prices) b;

    IF booked.result NOT IN ('ok', 'replayed') THEN
        RETURN seckill_http.seat_refusal(booked.result, booked.items);
    END IF;
    RETURN seckill_http.reply(
        seckill_http.joined(json_build_object('result', booked.result, 'request_id', key,
                                              'basket_id', booked.basket_id::text)::text, booked.items),
        CASE booked.result WHEN 'ok' THEN 201 ELSE 200 END);
END
$$;
COMMENT ON FUNCTION seckill_http.book IS 'private: POST /v1/bookings';

CREATE OR REPLACE FUNCTION seckill_http.move_order(request jsonb, body text, owner text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    number CONSTANT bigint := seckill_http.path_id(request, 'order_id');
    members CONSTANT jsonb := seckill_http.members(body);
    seats text[];
    word text;
BEGIN
    PERFORM seckill_http.require(members -> 'seats' <> 'null' AND members - 'seats' = '{}', 'seats',
                                 'The body must have only "seats", a list of labels.');
    seats := seckill_http.literal('seats', members -> 'seats', 'text[]');
    IF owner IS NULL THEN
        word := @extschema@.seckill_reseat(id, number, seats);
    ELSE
        word := @extschema@.seckill_change_seats(id, number, owner, seats);
    END IF;

    RETURN CASE WHEN word IN ('reseated', 'no_such_order') THEN seckill_http.result(word)
                WHEN word IN ('seat_taken', 'no_such_seat')
                    THEN seckill_http.seat_refusal(word, format('{"order_id":"%s"}', number))
                ELSE seckill_http.problem(409, 'not_held', format('The order is %s, so it cannot be moved.', word),
                                          format('{"result":"%1$s","state":"%1$s"}', word))
           END;
END
$$;
COMMENT ON FUNCTION seckill_http.move_order IS 'private: moves the order in the path, or only the owner''s hold';

CREATE OR REPLACE FUNCTION seckill_http.change_seats(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.move_order(request, body, coalesce(request ->> 'buyer_id', ''));
COMMENT ON FUNCTION seckill_http.change_seats IS 'private: PUT /v1/sales/{sale_id}/orders/{order_id}/seats';

-- Operators

CREATE OR REPLACE FUNCTION seckill_http.admin_reseat(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.move_order(request, body, NULL);
COMMENT ON FUNCTION seckill_http.admin_reseat IS 'private: PUT /v1/admin/sales/{sale_id}/orders/{order_id}/seats';

CREATE OR REPLACE FUNCTION seckill_http.change_units(request jsonb, function_name name, members jsonb, verb text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    code text;
    member text;
    row_number text;
BEGIN
    RETURN seckill_http.reply(format('{"%s":%s}', verb, seckill_http.call(
        function_name, members, jsonb_build_object('sale_id', seckill_http.path_id(request)))));
EXCEPTION WHEN invalid_parameter_value OR object_in_use THEN
    GET STACKED DIAGNOSTICS code = CONSTRAINT_NAME, member = COLUMN_NAME, row_number = PG_DATATYPE_NAME;
    IF row_number = '' THEN
        RAISE;
    END IF;
    RETURN seckill_http.problem(CASE code WHEN 'invalid' THEN 400 ELSE 409 END, code, SQLERRM,
                                json_build_object('member', member, 'row', row_number::int)::text);
END
$$;
COMMENT ON FUNCTION seckill_http.change_units IS 'private: adds or removes units; a refusal names its row';

CREATE OR REPLACE FUNCTION seckill_http.admin_add_seats(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.change_units(request, 'seckill_add_seats', seckill_http.members(body), 'added');
COMMENT ON FUNCTION seckill_http.admin_add_seats IS 'private: POST /v1/admin/sales/{sale_id}/seats';

-- A total or a note under the table must not go on sale as a seat.
CREATE OR REPLACE FUNCTION seckill_http.admin_load_plan(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    seats CONSTANT jsonb := seckill_http.sheet(body, 'label', 'section', 'row', 'position', 'rank');
    stray CONSTANT bigint := (SELECT min(n) FROM jsonb_array_elements(seats) WITH ORDINALITY AS s (seat, n)
                              WHERE seats @? '$[*].row' AND seat <> '{}' AND NOT seat ?| '{section,row}');
BEGIN
    IF stray IS NOT NULL THEN
        RETURN seckill_http.problem(400, 'invalid', format('row %s has no section or row, unlike the other seats', stray),
                                    json_build_object('member', 'row', 'row', stray)::text);
    END IF;
    RETURN seckill_http.change_units(request, 'seckill_add_seats', jsonb_build_object('seats', seats), 'added');
END
$$;
COMMENT ON FUNCTION seckill_http.admin_load_plan IS 'private: POST /v1/admin/sales/{sale_id}/seats/import';

CREATE OR REPLACE FUNCTION seckill_http.admin_add_vouchers(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.change_units(request, 'seckill_add_vouchers', seckill_http.members(body), 'added');
COMMENT ON FUNCTION seckill_http.admin_add_vouchers IS 'private: POST /v1/admin/sales/{sale_id}/vouchers';

CREATE OR REPLACE FUNCTION seckill_http.admin_remove_units(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.change_units(request, 'seckill_remove_units', seckill_http.members(body), 'removed');
COMMENT ON FUNCTION seckill_http.admin_remove_units IS 'private: POST /v1/admin/sales/{sale_id}/units/remove';

CREATE OR REPLACE FUNCTION seckill_http.admin_find_unit(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.pool_id(request);
    sought CONSTANT text := seckill_http.trimmed(seckill_http.members(body) ->> 'label');
    unit seckill.units;
BEGIN
    PERFORM seckill_http.require(sought <> '', 'label', 'label is required.');
    SELECT * INTO unit FROM seckill.units WHERE sale_id = id AND label = sought;
    IF NOT FOUND THEN
        RETURN seckill_http.if_sale_exists(
            id, seckill_http.refused(404, 'no_such_unit', 'The sale has no such seat or voucher in stock.'));
    END IF;
    RETURN seckill_http.reply(json_build_object(
        'label', unit.label, 'section', unit.section, 'row', unit.row_name, 'position', unit.position,
        'rank', unit.rank,
        'order', (SELECT seckill_http.order_json(o, true)::json FROM seckill.orders o
                  WHERE o.sale_id = unit.order_sale_id AND o.order_id = unit.order_id))::text);
END
$$;
COMMENT ON FUNCTION seckill_http.admin_find_unit IS 'private: POST /v1/admin/sales/{sale_id}/units/find';

CREATE OR REPLACE FUNCTION seckill_http.admin_export_units(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql SET enable_sort = off SET jit = off AS $$
DECLARE
    piece_rows CONSTANT int := 5000;
    id CONSTANT bigint := seckill_http.pool_id(request);
    after CONSTANT text := seckill_http.parameters(request, 'after') ->> 'after';
    lines json[];
    last_label text;
BEGIN
    SELECT array_agg(to_json(ARRAY[u.label, u.section, u.row_name, u.position::text, u.rank::text,
                                   u.order_sale_id::text, u.order_id::text, o.state, o.buyer_id])), max(u.label)
    INTO lines, last_label
    FROM (SELECT * FROM seckill.units WHERE sale_id = id AND label > coalesce(after, '')
          ORDER BY label LIMIT piece_rows) u
         LEFT JOIN LATERAL (SELECT state, buyer_id FROM seckill.orders
                            WHERE (sale_id, order_id) = (u.order_sale_id, u.order_id) OFFSET 0) o ON true;

    RETURN seckill_http.if_sale_exists(id, seckill_http.reply(
        to_json(CASE WHEN after IS NULL
                     THEN ARRAY[to_json('{label,section,row,position,rank,sale_id,order_id,state,buyer_id}'::text[])]
                     ELSE '{}' END || lines)::text, 200,
        jsonb_strip_nulls(jsonb_build_object(
            'content-type', 'text/csv; charset=utf-8',
            'content-disposition', format('attachment; filename="sale-%s-units.csv"', id),
            'next', CASE WHEN cardinality(lines) = piece_rows THEN last_label END))));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_export_units IS 'private: GET /v1/admin/sales/{sale_id}/units.csv';
