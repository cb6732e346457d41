-- The SQL side of the gateway's routes. Each route is a function (request jsonb, body text) that
-- returns an answer or raises a refusal; gateway/README.md gives the contract.
--
-- All of them run with the caller's rights and use only the documented functions and views. So they
-- give nobody a new right, they repeat no rule, and the router loads the same files.

DO $$
BEGIN
    IF to_regnamespace('seckill_http') IS NULL THEN
        CREATE SCHEMA seckill_http;
        CREATE TYPE seckill_http.answer AS (status int, body text, headers jsonb);
    -- Whoever can create objects in the schema could plant some for the gateway to call.
    ELSIF (SELECT nspowner FROM pg_namespace WHERE nspname = 'seckill_http')
          <> (SELECT nspowner FROM pg_namespace WHERE nspname = 'seckill')
          OR to_regtype('seckill_http.answer') IS NULL THEN
        RAISE duplicate_schema USING
            MESSAGE = 'schema "seckill_http" already exists and is not seckill''s',
            HINT = 'Rename or drop that schema first.';
    END IF;
END
$$;
COMMENT ON SCHEMA seckill_http IS 'private: the functions behind the gateway''s routes';
COMMENT ON TYPE seckill_http.answer IS 'private: what the gateway sends to the client';

CREATE OR REPLACE FUNCTION seckill_http.reply(body text, status int DEFAULT 200,
                                              headers jsonb DEFAULT NULL)
RETURNS seckill_http.answer
LANGUAGE sql IMMUTABLE RETURN ROW(status, body, headers)::seckill_http.answer;
COMMENT ON FUNCTION seckill_http.reply IS 'private: an answer';

-- JSON is handled as text, which keeps the order of its members.
CREATE OR REPLACE FUNCTION seckill_http.joined(object text, other text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN left(object, -1) || ',' || substr(other, 2);
COMMENT ON FUNCTION seckill_http.joined
IS 'private: the members of two JSON objects, neither of them empty, as one';

CREATE OR REPLACE FUNCTION seckill_http.problem(status int, code text, detail text,
                                                more text DEFAULT NULL, headers jsonb DEFAULT NULL)
RETURNS seckill_http.answer
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT status, coalesce(seckill_http.joined(words, more), words), headers
    FROM format('{"code":%s,"detail":%s}', to_json(code), to_json(detail)) AS words;
END;
COMMENT ON FUNCTION seckill_http.problem
IS 'private: a refusal that has more members to give, or whose transaction must commit';

CREATE OR REPLACE FUNCTION seckill_http.refused(status int, result text, detail text)
RETURNS seckill_http.answer
LANGUAGE sql STABLE
RETURN seckill_http.problem(status, result, detail, format('{"result":%s}', to_json(result)));
COMMENT ON FUNCTION seckill_http.refused IS 'private: a function''s result word as a problem';

CREATE OR REPLACE FUNCTION seckill_http.no_such_sale() RETURNS seckill_http.answer
LANGUAGE sql STABLE RETURN seckill_http.refused(404, 'no_such_sale', 'There is no such sale.');
COMMENT ON FUNCTION seckill_http.no_such_sale IS 'private: the answer for an id that names no sale';

CREATE OR REPLACE FUNCTION seckill_http.result(word text) RETURNS seckill_http.answer
LANGUAGE sql STABLE
RETURN CASE word
    WHEN 'no_such_sale' THEN seckill_http.no_such_sale()
    WHEN 'no_such_order' THEN seckill_http.refused(404, word, 'There is no such order.')
    WHEN 'too_many' THEN seckill_http.refused(409, word, 'The order has fewer units left to return.')
    WHEN 'not_confirmed' THEN seckill_http.refused(409, word, 'Only a confirmed order takes a return.')
    WHEN 'no_draw' THEN seckill_http.refused(404, word, 'The sale has no draw.')
    WHEN 'bad_code' THEN seckill_http.refused(403, word, 'The sale has no such code.')
    WHEN 'code_used_up' THEN seckill_http.refused(409, word, 'The code has no use left.')
    WHEN 'rate_limited' THEN seckill_http.refused(429, word, 'Too many attempts by this buyer.')
    ELSE seckill_http.reply(format('{"result":%s}', to_json(word)))
END;
COMMENT ON FUNCTION seckill_http.result IS 'private: a function''s result word as an answer';

CREATE OR REPLACE FUNCTION seckill_http.found_or(body text, word text) RETURNS seckill_http.answer
LANGUAGE sql STABLE
RETURN CASE WHEN body IS NULL THEN seckill_http.result(word) ELSE seckill_http.reply(body) END;
COMMENT ON FUNCTION seckill_http.found_or IS 'private: the body as an answer, or else that refusal';

CREATE OR REPLACE FUNCTION seckill_http.require(condition boolean, member text, detail text)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF condition IS NOT TRUE THEN
        RAISE SQLSTATE 'SK400' USING MESSAGE = detail, CONSTRAINT = 'invalid', COLUMN = member;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_http.require IS 'private: refuses the request unless the condition holds';
