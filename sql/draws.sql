-- A draw that anyone can check.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- Stands for the clock's reaching starts_at.
CREATE FUNCTION pg_temp.open(id bigint) RETURNS void LANGUAGE sql AS $$
    UPDATE seckill.sale_data SET starts_at = now() WHERE sale_id = id;
    UPDATE seckill.draw_data SET due_at = now() WHERE line_id = id;
$$;

-- The published steps, from public values alone.
CREATE FUNCTION pg_temp.sha(text) RETURNS text LANGUAGE sql
RETURN encode(sha256(convert_to($1, 'UTF8')), 'hex');
CREATE FUNCTION pg_temp.verify(id bigint) RETURNS TABLE (commitment boolean, list boolean, places bigint)
LANGUAGE sql AS $$
    SELECT d.commitment = pg_temp.sha(d.secret),
           d.entries_digest = (SELECT pg_temp.sha(coalesce(string_agg(t || E'\n', ''), ''))
                               FROM seckill_tickets(id) t),
           (SELECT count(*)
            FROM (SELECT ticket, row_number() OVER (ORDER BY pg_temp.sha(seed || ':' || ticket) COLLATE "C")
                  FROM seckill_tickets(id) ticket) AS drawn (ticket, place)
            JOIN seckill.entries USING (ticket, place))
    FROM seckill.draws d,
         pg_temp.sha(d.secret || ':' || d.entries_digest || ':' || coalesce(d.beacon_value, '')) seed
    WHERE d.sale_id = id
$$;

