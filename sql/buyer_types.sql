-- A buyer's id may be text, a number or a uuid, wherever a function needs one.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- No function lacks a form.
SELECT proname FROM pg_proc
WHERE proname ~ '^seckill_' AND pronamespace = 'public'::regnamespace
  AND 'buyer_id' = ANY (proargnames[:pronargs - pronargdefaults])
GROUP BY proname
HAVING NOT array_agg(proargtypes[array_position(proargnames, 'buyer_id') - 1]::regtype) @> '{text,bigint,uuid}';

CREATE ROLE regress_till;
SELECT seckill_grant('regress_till', 'sell');
SELECT seckill_create_sale(1, 'Kettle', 2, hold => '1 hour', allocation => 'waitlist', gate => 'token'),
       seckill_create_sale(2, 'Mug', 2, '2100-01-01'), seckill_add_codes(2, '{club}', 2);
\set bob '''6ba7b810-9dad-11d1-80b4-00c04fd430c8''::uuid'

SET ROLE regress_till;
SELECT e.result FROM seckill_expose(1, 42) x, seckill_execute(1, 42, x.token) e;
SELECT c.result FROM seckill_expose(1, :bob) x, seckill_checkout(:bob, '{1}', tokens => ARRAY[x.token]) c;
SELECT buyer_id, state FROM seckill_result(1, 42) UNION ALL SELECT buyer_id, state FROM seckill_orders_of(:bob);
SELECT e.result, e.place FROM seckill_expose(1, 7) x, seckill_enter(1, 7, x.token) e;
SELECT state, seckill_leave(1, 7) FROM seckill_entry(1, '7');
SELECT seckill_release(1, order_id, 42) FROM seckill_result(sale_id => 1, buyer_id => 42);
SELECT seckill_redeem(2, 42, 'club'), seckill_gate_wait(2, :bob) = '0', (seckill_challenge(1, 42)).result;
SELECT buyer_id FROM seckill_invitation(2, 42);
SELECT seckill_result(1, NULL::bigint);
SELECT seckill_forget(42);
RESET ROLE;
SELECT seckill_forget(42);

DROP OWNED BY regress_till;
DROP ROLE regress_till;
