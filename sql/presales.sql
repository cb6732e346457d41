-- Invitations and codes.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- From their own time, invited buyers get a token that buys before the sale opens.
SELECT seckill_create_sale(1, 'Kettle', 10, '2100-01-01');
SELECT seckill_invite(1, '{ann,bob,ann}'), seckill_invite(1, '{ann}'), seckill_invite(1, '{cat}', '2099-01-01');
SELECT buyer, x.result, e.result
FROM unnest('{ann,cat,dan}'::text[]) buyer, seckill_expose(1, buyer) x, seckill_execute(1, buyer, x.token) e;
SELECT result FROM seckill_execute(1, 'bob');
SELECT result FROM seckill_execute(1, 'dan', (seckill_expose(1, 'bob')).token);
SELECT seckill_uninvite(1, '{bob,dan}'), seckill_invite(1, '{cat}', now());
SELECT x.result FROM unnest('{bob,cat}'::text[]) buyer, seckill_expose(1, buyer) x;

-- A later list leaves an invitation's time alone unless it names one.
SELECT seckill_invite(1, '{kim}', '2099-01-01'), seckill_invite(1, '{kim}');
SELECT result FROM seckill_expose(1, 'kim');

-- With invite_only, an invitation without a time is for the opening. A member's is its group's.
SELECT seckill_create_group(10, 'Shoe', starts_at => '2100-01-01', invite_only => true);
SELECT seckill_create_sale(11, 'Size', 5, group_id => 10), seckill_invite(11, '{ann}');
SELECT sale_id, starts_at = '2100-01-01' FROM seckill_invitation(11, 'ann');
SELECT x.result FROM unnest('{ann,bob}'::text[]) buyer, seckill_expose(11, buyer) x;
SELECT seckill_alter_sale(10, starts_at => now());
SELECT x.result, e.result
FROM unnest('{ann,bob}'::text[]) buyer, seckill_expose(11, buyer) x, seckill_execute(11, buyer, x.token) e;

-- Only the invited enter its draw, and they cannot buy ahead of it.
SELECT seckill_create_sale(2, 'Mug', 1, '2100-01-01', hold => '1 hour', allocation => 'draw', invite_only => true);
SELECT seckill_invite(2, '{ann}');
SELECT result FROM seckill_enter_batch(2, '{ann,bob}');
SELECT e.result FROM seckill_expose(2, 'ann') x, seckill_execute(2, 'ann', x.token) e;

-- A code has three uses. Case, spaces and hyphens do not matter, and sending it twice spends one.
SELECT seckill_add_codes(1, ARRAY['Fan-Club 7', 'fanclub7'], uses => 3);
SELECT buyer, seckill_redeem(1, buyer, code)
FROM (VALUES ('eve', 'FANCLUB7'), ('eve', E' fan club-7\n'), ('ann', 'fanclub7'),
             ('fay', U&'fan\2013club\00A0\FF17'), ('gus', 'fanclub8'), ('gus', 'fanclub7'),
             ('hal', 'fanclub7'), ('fay', 'fanclub7')) AS tries (buyer, code);
SELECT code, uses, used FROM seckill.codes;
SELECT e.result FROM seckill_expose(1, 'gus') x, seckill_execute(1, 'gus', x.token) e;
SELECT seckill_redeem(2, 'hal', 'fanclub7'), seckill_redeem(99, 'hal', 'fanclub7');

-- Adding it again changes its uses.
SELECT seckill_add_codes(1, '{fanclub7}', 3), seckill_add_codes(1, '{fanclub7}', 4);
SELECT seckill_redeem(1, 'hal', 'fanclub7');

-- Guessing is slowed by default, for that buyer alone and for a while.
SELECT seckill_add_codes(1, '{right}', 2);
SELECT seckill_redeem(1, 'bot', 'guess' || i) FROM generate_series(1, 6) i;
SELECT seckill_redeem(1, 'bot', 'right'), seckill_redeem(1, 'ida', 'right'),
       seckill_gate_wait(1, 'bot') BETWEEN '1 second' AND '2 minutes', seckill_gate_wait(1, 'ida');
UPDATE seckill.wrong_guesses SET expires_at = expires_at - interval '2 minutes';
SELECT seckill_redeem(1, 'bot', 'right');

-- Bad input changes nothing.
SELECT seckill_add_codes(1, ARRAY['fine', repeat('x', 65)]);
SELECT seckill_add_codes(1, ARRAY['fine', ' - ']);
SELECT seckill_add_codes(1, '{fine}', 0);
SELECT seckill_add_codes(1, NULL);
SELECT seckill_invite(1, '{jon,NULL}');
SELECT seckill_invite(99, '{jon}');
SELECT seckill_redeem(1, 'jon', repeat('x', 257));
SELECT seckill_redeem(1, NULL, 'fine');
SELECT action, details - 'starts_at' FROM seckill.changes WHERE sale_id = 1 AND action <> 'create' ORDER BY change_id;

-- They go with their sale.
SELECT seckill_drop_sale(1), seckill_create_sale(1, 'Kettle', 10, '2100-01-01');
SELECT seckill_redeem(1, 'jon', 'right'), result FROM seckill_expose(1, 'ann');
