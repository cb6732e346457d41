-- Erasing a buyer.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- The tables of ours in which a text stands.
CREATE FUNCTION pg_temp.contents(relation regclass) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN RETURN QUERY EXECUTE format('SELECT t::text FROM %s t', relation); END
$$;
CREATE FUNCTION pg_temp.traces(name text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(relname, ' ' ORDER BY relname)
    FROM pg_class WHERE relnamespace = 'seckill'::regnamespace AND relkind = 'r'
      AND EXISTS (SELECT FROM pg_temp.contents(oid) AS line WHERE line ~ $1)
$$;

-- Annabel has bought a basket, is invited, has guessed wrongly, and waits in a draw.
SELECT seckill_subscribe('shop');
SELECT seckill_create_sale(id, 'Kettle', 5, hold => '1 hour') FROM generate_series(1, 2) id;
SELECT seckill_create_sale(3, 'Camera', 0, '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT order_id FROM seckill_checkout('annabel', '{1,2}', request_id => 'r') WHERE n = 1 \gset
SELECT result FROM seckill_execute(1, 'bob');
SELECT seckill_invite(id, '{annabel,bob}'), seckill_redeem(id, 'annabel', 'guess') FROM generate_series(2, 3) id;
SELECT result FROM seckill_challenge(1, 'annabel');
SELECT result FROM seckill_enter_batch(3, '{annabel,bob}');
UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = 3;
UPDATE seckill.draw_data SET due_at = now();
SELECT seckill_draw(3), pg_temp.traces('annabel');
SELECT ticket, place FROM seckill_entry(3, 'annabel') \gset

-- Not while she has a live hold.
SELECT seckill_forget('annabel');
SELECT state FROM seckill_entry(3, 'annabel');

SELECT seckill_confirm(1, :order_id, 'pay');
SELECT seckill_forget('annabel');
SELECT pg_temp.traces('annabel'), seckill_forget('annabel');

-- Every total stays, her orders are still one buyer's, and the draw can still be checked.
SELECT sale_id, held, sold, waiting FROM seckill.sales ORDER BY 1;
SELECT count(*), count(DISTINCT buyer_id) FROM seckill.orders WHERE buyer_id ~ '^forgotten-';
SELECT kind, regexp_replace(buyer_id, '-.*', '') FROM seckill_events('shop');
SELECT place = :place, state, ticket IN (SELECT seckill_tickets(3)) FROM seckill.entries WHERE ticket = :'ticket';
SELECT seckill_restock(3, 2), seckill_sweep();
SELECT * FROM seckill_check();

-- A hold that has lapsed is not in the way.
SELECT seckill_extend(sale_id, order_id, now()) FROM seckill_orders_of('bob');
SELECT seckill_forget('bob'), pg_temp.traces('\mbob\M');

-- A payment for it then has nobody to give the goods to.
SELECT seckill_confirm(1, order_id, 'late') FROM seckill.orders WHERE sale_id = 1 AND state = 'expired';
SELECT seckill_forget(NULL);
SELECT * FROM seckill_check();
