-- Reading a request. Only the form of a value is checked here; its limits are the rules'.

CREATE OR REPLACE FUNCTION seckill_http.trimmed(value text) RETURNS text
LANGUAGE sql IMMUTABLE RETURN btrim(value, E' \t\r\n');
COMMENT ON FUNCTION seckill_http.trimmed IS 'private: the text without white space around it';

CREATE OR REPLACE FUNCTION seckill_http.as_bigint(value text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF value !~ '^[ \t\r\n]*[+-]?[0-9]{1,30}(\.0{1,30})?[ \t\r\n]*$' THEN
        RETURN NULL;
    ELSIF value::numeric NOT BETWEEN -9223372036854775808 AND 9223372036854775807 THEN
        RETURN NULL;
    END IF;
    RETURN value::numeric::bigint;
END
$$;
COMMENT ON FUNCTION seckill_http.as_bigint IS 'private: the whole number that the text is, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.path_id(request jsonb, name text DEFAULT 'sale_id')
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.as_bigint(request -> 'path' ->> name);
BEGIN
    PERFORM seckill_http.require(
        id IS NOT NULL, name,
        format('The %s must be a whole number that fits in 64 bits.', replace(name, '_', ' ')));
    RETURN id;
END
$$;
COMMENT ON FUNCTION seckill_http.path_id IS 'private: an id in the request''s path';

-- The query string

CREATE OR REPLACE FUNCTION seckill_http.parameters(request jsonb, VARIADIC known text[])
RETURNS jsonb
LANGUAGE sql
BEGIN ATOMIC
    SELECT seckill_http.require(false, left(name, 64), format(
               '"%s" is not a parameter of this route, which takes: %s.',
               left(name, 64), array_to_string(known, ', ')))
    FROM jsonb_object_keys(request -> 'query') AS name WHERE name <> ALL (known);

    SELECT coalesce(jsonb_object_agg(key, value), '{}')
    FROM jsonb_each_text(request -> 'query') WHERE value <> '';
END;
COMMENT ON FUNCTION seckill_http.parameters
IS 'private: the query''s parameters that are not empty; refuses one that is not known';

CREATE OR REPLACE FUNCTION seckill_http.whole(query jsonb, name text,
                                              low bigint DEFAULT -9223372036854775808,
                                              high bigint DEFAULT 9223372036854775807)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    number CONSTANT bigint := seckill_http.as_bigint(query ->> name);
BEGIN
    PERFORM seckill_http.require(
        coalesce(query ->> name, '') = '' OR number BETWEEN low AND high, name,
        format('"%s" must be a whole number from %s to %s.', name, low, high));
    RETURN number;
END
$$;
COMMENT ON FUNCTION seckill_http.whole IS 'private: a parameter that is a whole number, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.choices(query jsonb, name text, VARIADIC known text[])
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    chosen CONSTANT text[] :=
        regexp_split_to_array(lower(seckill_http.trimmed(query ->> name) COLLATE "C"), ' *, *');
BEGIN
    PERFORM seckill_http.require(
        chosen IS NULL OR chosen <@ known, name,
        format('%s must be one of: %s.', name, array_to_string(known, ', ')));
    RETURN chosen;
END
$$;
COMMENT ON FUNCTION seckill_http.choices IS 'private: a parameter that is a list of words, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.choice(query jsonb, name text, VARIADIC known text[])
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    chosen CONSTANT text[] := seckill_http.choices(query, name, VARIADIC known);
BEGIN
    PERFORM seckill_http.require(chosen[2] IS NULL, name, format('%s takes one word.', name));
    RETURN chosen[1];
END
$$;
COMMENT ON FUNCTION seckill_http.choice IS 'private: a parameter that is one word, or NULL';

-- The body. The gateway has bounded its size and depth.

CREATE OR REPLACE FUNCTION seckill_http.repeats_a_member(document json) RETURNS boolean
LANGUAGE sql IMMUTABLE
BEGIN ATOMIC
    WITH RECURSIVE containers (value) AS (
        SELECT document
        UNION ALL
        SELECT child.value
        FROM containers c,
             LATERAL (SELECT value FROM json_each(c.value) WHERE json_typeof(c.value) = 'object'
                      UNION ALL
                      SELECT json_array_elements(c.value) WHERE json_typeof(c.value) = 'array') child
        WHERE json_typeof(child.value) IN ('object', 'array')
    )
    SELECT EXISTS (SELECT FROM containers
                   WHERE (SELECT count(*) <> count(DISTINCT key) FROM json_object_keys(value) AS key
                          WHERE json_typeof(value) = 'object'));
END;
COMMENT ON FUNCTION seckill_http.repeats_a_member
IS 'private: whether an object has a name twice, of which jsonb would keep one without a word';

CREATE OR REPLACE FUNCTION seckill_http.members(body text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    members jsonb;
    fault text;
BEGIN
    IF body IS NULL THEN
        RETURN '{}';
    END IF;

    -- PostgreSQL's own words would quote the client's text.
    BEGIN
        members := body::jsonb;
        fault := CASE WHEN jsonb_typeof(members) <> 'object' THEN 'must be a JSON object'
                      WHEN seckill_http.repeats_a_member(body::json) THEN 'has a repeated member' END;
    EXCEPTION
        WHEN invalid_text_representation THEN fault := 'is not JSON';
        WHEN data_exception THEN fault := 'has a character or a number that the database cannot hold';
    END;
    IF fault IS NOT NULL THEN
        RAISE SQLSTATE 'SK400' USING MESSAGE = format('The body %s.', fault), CONSTRAINT = 'bad_json';
    END IF;
    RETURN members;
END
$$;
COMMENT ON FUNCTION seckill_http.members IS 'private: the body, which must be a JSON object or empty';
