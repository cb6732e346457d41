-- Gates against bots, and who is given which token. The engine signs and checks the tokens.

-- Unlogged, so that asking for a challenge costs no flush. After a crash, buyers ask again.
CREATE UNLOGGED TABLE IF NOT EXISTS seckill.challenges (
    sale_id    bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    answer     int NOT NULL,
    challenge  text COLLATE "C" NOT NULL,
    buyer_id   text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, challenge)
) USING heap;
CREATE INDEX IF NOT EXISTS challenges_by_expiry ON seckill.challenges (expires_at);
COMMENT ON TABLE seckill.challenges IS 'private: questions that wait for their one guess';

-- A row for each guess, and no counter to lock, so that batches of guesses cannot deadlock.
CREATE UNLOGGED TABLE IF NOT EXISTS seckill.wrong_guesses (
    sale_id    bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    buyer_id   text COLLATE "C" NOT NULL
) USING heap;
CREATE INDEX IF NOT EXISTS wrong_guesses_by_buyer ON seckill.wrong_guesses (buyer_id, sale_id);
CREATE INDEX IF NOT EXISTS wrong_guesses_by_expiry ON seckill.wrong_guesses (expires_at);
COMMENT ON TABLE seckill.wrong_guesses IS 'private: wrong answers and codes that still count';

CREATE OR REPLACE FUNCTION seckill.is_buyer_id(buyer_id text) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN coalesce(octet_length(buyer_id), 0) BETWEEN 1 AND 128;
COMMENT ON FUNCTION seckill.is_buyer_id IS 'private: whether this can name a buyer';