-- Only the commitment is public. It stands while the terms change, as they may until somebody enters.
SELECT seckill_create_sale(1, 'Kettle', 10, '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT commitment FROM seckill.draws \gset
SELECT seckill_alter_sale(1, starts_at => '2100-01-02');
SELECT commitment = :'commitment', length(commitment), entries, entries_digest, secret, drawn_at
FROM seckill.draws;

-- Entering again, also after leaving, gives no second ticket. There are no places yet.
SELECT result, count(DISTINCT ticket), count(place)
FROM seckill_enter_batch(1, ARRAY(SELECT (i % 300)::text FROM generate_series(1, 600) i)) GROUP BY 1;
SELECT ticket FROM seckill_entry(1, '7') \gset
SELECT seckill_leave(1, '7'), seckill_leave(1, '8');
SELECT result, ticket = :'ticket', ticket ~ '^[0-9a-f]{32}$' FROM seckill_enter(1, '7');
SELECT seckill_sweep(), waiting FROM seckill.sales;

-- Too early, and too late.
SELECT result FROM seckill_execute(1, '7');
SELECT seckill_draw(1);
SELECT seckill_tickets(1);
\set VERBOSITY terse
SELECT seckill_alter_sale(1, starts_at => now());
SELECT seckill_alter_sale(1, beacon => 'my dice');
SELECT seckill_alter_sale(1, allocation => 'waitlist');
\set VERBOSITY default

-- From the opening, nobody outside buys, and entries go behind the list, frozen or not.
SELECT pg_temp.open(1);
SELECT result FROM seckill_execute(1, 'script');
SELECT result, place FROM seckill_enter_batch(1, '{ann,8}');
SELECT seckill_leave(1, '9'), seckill_leave(1, '10');
SELECT result FROM seckill_enter(1, '10');

-- A draw that is rolled back has not shown the secret, and the next has the same outcome.
BEGIN;
SET LOCAL synchronous_commit = off;
SELECT seckill_draw(1), current_setting('synchronous_commit');
SELECT entries, secret FROM seckill.draws;
SELECT md5(string_agg(buyer_id, ',' ORDER BY place)) AS outcome FROM seckill.entries \gset
ROLLBACK;
SELECT seckill_sweep();
SELECT md5(string_agg(buyer_id, ',' ORDER BY place)) = :'outcome' FROM seckill.entries;

-- Someone claims that the operator drew twice. The published values show that they did not.
-- Of the 299 tickets, one has been given up for a place at the back.
SELECT seckill_draw(1), * FROM pg_temp.verify(1);
SELECT commitment = :'commitment' FROM seckill.draws;
SELECT count(*) FROM seckill.changes WHERE action = 'draw';
SELECT buyer_id, place FROM seckill.entries WHERE place > 299 ORDER BY place;
SELECT result, place FROM seckill_enter(1, 'bob');

-- The first ten who are still there have offers.
SELECT count(*) FILTER (WHERE state = 'offered'),
       max(place) FILTER (WHERE state = 'offered') < min(place) FILTER (WHERE state = 'waiting')
FROM seckill.entries;
SELECT result FROM seckill_execute(1, 'script');

-- The list can be read in pages.
SELECT ARRAY(SELECT seckill_tickets(1, all_of_them[119], 130)) = all_of_them[120:249],
       ARRAY(SELECT seckill_tickets(1, all_of_them[299]))
FROM (SELECT ARRAY(SELECT seckill_tickets(1)) AS all_of_them) t;

-- With a beacon, the sweep only freezes the list.
SELECT seckill_create_sale(2, 'Mug', 5, '2100-01-01', hold => '1 hour', gate => 'token',
                           allocation => 'draw', beacon => 'drand round 99');
SELECT result FROM seckill_enter(2, 'ann');
SELECT e.result FROM unnest('{ann,bob,cat}'::text[]) buyer, seckill_expose(2, buyer) x,
                     seckill_enter(2, buyer, x.token) e;
SELECT token FROM seckill_expose(2, 'dan') \gset
SELECT pg_temp.open(2), seckill_sweep();
SELECT beacon, entries, entries_digest IS NOT NULL, secret, drawn_at FROM seckill.draws WHERE sale_id = 2;
SELECT seckill_draw(2);
SELECT seckill_draw(2, E' 4f2a\n');
SELECT seckill_draw(2, '4f2a'), * FROM pg_temp.verify(2);
SELECT seckill_draw(2, '4f2b');

-- What is left goes on open sale, though not for a token that was given to enter with.
SELECT seckill_sweep();
SELECT result FROM seckill_execute(2, 'dan', :'token');
SELECT e.result, b.result
FROM seckill_expose(2, 'dan') x, seckill_enter(2, 'dan', x.token) e, seckill_execute(2, 'dan', x.token) b;

-- Closing a sale early does not bring its draw forward, nor does opening it again.
SELECT seckill_create_sale(3, 'Tray', 5, '2100-01-01', hold => '1 hour', allocation => 'draw');
SELECT result, seckill_close(3) FROM seckill_enter(3, 'ann');
SELECT seckill_sweep(), state, place FROM seckill_entry(3, 'ann');
\set VERBOSITY terse
SELECT seckill_draw(3);
SELECT seckill_alter_sale(3, ends_at => 'infinity');
\set VERBOSITY default
SELECT seckill_alter_sale(3, starts_at => '2100-01-01', ends_at => 'infinity');
SELECT state FROM seckill_entry(3, 'ann');

-- An empty list is drawn too. If the sale is then put off, it gets a secret that nobody has seen.
SELECT seckill_create_sale(4, 'Jug', 5, hold => '1 hour', allocation => 'draw'), seckill_sweep();
SELECT * FROM pg_temp.verify(4);
SELECT commitment FROM seckill.draws WHERE sale_id = 4 \gset
SELECT seckill_alter_sale(4, starts_at => '2100-01-01');
SELECT commitment = :'commitment', drawn_at FROM seckill.draws WHERE sale_id = 4;

-- A batch before the opening is judged buyer by buyer as soon as anything may stand against one.
SELECT seckill_create_sale(6, 'Lamp', 5, '2100-01-01', hold => '1 hour', allocation => 'draw', per_buyer => 2);
SELECT array_agg(result ORDER BY n) FROM seckill_enter_batch(6, '{ann,"",NULL}');
SELECT array_agg(result ORDER BY n) FROM seckill_enter_batch(6, '{bob,cat}', quantities => '{2,3}');
SELECT array_agg(result ORDER BY n) FROM seckill_enter_batch(6, '{dan,eve}', quantities => '{1,NULL}');
SELECT array_agg(result ORDER BY n) FROM seckill_enter_batch(6, '{fay,gus}', quantities => '{1,0}');
SELECT array_agg(result ORDER BY n) FROM seckill_enter_batch(6, '{ann,hal,hal}', quantities => '{2,1,2}');
SELECT seckill_pause(6), (seckill_enter(6, 'ida')).result, seckill_resume(6);
SELECT seckill_invite(6, '{jon}');
SELECT e.result FROM seckill_expose(6, 'jon') x, seckill_execute(6, 'jon', x.token, 2) e;
SELECT result FROM seckill_enter(6, 'jon');
SELECT string_agg(buyer_id || ' ' || quantity, ', ' ORDER BY buyer_id) FROM seckill.entries WHERE sale_id = 6;

-- Bad input.
SELECT seckill_create_sale(5, 'Plain', 1);
SELECT seckill_draw(5);
SELECT seckill_draw(99);
SELECT seckill_draw(1, 'my dice');
SELECT seckill_alter_sale(5, beacon => 'my dice');

-- The check works the draw out again.
SELECT * FROM seckill_check();
BEGIN;
UPDATE seckill.draw_data SET beacon_value = 'other' WHERE line_id = 2;
UPDATE seckill.entry_data SET listed_ticket = ticket WHERE line_id = 1 AND buyer_id = 'ann';
SELECT * FROM seckill_check();
ROLLBACK;
