-- Numbered seats: the plan, the best seats, chosen ones, and what becomes of them.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- A picture of a hall: each word is a row, best first, and a dot is an aisle.
CREATE FUNCTION plan_of(picture text) RETURNS jsonb LANGUAGE sql
RETURN (SELECT jsonb_agg(jsonb_build_object('label', chr(64 + r::int) || p, 'section', 'Stalls',
                                            'row', chr(64 + r::int), 'position', p, 'rank', r) ORDER BY r, p)
        FROM string_to_table(picture, ' ') WITH ORDINALITY AS rows (seats, r), generate_series(1, length(seats)) p
        WHERE substr(seats, p, 1) <> '.');
CREATE FUNCTION hall(id bigint, picture text) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill_create_sale(id, 'Concert', 0, per_buyer => NULL, hold => '1 hour');
    RETURN seckill_add_seats(id, plan_of(picture));
END $$;
CREATE FUNCTION order_of(id bigint, buyer text) RETURNS seckill.orders LANGUAGE sql
AS 'SELECT * FROM seckill_result(id, buyer) ORDER BY created_at DESC LIMIT 1';
CREATE FUNCTION buy(id bigint, buyer text, seats int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text := (SELECT result FROM seckill_execute(id, buyer, quantity => seats));
BEGIN
    RETURN CASE answer WHEN 'ok' THEN (order_of(id, buyer)).units::text ELSE answer END;
END $$;
CREATE FUNCTION lapse(id bigint, buyer text) RETURNS bigint LANGUAGE sql AS $$
    SELECT seckill_extend(id, (order_of(id, buyer)).order_id, '2000-01-01');
    SELECT seckill_expire(id);
$$;
SELECT seckill_subscribe('tickets', '{reseated,returned}');
CREATE FUNCTION free_in(id bigint) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(label, ' ' ORDER BY label) FROM seckill.units WHERE sale_id = id AND order_id IS NULL);

-- The plan is the stock. Adding a label again changes nothing.
SELECT hall(1, 'xxxx xxxx'), seckill_add_seats(1, plan_of('xxxx xxxx'));
SELECT stock, available, unit_kind, units_owner_id FROM seckill.sales;
SELECT * FROM seckill.units WHERE label = 'B3';
SELECT seckill_restock(1, 1);
SELECT seckill_add_vouchers(1, '{code}');
SELECT seckill_create_sale(2, 'Kettle', 5);
SELECT seckill_add_seats(2, plan_of('x'));
SELECT seckill_restock(2, -5);
SELECT seckill_add_seats(2, plan_of('x'));

-- A bad plan is refused by its row, and nothing of it is added.
SELECT seckill_add_seats(1, '[{"label": "new"}, {"label": "other", "section": "Stalls", "row": "A", "position": 2}]');
SELECT seckill_add_seats(1, '[{}, {"label": "C1", "row": "C", "position": 1}, {"label": "C2", "row": "C", "position": "1"}]');
SELECT seckill_add_seats(1, '[{"label": 1, "row": "C", "position": 1}, {"label": 1, "row": "D", "position": 1}]');
SELECT seckill_add_seats(1, '[{"label": " "}]');
SELECT seckill_add_seats(1, '[{"label": "C1", "position": "first"}]');
SELECT seckill_add_seats(1, '[{"label": "C1", "rank": 1.5}]');
SELECT seckill_add_seats(1, '[{"label": "C1", "price": 10}]');
SELECT seckill_add_seats(1, '[{"label": "C\n1"}]');
SELECT seckill_add_seats(1, '["C1"]');
SELECT seckill_add_seats(1, '{"label": "C1"}');
SELECT seckill_add_seats(1, jsonb_agg(jsonb_build_object('label', n))) FROM generate_series(1, 100001) n;
SELECT stock FROM seckill.sales WHERE sale_id = 1;

-- The best seats side by side, even if a better row has some apart. Then as few blocks as there can be.
SELECT hall(3, 'xx.x xxx.xx x.x');
SELECT buy(3, 'ann', 3), buy(3, 'bob', 5), buy(3, 'cat', 3), buy(3, 'dan', 2);

-- No single seat is left where an equal choice avoids it, but a better seat comes first.
SELECT hall(4, 'xxx.xxxx.xx xxxx');
SELECT buy(4, 'ann', 2), buy(4, 'bob', 2), buy(4, 'cat', 2), buy(4, 'dan', 2);
SELECT hall(5, 'xx.xxx');
SELECT buy(5, 'ann', 1), buy(5, 'bob', 2), buy(5, 'cat', 1);