CREATE OR REPLACE FUNCTION seckill.require_buyer(buyer_id text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT seckill.is_buyer_id(buyer_id) THEN
        PERFORM seckill.require(buyer_id IS NOT NULL, 'buyer_id must not be null');
        RAISE invalid_parameter_value USING MESSAGE = 'buyer_id must be 1 to 128 bytes long',
            DETAIL = format('It is %s bytes long.', octet_length(buyer_id)),
            SCHEMA = 'seckill', CONSTRAINT = 'invalid', COLUMN = 'buyer_id';
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_buyer IS 'private: raises 22023 unless this can name a buyer';

CREATE OR REPLACE FUNCTION seckill.terms_of(sale_id bigint) RETURNS seckill.line_terms
LANGUAGE plpgsql AS $$
DECLARE
    terms seckill.line_terms;
BEGIN
    IF sale_id IS NULL THEN
        PERFORM seckill.require(false, 'sale_id must not be null');
    END IF;
    SELECT * INTO terms FROM seckill.line_terms t WHERE t.sale_id = terms_of.sale_id;
    terms.standing := coalesce(terms.standing, 'no_such_sale');
    RETURN terms;
END
$$;
COMMENT ON FUNCTION seckill.terms_of IS 'private: a row of seckill.line_terms, even for no such sale';

CREATE OR REPLACE FUNCTION seckill.count_wrong_guess(sale_id bigint, buyer_id text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    guessed_at CONSTANT timestamptz := clock_timestamp();
BEGIN
    DELETE FROM seckill.wrong_guesses
    WHERE ctid = ANY (ARRAY(SELECT g.ctid FROM seckill.wrong_guesses g
                            WHERE g.expires_at <= guessed_at
                            ORDER BY g.expires_at LIMIT 4 FOR UPDATE SKIP LOCKED));
    INSERT INTO seckill.wrong_guesses VALUES (sale_id, guessed_at + '2 minutes', buyer_id);
END
$$;
COMMENT ON FUNCTION seckill.count_wrong_guess IS 'private: holds a guess against a buyer for a while';

CREATE OR REPLACE FUNCTION seckill.wait_to_guess(sale_id bigint, buyer_id text) RETURNS interval
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    allowed CONSTANT int := 5;
BEGIN
    RETURN greatest('0', (SELECT g.expires_at FROM seckill.wrong_guesses g
                          WHERE g.buyer_id = buyer_id COLLATE "C" AND g.sale_id = sale_id
                          ORDER BY g.expires_at DESC OFFSET allowed - 1 LIMIT 1)
                         - clock_timestamp());
END
$$;
COMMENT ON FUNCTION seckill.wait_to_guess IS 'private: how long until a buyer may guess again';

CREATE OR REPLACE FUNCTION seckill_gate_wait(sale_id bigint, buyer_id text) RETURNS interval
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    RETURN seckill.wait_to_guess((seckill.terms_of(sale_id)).line_id, buyer_id);
END
$$;
COMMENT ON FUNCTION seckill_gate_wait IS 'how long wrong guesses still keep a buyer from guessing';

CREATE OR REPLACE FUNCTION seckill.token_due(terms seckill.line_terms, buyer_id text,
                                             OUT result text, OUT kind text)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    invited_from timestamptz;
    states text[];
BEGIN
    result := terms.standing;
    IF result NOT IN ('ok', 'not_started') THEN
        RETURN;
    END IF;

    IF terms.allocation = 'room' AND clock_timestamp() >= terms.opens_at THEN
        SELECT e.states INTO states FROM seckill.entry_data e
        WHERE e.line_id = terms.line_id AND e.buyer_id = buyer_id COLLATE "C";
    END IF;
    IF terms.invite_only OR result = 'not_started' THEN
        SELECT i.starts_at INTO invited_from FROM seckill.invitations i
        WHERE i.sale_id = terms.line_id AND i.buyer_id = buyer_id COLLATE "C";
    END IF;

    IF terms.invite_only AND invited_from IS NULL THEN
        result := 'not_invited';
    ELSIF 'admitted' = ANY (states) THEN
        kind := 'admitted';
    ELSIF terms.allocation = 'room' AND clock_timestamp() >= terms.opens_at THEN
        IF (SELECT l.is_over FROM seckill.line_status l WHERE l.line_id = terms.line_id) THEN
            result := 'sold_out';
        ELSIF terms.gate = 'open' OR 'waiting' = ANY (states) THEN
            result := 'not_admitted';
        ELSE
            kind := 'entry';
        END IF;
    ELSIF invited_from <= clock_timestamp() THEN
        kind := 'invited';
    ELSIF result = 'ok' AND NOT terms.invite_only THEN
        kind := 'ordinary';
    ELSIF result = 'not_started' AND terms.allocation <> 'first_come'
          AND (terms.allocation <> 'waitlist' OR clock_timestamp() >= terms.opens_at) THEN
        kind := 'entry';
    ELSE
        result := 'not_started';
    END IF;
    result := CASE WHEN kind IS NULL THEN result ELSE 'ok' END;
END
$$;
COMMENT ON FUNCTION seckill.token_due
IS 'private: the kind of token that a buyer gets for passing the gate now, or why none';

CREATE OR REPLACE FUNCTION seckill_challenge(sale_id bigint, buyer_id text,
                                             OUT result text, OUT challenge text, OUT question text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
DECLARE
    terms CONSTANT seckill.line_terms := seckill.terms_of(sale_id);
    asked_at CONSTANT timestamptz := clock_timestamp();
    lapses_at CONSTANT timestamptz := asked_at + '2 minutes';
    -- Not random(), which the caller can seed.
    dice CONSTANT bytea := uuid_send(gen_random_uuid());
    a CONSTANT int := 2 + get_byte(dice, 0) % 8;
    b CONSTANT int := 2 + get_byte(dice, 1) % 8;
    term int := 1 + get_byte(dice, 2) % 64;
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    result := CASE WHEN terms.line_id IS NULL THEN terms.standing
                   WHEN NOT seckill.count_attempt(sale_id, buyer_id) THEN 'rate_limited'
                   WHEN seckill.wait_to_guess(terms.line_id, buyer_id) > '0' THEN 'rate_limited'
                   ELSE (seckill.token_due(terms, buyer_id)).result
              END;
    IF result <> 'ok' THEN
        RETURN;
    END IF;

    -- Each question clears away more lapsed ones than it adds.
    DELETE FROM seckill.challenges
    WHERE ctid = ANY (ARRAY(SELECT c.ctid FROM seckill.challenges c WHERE c.expires_at <= asked_at
                            ORDER BY c.expires_at LIMIT 4 FOR UPDATE SKIP LOCKED));

    -- The product comes first, so that working from left to right gives the right answer too.
    IF term < a * b AND get_byte(dice, 3) % 2 = 0 THEN
        term := -term;
    END IF;
    question := format('%s * %s %s %s', a, b, CASE WHEN term < 0 THEN '-' ELSE '+' END, abs(term));
    -- With its expiry, so that it is known to have lapsed after its row has been cleared away.
    challenge := format('%s-%s', gen_random_uuid(), floor(extract(epoch FROM lapses_at)));
    INSERT INTO seckill.challenges
    VALUES (terms.line_id, lapses_at, a * b + term, challenge, buyer_id);
END
$$;
COMMENT ON FUNCTION seckill_challenge IS 'a question that a buyer has two minutes to answer, once';

CREATE OR REPLACE FUNCTION seckill.judge_answer(sale_id bigint, buyer_id text, challenge text,
                                                answer text)
RETURNS text
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    asked seckill.challenges;
BEGIN
    IF seckill.wait_to_guess(sale_id, buyer_id) > '0' THEN
        RETURN 'rate_limited';
    END IF;

    challenge := seckill.trimmed(challenge);
    DELETE FROM seckill.challenges c
    WHERE c.sale_id = sale_id AND c.challenge = challenge COLLATE "C"
      AND c.buyer_id = buyer_id COLLATE "C"
    RETURNING c.* INTO asked;

    IF clock_timestamp() >= coalesce(
        asked.expires_at,
        to_timestamp(substring(challenge COLLATE "C" FROM '^[-0-9a-f]{37}([0-9]{10})$')::bigint))
    THEN
        RETURN 'challenge_expired';
    ELSIF asked.answer IS NULL THEN
        RETURN 'bad_answer';
    ELSIF octet_length(answer) <= 64
          AND ltrim(seckill.plainly_typed(answer), '0') = asked.answer::text COLLATE "C" THEN
        RETURN 'ok';
    END IF;
    PERFORM seckill.count_wrong_guess(sale_id, buyer_id);
    RETURN 'bad_answer';
END
$$;
COMMENT ON FUNCTION seckill.judge_answer IS 'private: spends a challenge''s one guess';

CREATE OR REPLACE FUNCTION seckill_expose(
    sale_id bigint, buyer_id text, challenge text DEFAULT NULL, answer text DEFAULT NULL,
    OUT result text, OUT token text, OUT expires_at timestamptz)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
DECLARE
    terms CONSTANT seckill.line_terms := seckill.terms_of(sale_id);
    kind text;
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    SELECT d.result, d.kind INTO result, kind FROM seckill.token_due(terms, buyer_id) d;

    -- Whoever is admitted passed the gate on entering.
    IF result = 'ok' AND kind <> 'admitted' AND terms.gate NOT IN ('open', 'token') THEN
        IF terms.gate <> 'captcha' THEN
            RAISE data_corrupted USING
                MESSAGE = format('sale %s has the unknown gate "%s"', sale_id, terms.gate);
        END IF;
        result := seckill.judge_answer(terms.line_id, buyer_id, challenge, answer);
    END IF;

    IF result = 'ok' THEN
        SELECT t.token, t.expires_at INTO token, expires_at
        FROM seckill.sign_token(sale_id, buyer_id, kind) t;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_expose IS 'a token to buy or to enter with';
