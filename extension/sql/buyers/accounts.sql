-- Built-in accounts, for shops that have none.
--
-- The gateway normalises logins, hashes passwords and makes session tokens, so neither a password
-- nor a token reaches the server.  What all gateways must agree on is kept here.  Only they call
-- seckill.account_*() and seckill.session_*(), which come with the access "accounts".
--
-- Lock order: the account, its sessions, then attempt counters in the order of attempt_keys().
-- Lapsed rows are swept last and with SKIP LOCKED, so sweeping never joins a cycle of waits.
-- There are no foreign keys, because a parallel restore loads an extension's tables in any order.

CREATE SEQUENCE IF NOT EXISTS seckill.account_ids;
COMMENT ON SEQUENCE seckill.account_ids IS
    'private: the numbers in accounts'' buyer ids, never used twice';

CREATE TABLE IF NOT EXISTS seckill.accounts (
    buyer_id text COLLATE "C" PRIMARY KEY CHECK (buyer_id LIKE 'account:%'),
    login text COLLATE "C" NOT NULL UNIQUE CHECK (octet_length(login) BETWEEN 1 AND 254),
    password_hash text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE seckill.accounts ADD COLUMN IF NOT EXISTS spelling int NOT NULL DEFAULT 1,
                             ADD COLUMN IF NOT EXISTS other_keys text[] COLLATE "C";
CREATE INDEX IF NOT EXISTS accounts_by_key ON seckill.accounts (seckill.login_key(login));
CREATE INDEX IF NOT EXISTS accounts_by_other_key ON seckill.accounts USING gin (other_keys)
WHERE other_keys IS NOT NULL;
COMMENT ON COLUMN seckill.accounts.spelling IS '1 in a row of 0.1.0, until respelling.sql has seen it';
COMMENT ON COLUMN seckill.accounts.other_keys IS 'the keys of further logins that reach this account';
COMMENT ON TABLE seckill.accounts IS 'private: built-in accounts';

CREATE TABLE IF NOT EXISTS seckill.sessions (
    token_hash bytea PRIMARY KEY CHECK (octet_length(token_hash) = 32),
    buyer_id text COLLATE "C" NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS sessions_by_buyer ON seckill.sessions (buyer_id);
CREATE INDEX IF NOT EXISTS sessions_by_expiry ON seckill.sessions (expires_at);
COMMENT ON TABLE seckill.sessions IS 'private: signed-in browsers, by the hash of their cookie';

CREATE TABLE IF NOT EXISTS seckill.account_attempts (
    attempt_key bytea PRIMARY KEY,
    attempts int NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX IF NOT EXISTS account_attempts_by_expiry ON seckill.account_attempts (expires_at);
COMMENT ON TABLE seckill.account_attempts IS
    'private: recent attempts to register or to prove a password';

-- Hashed, because people type their password into the login box.
CREATE OR REPLACE FUNCTION seckill.attempt_keys(login text, address text) RETURNS bytea[]
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT ARRAY[sha256(convert_to(json_build_array(NULL, address)::text, 'UTF8')),
                 sha256(convert_to(json_build_array(login, address)::text, 'UTF8')),
                 sha256(convert_to(json_build_array(login, NULL)::text, 'UTF8'))]
$$;
COMMENT ON FUNCTION seckill.attempt_keys IS
    'private: the counters of an address, of a login at that address, and of the login anywhere';

-- An attempt adds at most three counters and one session, so this keeps up with any rate.
CREATE OR REPLACE FUNCTION seckill.sweep_accounts() RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM seckill.sessions WHERE token_hash = ANY (ARRAY(
        SELECT token_hash FROM seckill.sessions WHERE expires_at <= statement_timestamp()
        ORDER BY expires_at LIMIT 100 FOR UPDATE SKIP LOCKED));
    DELETE FROM seckill.account_attempts WHERE attempt_key = ANY (ARRAY(
        SELECT attempt_key FROM seckill.account_attempts WHERE expires_at <= statement_timestamp()
        ORDER BY expires_at LIMIT 100 FOR UPDATE SKIP LOCKED));
$$;
COMMENT ON FUNCTION seckill.sweep_accounts IS
    'private: removes a batch of lapsed sessions and counters';

-- A number has a "+" only if the gateway had a calling code, which may have been set or unset since.
-- Where two accounts answer to one login, it is the one that is spelled most like what was typed.
CREATE OR REPLACE FUNCTION seckill.account_find(login text, typed text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    key CONSTANT text := seckill.login_key(login);
    typed_key CONSTANT text := seckill.login_key(typed);
BEGIN
    RETURN coalesce(
        (SELECT a.login FROM seckill.accounts a, seckill.login_key(a.login) AS its_key
         WHERE a.login = login OR a.other_keys @> ARRAY[key]
            OR seckill.login_key(a.login) IN (key, typed_key)
               AND login !~ '@' AND (a.login ^@ '+') <> (login ^@ '+')
         ORDER BY its_key = typed_key DESC, its_key ^@ rtrim(typed_key, '0') DESC, length(its_key) LIMIT 1),
        login);
END
$$;
COMMENT ON FUNCTION seckill.account_find IS
    'private: a login as its account has it, or else as it was given';

-- Attempts are counted before the password is checked, so guesses sent together cannot outrun the
-- count.  A login has five times the allowance of one address, so that a stranger at one address
-- cannot lock its owner out of a sale.  Logins that do not exist are counted like any other.
CREATE OR REPLACE FUNCTION seckill.account_attempt(
    login text, address text, per_login int DEFAULT 10, per_address int DEFAULT 100,
    attempt_window interval DEFAULT '15 minutes',
    OUT result text, OUT retry_after_s int, OUT password_hash text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    keys CONSTANT bytea[] := seckill.attempt_keys(login, address);
    allowances CONSTANT bigint[] := ARRAY[per_address, per_login, 5 * per_login::bigint];
    called_at CONSTANT timestamptz := statement_timestamp();
BEGIN
    IF num_nulls(login, address, per_login, per_address, attempt_window) > 0 THEN
        RAISE invalid_parameter_value USING MESSAGE = 'arguments must not be null';
    END IF;

    result := 'ok';
    FOR i IN 1 .. 3 LOOP
        CONTINUE WHEN allowances[i] = 0;
        INSERT INTO seckill.account_attempts AS a VALUES (keys[i], 1, called_at + attempt_window)
        ON CONFLICT (attempt_key) DO UPDATE SET
            attempts = CASE WHEN a.expires_at > called_at THEN a.attempts + 1 ELSE 1 END,
            expires_at = CASE WHEN a.expires_at > called_at THEN a.expires_at
                              ELSE excluded.expires_at END
        WHERE a.attempts < allowances[i] OR a.expires_at <= called_at;

        IF NOT FOUND THEN
            result := CASE i WHEN 1 THEN 'address_limited' ELSE 'login_limited' END;
            SELECT ceil(extract(epoch FROM expires_at - called_at)) INTO retry_after_s
            FROM seckill.account_attempts WHERE attempt_key = keys[i];
            EXIT;
        END IF;
    END LOOP;

    IF result = 'ok' THEN
        SELECT a.password_hash INTO password_hash
        FROM seckill.accounts a WHERE a.login = account_attempt.login;
    END IF;
    PERFORM seckill.sweep_accounts();
END
$$;
COMMENT ON FUNCTION seckill.account_attempt IS
    'private: counts an attempt at a login and, within the allowances, gives its password hash';

-- Otherwise a buyer who kept trying a busy gateway would be locked out of the sale.
CREATE OR REPLACE FUNCTION seckill.account_retract(login text, address text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    counter bytea;
BEGIN
    FOREACH counter IN ARRAY seckill.attempt_keys(login, address) LOOP
        UPDATE seckill.account_attempts SET attempts = attempts - 1
        WHERE attempt_key = counter AND attempts > 0;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.account_retract IS
    'private: takes back an attempt whose password was never looked at';

-- Whoever proved the password was not guessing: a crowd behind one address can all sign in.  The
-- login's own count stays, or one account could keep every hashing thread busy.
CREATE OR REPLACE FUNCTION seckill.forgive_attempt(login text, address text) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    UPDATE seckill.account_attempts SET attempts = attempts - 1
    WHERE attempt_key = (seckill.attempt_keys(login, address))[1] AND attempts > 0;
    UPDATE seckill.account_attempts SET attempts = 0
    WHERE attempt_key = (seckill.attempt_keys(login, address))[2];
$$;
COMMENT ON FUNCTION seckill.forgive_attempt IS
    'private: spares the address an attempt that succeeded';

-- The caller holds the account's lock.
CREATE OR REPLACE FUNCTION seckill.add_session(buyer_id text, token_hash bytea, lifetime interval) RETURNS void
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM seckill.sessions WHERE token_hash = ANY (ARRAY(
        SELECT s.token_hash FROM seckill.sessions s WHERE s.buyer_id = add_session.buyer_id
        ORDER BY s.expires_at DESC OFFSET 19));
    INSERT INTO seckill.sessions VALUES (token_hash, buyer_id, statement_timestamp() + lifetime);
$$;
COMMENT ON FUNCTION seckill.add_session IS
    'private: stores a session, and keeps an account''s newest 20';

CREATE OR REPLACE FUNCTION seckill.account_create(
    login text, password_hash text, token_hash bytea, lifetime interval) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    buyer text;
BEGIN
    INSERT INTO seckill.accounts (buyer_id, login, spelling, password_hash)
    VALUES ('account:' || seckill.next_id('seckill.account_ids'), login, 2, password_hash)
    ON CONFLICT ON CONSTRAINT accounts_login_key DO NOTHING
    RETURNING buyer_id INTO buyer;

    IF FOUND THEN
        PERFORM seckill.add_session(buyer, token_hash, lifetime);
    END IF;
    RETURN buyer;
END
$$;
COMMENT ON FUNCTION seckill.account_create IS
    'private: creates an account and its session; gives the buyer id, or NULL for a taken login';

-- The gateway names the hash that it checked.  Otherwise a sign-in that was under way while the
-- password changed would leave the old password with a session.
CREATE OR REPLACE FUNCTION seckill.session_open(
    login text, password_hash text, token_hash bytea, lifetime interval, address text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    buyer text;
BEGIN
    SELECT a.buyer_id INTO buyer FROM seckill.accounts a
    WHERE a.login = session_open.login
      AND a.password_hash = session_open.password_hash
    FOR UPDATE;

    IF FOUND THEN
        PERFORM seckill.add_session(buyer, token_hash, lifetime);
        PERFORM seckill.forgive_attempt(login, address);
    END IF;
    RETURN buyer;
END
$$;
COMMENT ON FUNCTION seckill.session_open IS
    'private: signs in; gives the buyer id, or NULL if the password hash is not the account''s';

CREATE OR REPLACE FUNCTION seckill.account_change_password(
    login text, password_hash text, token_hash bytea, lifetime interval, address text,
    new_password_hash text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    buyer text;
BEGIN
    UPDATE seckill.accounts a SET password_hash = new_password_hash
    WHERE a.login = account_change_password.login
      AND a.password_hash = account_change_password.password_hash
    RETURNING a.buyer_id INTO buyer;

    IF FOUND THEN
        DELETE FROM seckill.sessions WHERE buyer_id = buyer;
        PERFORM seckill.add_session(buyer, token_hash, lifetime);
        PERFORM seckill.forgive_attempt(login, address);
    END IF;
    RETURN buyer;
END
$$;
COMMENT ON FUNCTION seckill.account_change_password IS
    'private: replaces the password and all sessions; gives the buyer id, or NULL for a wrong hash';

CREATE OR REPLACE FUNCTION seckill.session_find(token_hashes bytea[])
RETURNS TABLE (n int, buyer_id text, login text)
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY
    SELECT asked.n::int, a.buyer_id, a.login
    FROM unnest(token_hashes) WITH ORDINALITY asked (token_hash, n)
    JOIN seckill.sessions s ON s.token_hash = asked.token_hash
    JOIN seckill.accounts a ON a.buyer_id = s.buyer_id
    WHERE s.expires_at > statement_timestamp()
    ORDER BY asked.n;
END
$$;
COMMENT ON FUNCTION seckill.session_find IS
    'private: the owners of live sessions, by position from 1';

CREATE OR REPLACE FUNCTION seckill.session_close(token_hash bytea) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    DELETE FROM seckill.sessions s WHERE s.token_hash = session_close.token_hash
$$;
COMMENT ON FUNCTION seckill.session_close IS 'private: signs out';

CREATE OR REPLACE FUNCTION seckill_account_login(buyer_id text) RETURNS text
LANGUAGE sql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
    SELECT a.login FROM seckill.accounts a WHERE a.buyer_id = seckill_account_login.buyer_id
$$;
COMMENT ON FUNCTION seckill_account_login IS 'the phone number or e-mail address of an order''s buyer';

-- A phone number may be given without its country, as long as only one account ends that way.
CREATE OR REPLACE FUNCTION seckill_account_buyer(login text) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    national CONSTANT text COLLATE "C" :=
        substring(rtrim(seckill.login_key(left(login, 1024)), '0') FROM '^[0-9]{6,}$');
BEGIN
    RETURN coalesce(
        seckill.owner_of_login(login),
        (SELECT min(a.buyer_id) FROM seckill.accounts a
         WHERE seckill.login_key(a.login) BETWEEN national AND national || ':'
         HAVING count(*) = 1));
END
$$;
COMMENT ON FUNCTION seckill_account_buyer IS 'the buyer id of an e-mail address or phone number, or NULL';

CREATE OR REPLACE FUNCTION seckill.owner_of_login(typed text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    key CONSTANT text COLLATE "C" := seckill.login_key(left(typed, 1024));
BEGIN
    RETURN (SELECT a.buyer_id FROM seckill.accounts a WHERE seckill.login_key(a.login) = key
            ORDER BY a.login = typed DESC, a.created_at LIMIT 1);
END
$$;
COMMENT ON FUNCTION seckill.owner_of_login IS 'private: the account with this login, in any letter case';

CREATE OR REPLACE FUNCTION seckill.forget_account(buyer_id text) RETURNS boolean
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    login text;
BEGIN
    DELETE FROM seckill.accounts a WHERE a.buyer_id = buyer_id COLLATE "C" RETURNING a.login INTO login;
    DELETE FROM seckill.sessions s WHERE s.buyer_id = buyer_id COLLATE "C";
    RETURN login IS NOT NULL;
END
$$;
COMMENT ON FUNCTION seckill.forget_account
IS 'private: deletes an account and its sessions; false if the buyer has none';

CREATE OR REPLACE FUNCTION seckill_account_drop(login text) RETURNS boolean
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN seckill.forget_account(seckill.owner_of_login(login));
COMMENT ON FUNCTION seckill_account_drop IS
    'removes an account and its sessions, but not its orders; false if there was none';