-- Neighbours come from the plan. These are printed 1, 3, 5, and an aisle follows.
SELECT seckill_create_sale(6, 'Opera', 0, per_buyer => NULL);
SELECT seckill_add_seats(6, '[{"label": "1", "position": 1, "rank": 3}, {"label": "3", "position": 2, "rank": 2},
                              {"label": "5", "position": 3, "rank": 1}, {"label": "6", "position": 5, "rank": 1},
                              {"label": "standing"}]');
SELECT buy(6, 'ann', 2), buy(6, 'bob', 1), buy(6, 'cat', 2);

-- A batch is served in order, and a party larger than any row sits in as few as it can.
SELECT hall(7, 'xxxxxx xxxxxxxxxxxx xxxxxxxxxxxxx xxxxxxxxxxx');
SELECT count(*) FROM seckill_execute_batch(7, '{ann,bob,cat,dan}', quantities => '{1,1,3,1}') WHERE result = 'ok';
SELECT buyer_id, units FROM seckill.orders WHERE sale_id = 7 ORDER BY 1;
SELECT buy(7, 'school', 24), free_in(7);

-- Chosen seats, with NULL for any and for a sale without seats. A retry is replayed, and another wish is not.
SELECT seckill_restock(2, 5);
SELECT n, sale_id, result, state FROM seckill_book('ann', '{1,2,1,1}', '{B2,NULL,B1,NULL}', request_id => 'k');
SELECT (order_of(1, 'ann')).units, (order_of(2, 'ann')).units, (order_of(2, 'ann')).basket_id IS NOT NULL;
SELECT result FROM seckill_book('ann', '{1,2,1,1}', '{B1,NULL,B2,NULL}', request_id => 'k');
SELECT result, order_id FROM seckill_book('ann', '{1,2,1,1}', '{B1,NULL,B3,NULL}', request_id => 'k');
SELECT * FROM seckill_book('bob', '{2,1,1}', '{NULL,B3,B2}');
SELECT result FROM seckill_book('bob', '{1}', '{Z9}');
SELECT result FROM seckill_book('bob', '{2}', '{B3}');
SELECT result FROM seckill_book('bob', '{1,99}', '{B3,NULL}');
SELECT result FROM seckill_book('bob', '{1,1}', '{B3,B3}');
SELECT result FROM seckill_book('bob', '{1,1}', '{B3}');
SELECT seckill_pause(1);
SELECT result FROM seckill_book('bob', '{1}', '{B3}');
SELECT seckill_resume(1), count(*), free_in(1) FROM seckill_orders_of('bob') WHERE sale_id < 3;

-- A buyer changes their own hold. The shop moves anyone, in one step, and the payment stays.
SELECT order_id AS ann FROM order_of(1, 'ann') \gset
SELECT seckill_change_seats(1, :ann, 'bob', '{B1,B2,B3}'), seckill_change_seats(1, :ann, 'ann', '{B1,B2,B3}');
SELECT result FROM seckill_book('ann', '{1,2,1,1}', '{B1,NULL,B2,NULL}', request_id => 'k');
SELECT buy(1, 'bob', 1), seckill_confirm(1, :ann, 'card'), seckill_change_seats(1, :ann, 'ann', '{B2,B3,B4}');
SELECT seckill_reseat(1, :ann, '{A1,A2,A3}'), seckill_reseat(1, :ann, '{A2,A3,Z9}'), seckill_reseat(1, 0, '{A2}');
SELECT seckill_reseat(1, :ann, '{A2,A3}');
SELECT seckill_reseat(1, :ann, '{A4,A3,A2}'), seckill_reseat(1, :ann, '{A2,A3,A4}');
SELECT units, state, payment_ref, free_in(1) FROM order_of(1, 'ann');

-- One of three is returned, and exactly that one is free. One that is written off stays out.
SELECT seckill_return(1, :ann, 1, 'r0', units => '{A1}');
SELECT seckill_return(1, :ann, 2, 'r0', units => '{A3}');
SELECT seckill_return(1, :ann, 1, 'r1', units => '{A3}'), seckill_return(1, :ann, 1, 'r1', units => '{A3}');
SELECT seckill_return(1, :ann, 1, 'r1', units => '{A2}');
SELECT seckill_return(1, :ann, 1, 'r2', restock => false), seckill_add_seats(1, plan_of('xxxx'));
SELECT return_ref, units FROM seckill.returns ORDER BY 1;
SELECT kind, data -> 'units' FROM seckill_events('tickets');
SELECT units, free_in(1) FROM order_of(1, 'ann');
SELECT result FROM seckill_book('cat', '{1}', '{A4}');

