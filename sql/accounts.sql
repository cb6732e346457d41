-- Built-in accounts, as the gateway uses them.  Words stand in for Argon2id hashes.
-- An argument with "0 * n" in it has the function called again for each n.
\pset null -
ALTER SEQUENCE seckill.account_ids RESTART;

-- Ann registers, and is signed in.  Nobody else can have her login.
SELECT seckill.account_create('ann@example.com', 'first', sha256('laptop'), '1 day');
SELECT seckill.account_create('ann@example.com', 'other', sha256('stranger'), '1 day');
SELECT seckill.account_create('8613800138000', 'bos', sha256('bo'), '1 day');
SELECT * FROM seckill.session_find(ARRAY[sha256('bo'), sha256('stranger'), NULL, sha256('laptop')]);
SELECT seckill_account_login('account:1'), seckill_account_login('1') AS shops_own_buyer;

-- She signs in on her phone, and out on her laptop.
SELECT * FROM seckill.account_attempt('ann@example.com', 'home');
SELECT seckill.session_open('ann@example.com', 'first', sha256('phone'), '1 day', 'home');
SELECT seckill.session_close(sha256('laptop'));
SELECT * FROM seckill.session_find(ARRAY[sha256('laptop'), sha256('phone')]);

-- A new password ends her other sessions, and a sign-in that had checked the old one.
SELECT seckill.account_change_password('ann@example.com', 'wrong', sha256('x'), '1 day', 'home', 'x');
SELECT seckill.account_change_password('ann@example.com', 'first', sha256('new'), '1 day', 'home', 'second');
SELECT seckill.session_open('ann@example.com', 'first', sha256('late'), '1 day', 'home');
SELECT * FROM seckill.session_find(ARRAY[sha256('phone'), sha256('late'), sha256('new'), sha256('bo')]);

-- Guesses are cut off alike whether or not the login exists.
SELECT login, n, a.*
FROM unnest(ARRAY['ann@example.com', 'nobody@example.com']) login, generate_series(1, 3) n,
     seckill.account_attempt(login, 'guesser', per_login => 2 + 0 * n) a
ORDER BY login, n;

-- That does not lock Ann out at home, but guesses from many addresses do.
SELECT * FROM seckill.account_attempt('ann@example.com', 'home', per_login => 2);
SELECT result, count(*)
FROM generate_series(1, 10) n, seckill.account_attempt('ann@example.com', 'bot ' || n, per_login => 2)
GROUP BY result ORDER BY result;

-- One address cannot work through a list of logins, nor fill the table by trying.
TRUNCATE seckill.account_attempts;
SELECT result, count(*)
FROM generate_series(1, 50) n, seckill.account_attempt(n || '@example.com', 'list', per_address => 3)
GROUP BY result ORDER BY result;
SELECT count(*) FROM seckill.account_attempts;

-- The count starts again when its window has passed, and lapsed counters go.
UPDATE seckill.account_attempts SET expires_at = now();
SELECT result FROM seckill.account_attempt('51@example.com', 'list', per_address => 3);
SELECT attempts FROM seckill.account_attempts;

-- An allowance of 0 counts nothing.
SELECT DISTINCT result FROM generate_series(1, 5) n, seckill.account_attempt('51@example.com', 'list', 0, 0 * n);
SELECT sum(attempts) FROM seckill.account_attempts;

-- An attempt that the gateway had no time for is taken back, but earns no credit.
SELECT seckill.account_retract('51@example.com', 'list') FROM generate_series(1, 2);
SELECT attempts FROM seckill.account_attempts;

-- Sign-ins that succeed count only against the login, and an account keeps its newest 20 sessions.
SELECT a.result, count(*) AS attempts,
       count(seckill.session_open('8613800138000', a.password_hash, sha256(n::text::bytea),
                                  make_interval(days => 1 + n), 'campus')) AS sessions
FROM generate_series(1, 31) n, seckill.account_attempt('8613800138000', 'campus', 6, 1 + 0 * n) a
GROUP BY a.result ORDER BY a.result;
SELECT min(n), max(n), count(*)
FROM seckill.session_find(ARRAY(SELECT sha256(n::text::bytea) FROM generate_series(1, 30) n));

-- An expired session is refused at once, and removed by anyone's next attempt.
UPDATE seckill.sessions SET expires_at = now() WHERE buyer_id = 'account:3';
SELECT * FROM seckill.session_find(ARRAY[sha256('30')]);
SELECT result FROM seckill.account_attempt('cy@example.com', 'elsewhere');
SELECT buyer_id FROM seckill.sessions;

-- Support finds a buyer by a login as it was read out, and by a number without its country.
SELECT n, seckill_account_buyer(typed)
FROM unnest(ARRAY[' Ann@EXAMPLE.com', U&'\FF41nn@example.com', '+86 138-0013-8000', '0138 0013 8000', '8000',
                  'bo@example.com', '', NULL]) WITH ORDINALITY AS t (typed, n);

-- Whoever takes over a dropped login does not inherit its buyer id, and so its orders.
SELECT seckill_account_drop('Ann@example.com'), seckill_account_drop('nobody@example.com');
SELECT count(*) FROM seckill.sessions;
SELECT seckill.account_create('ann@example.com', 'third', sha256('again'), '1 day');

-- Erasing a buyer takes their address, hash and sessions along.
SELECT seckill_forget(seckill.account_create('eve@example.com', 'hash', sha256('eve'), '1 day'));
SELECT seckill_account_buyer('eve@example.com'), count(*) FROM seckill.session_find(ARRAY[sha256('eve')]);

\set VERBOSITY sqlstate
SELECT seckill.account_attempt('ann@example.com', NULL);
SELECT seckill.account_create('', 'hash', sha256('empty'), '1 day');
SELECT seckill.account_create('di@example.com', 'hash', 'not a hash', '1 day');

-- Access "accounts" gives the functions and not the tables; "sell" gives neither.
CREATE ROLE regress_doorman;
SELECT seckill_grant('regress_doorman', 'sell');
SET ROLE regress_doorman;
SELECT seckill.account_attempt('ann@example.com', 'home');
RESET ROLE;
SELECT seckill_grant('regress_doorman', 'accounts');
SET ROLE regress_doorman;
SELECT * FROM seckill.session_find(ARRAY[sha256('again')]);
SELECT * FROM seckill.accounts;
SELECT * FROM seckill.sessions;
RESET ROLE;

DROP OWNED BY regress_doorman;
DROP ROLE regress_doorman;
TRUNCATE seckill.accounts, seckill.sessions, seckill.account_attempts;
