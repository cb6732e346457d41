-- Tokens and captchas.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- No token is given while the sale is not on.
SELECT seckill_create_sale(1, 'Kettle', 10, '2100-01-01', gate => 'token'),
       seckill_create_sale(2, 'Mug', 10, gate => 'token');
SELECT * FROM seckill_expose(1, 'ann');
SELECT seckill_alter_sale(1, starts_at => now()), seckill_pause(1);
SELECT * FROM seckill_expose(1, 'ann');
SELECT * FROM seckill_expose(99, 'ann');
SELECT seckill_resume(1);
SELECT result, expires_at BETWEEN now() + '5 min' AND clock_timestamp() + '5 min'
FROM seckill_expose(1, 'ann');
SELECT token FROM seckill_expose(1, 'ann') \gset

-- A token is for one buyer and one sale, and no character of it can be changed.
SELECT result FROM seckill_execute_batch(1, '{ann,ann,ann,ann,bob,an,annn}',
       ARRAY[NULL, '', left(:'token', -1), :'token' || '0', :'token', :'token', :'token']);
SELECT result FROM seckill_execute(2, 'ann', :'token');
SELECT DISTINCT result
FROM generate_series(1, length(:'token')) i,
     seckill_execute(1, 'ann', overlay(:'token' PLACING
         CASE substr(:'token', i, 1) WHEN '1' THEN '2' ELSE '1' END FROM i));

-- White space around it does no harm.
SELECT result FROM seckill_execute(1, 'ann', ' ' || :'token' || E'\n', request_id => 'r');

-- Digits cannot move between the sale and the buyer, even if two sales had one secret.
SELECT seckill_create_sale(12, 'Tray', 10, gate => 'token');
UPDATE seckill.secrets SET secret = (SELECT secret FROM seckill.secrets WHERE sale_id = 1)
WHERE sale_id = 12;
SELECT result FROM seckill_execute(12, '3', (seckill_expose(1, '23')).token);

-- A token expires. A winner's retry needs none.
SELECT seckill_alter_sale(1, token_ttl => '1 ms');
SELECT token AS stale FROM seckill_expose(1, 'bob') \gset
SELECT pg_sleep(0.01);
SELECT result FROM seckill_execute(1, 'bob', :'stale');
SELECT result FROM seckill_execute(1, 'ann', request_id => 'r');

-- It dies with its sale.
SELECT seckill_drop_sale(1), seckill_create_sale(1, 'New kettle', 10, gate => 'token');
SELECT result FROM seckill_execute(1, 'ann', :'token');

-- An open sale takes no notice of tokens.
SELECT seckill_alter_sale(1, gate => 'open');
SELECT result FROM seckill_execute(1, 'ann', 'nonsense');

-- Behind a captcha, a token takes the answer to a question.
CREATE FUNCTION pg_temp.solve(question text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer int;
BEGIN
    EXECUTE 'SELECT ' || question INTO answer;
    RETURN answer;
END
$$;
SELECT seckill_create_sale(id, 'Camera', 10, gate => 'captcha') FROM generate_series(3, 4) id;
SELECT * FROM seckill_expose(3, 'ann');
SELECT challenge, pg_temp.solve(question) AS answer FROM seckill_challenge(3, 'ann') \gset

-- Nobody else can use or spoil her challenge, and she can use it once.
SELECT result FROM seckill_expose(3, 'bob', :'challenge', :'answer');
SELECT result FROM seckill_expose(4, 'ann', :'challenge', :'answer');
SELECT x.result, e.result
FROM seckill_expose(3, 'ann', :'challenge', :'answer') x, seckill_execute(3, 'ann', token) e;
SELECT result FROM seckill_expose(3, 'ann', :'challenge', :'answer');

-- There is one guess.
SELECT challenge, pg_temp.solve(question) AS answer FROM seckill_challenge(3, 'bob') \gset
SELECT result FROM seckill_expose(3, 'bob', :'challenge', (:answer + 1)::text);
SELECT result FROM seckill_expose(3, 'bob', :'challenge', :'answer');

-- Spaces and full-width digits are fine. Anything else is a wrong answer, and no error.
SELECT style, x.result
FROM unnest(ARRAY[E' %s\n', U&'\3000%s\00A0', '%2$s', '0%s', '%s.', '-%s', '', '%s99999999999'])
         WITH ORDINALITY AS styles (pattern, style),
     seckill_challenge(3, 'buyer ' || style), pg_temp.solve(question) answer,
     seckill_expose(3, 'buyer ' || style, challenge,
                    format(pattern, answer, translate(answer, '0123456789', '０１２３４５６７８９'))) x
ORDER BY style;

-- Every question can be answered.
SELECT x.result, count(*)
FROM generate_series(1, 200) buyer, seckill_challenge(3, buyer::text),
     seckill_expose(3, buyer::text, challenge, pg_temp.solve(question)) x
GROUP BY x.result;

-- A challenge lapses, and later ones clear the lapsed away.
SELECT count(seckill_challenge(3, buyer::text)) FROM generate_series(1, 3) buyer;
SELECT challenge, pg_temp.solve(question) AS answer FROM seckill_challenge(3, 'cat') \gset
UPDATE seckill.challenges SET expires_at = expires_at - interval '2 minutes';
SELECT result FROM seckill_expose(3, 'cat', :'challenge', :'answer');
SELECT result FROM seckill_challenge(3, 'cat');
SELECT count(*) FROM seckill.challenges;

-- It is known to have expired even after it has been cleared away.
SELECT challenge FROM seckill_challenge(3, 'dan') \gset
UPDATE seckill.challenges SET expires_at = now();
SELECT result FROM seckill_expose(3, 'dan', :'challenge', '1');
SELECT result FROM seckill_expose(3, 'dan', left(:'challenge', 37) || '1700000000', '1');

-- Five wrong answers slow that buyer, even for a question that they had asked for before.
SELECT challenge, pg_temp.solve(question) AS answer FROM seckill_challenge(3, 'bot') \gset
SELECT c.result, x.result
FROM generate_series(1, 6) i, seckill_challenge(3 + 0 * i, 'bot') c,
     seckill_expose(3, 'bot', c.challenge, '0') x;
SELECT result, seckill_gate_wait(3, 'bot') BETWEEN '1 second' AND '2 minutes'
FROM seckill_expose(3, 'bot', :'challenge', :'answer');
SELECT result, seckill_gate_wait(3, 'dan') FROM seckill_challenge(3, 'dan');
UPDATE seckill.wrong_guesses SET expires_at = expires_at - interval '2 minutes';
SELECT result FROM seckill_expose(3, 'bot', :'challenge', :'answer');

-- A group has one gate, and one token serves all its members.
SELECT seckill_create_group(20, 'Shoe', per_buyer => NULL, gate => 'captcha');
SELECT seckill_create_sale(id, 'Size', 1, group_id => 20) FROM generate_series(21, 22) id;
SELECT result FROM seckill_expose(21, 'ann');
SELECT e.result
FROM seckill_challenge(20, 'ann'), seckill_expose(21, 'ann', challenge, pg_temp.solve(question)),
     seckill_execute(22, 'ann', token) e;

-- A gate that is not known lets nobody through.
UPDATE seckill.sale_data SET gate = 'moat' WHERE sale_id = 20;
SELECT seckill_expose(20, 'ann');

SELECT seckill_close(3);
SELECT * FROM seckill_challenge(3, 'ann');
SELECT * FROM seckill_challenge(99, 'ann');
SELECT seckill_challenge(4, NULL);
SELECT seckill_expose(NULL, 'ann');
SELECT seckill_expose(4, '');