-- The plan gains a row, and would lose one in which a seat is sold.
SELECT seckill_add_seats(1, plan_of('.... .... xx'));
\set VERBOSITY sqlstate
SELECT seckill_remove_units(1, '{A3,A2}');
\set VERBOSITY default
SELECT seckill_remove_units(1, '{A3,A4,B4,Z9}'), seckill_add_seats(1, plan_of('...x')), free_in(1);
SELECT json_array_length(plan), plan -> 0, decode(free, 'base64') FROM seckill.seat_maps WHERE sale_id = 1;

-- A late payment gets the same seats, or a refund.
SELECT hall(8, 'xxxx xxxx'), buy(8, 'ann', 2), buy(8, 'bob', 2), lapse(8, 'ann'), lapse(8, 'bob');
SELECT result FROM seckill_book('cat', '{8}', '{A1}');
SELECT buyer, seckill_confirm(8, (order_of(8, buyer)).order_id, buyer) FROM unnest('{ann,bob}'::text[]) buyer;
SELECT units, free_in(8) FROM order_of(8, 'bob');
SELECT seckill_cancel(8, (order_of(8, 'bob')).order_id), seckill_reseat(8, (order_of(8, 'bob')).order_id, '{B1,B2}');
SELECT buy(8, 'dan', 3);

-- Adults and children share a hall, sit together, and are each offered the last four seats.
SELECT seckill_create_group(10, 'Circus', 0, per_buyer => NULL), seckill_create_sale(11, 'Adult', 0, per_buyer => 9, group_id => 10),
       seckill_add_seats(10, plan_of('xx.xx xxx')), seckill_create_sale(12, 'Child', 0, per_buyer => 9, group_id => 10),
       seckill_create_sale(13, 'Guest', 1, per_buyer => 9, group_id => 10);
SELECT sale_id, stock, units_owner_id FROM seckill.sales WHERE group_id = 10 ORDER BY 1;
SELECT seckill_add_seats(11, plan_of('x'));
SELECT result FROM seckill_checkout('ann', '{11,12}', '{1,2}');
SELECT sale_id, units FROM seckill.orders WHERE sale_id > 10 ORDER BY 1;
SELECT buy(13, 'bob', 2), result FROM seckill_execute_many('{12,11}', '{cat,dan}', quantities => '{4,4}');
SELECT sold, available FROM seckill.groups;
SELECT seckill_drop_sale(12, if_sold => 6), seckill_add_seats(10, plan_of('xx.xx xxxx'));
SELECT label, order_sale_id FROM seckill.units WHERE sale_id = 10 ORDER BY 1;

-- An offer and a presale get seats that are nobody else's.
SELECT seckill_create_sale(20, 'Play', 0, per_buyer => 2, hold => '1 hour', allocation => 'waitlist'),
       seckill_add_seats(20, plan_of('xxx')), buy(20, 'ann', 2), buy(20, 'bob', 1);
SELECT result FROM seckill_enter(20, 'cat', quantity => 2);
SELECT lapse(20, 'ann');
SELECT seckill_sweep() > 0;
SELECT state, units FROM order_of(20, 'cat');
SELECT seckill_create_sale(21, 'Gala', 0, starts_at => now() + '1 day'), seckill_add_seats(21, plan_of('xx')),
       seckill_invite(21, '{ann}');
SELECT result FROM seckill_book('bob', '{21}', '{A2}');
SELECT b.result FROM seckill_expose(21, 'ann') e, seckill_book('ann', '{21}', '{A2}', ARRAY[e.token]) b;
SELECT free_in(21);

-- Erasure leaves a seat with its order. A dropped sale leaves nothing behind.
SELECT result FROM seckill_book('eve', '{10}', '{B4}');
SELECT result FROM seckill_book('eve', '{11}', '{B4}');
SELECT seckill_forget('eve'), free_in(10), seckill_drop_sale(6, if_sold => 5);
SELECT (SELECT count(*) FROM seckill.unit_data WHERE pool_id = 6), (SELECT count(*) FROM seckill.seat_maps WHERE sale_id = 6);
SELECT * FROM seckill_check();

-- A logical subscriber has the seats and not the sequence that numbers their rows.
SELECT setval('seckill.row_ids', 1, false), seckill_create_sale(22, 'Annex', 0);
SELECT seckill_add_seats(22, plan_of('xx'));

-- The audit notices a seat that was taken from its order, and a row that searches would miss.
UPDATE seckill.unit_data SET order_id = NULL WHERE pool_id = 21;
DELETE FROM seckill.block_hints WHERE pool_id = 21;
SELECT sale_id, problem FROM seckill_check();

DROP FUNCTION free_in, lapse, buy, order_of, hall, plan_of;
