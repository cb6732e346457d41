-- A body's members become the arguments of a documented function. Their names and types come from
-- the catalog, so a new setting or argument reaches HTTP with no change here.

CREATE OR REPLACE FUNCTION seckill_http.arguments(function_name name)
RETURNS TABLE (name text, type regtype, default_value text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT p.proargnames[n], a.type, pg_get_function_arg_default(p.oid, n::int)
    FROM pg_proc p, unnest(p.proargtypes::oid[]) WITH ORDINALITY AS a (type, n)
    WHERE p.proname = function_name AND p.pronamespace = to_regnamespace('@extschema@')
      AND coalesce(p.proargtypes[array_position(p.proargnames, 'buyer_id') - 1] = 'text'::regtype, true);
END;
COMMENT ON FUNCTION seckill_http.arguments IS 'private: the arguments of a documented function';

-- PostgreSQL would also take "tomorrow", or a time with no offset in the connection's zone, and open
-- a sale hours from when the operator meant.
CREATE OR REPLACE FUNCTION seckill_http.time_fault(value text) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    local_time CONSTANT text := '^[0-9]{4}-[0-9]{2}-[0-9]{2}[T ]'
                                '([01][0-9]|2[0-3]):[0-9]{2}(:[0-5][0-9](\.[0-9]{1,20})?)? *';
BEGIN
    IF value ~* (local_time || '$') THEN
        RETURN 'has no UTC offset, so its time zone is unknown: add one, such as +01:00 or Z.';
    ELSIF value !~* (local_time || '(Z|[+-][0-9]{2}(:?[0-9]{2})?)$') THEN
        RETURN 'must be an RFC 3339 time, such as 2030-11-11T00:00:00+01:00.';
    ELSIF left(value, 4)::int NOT BETWEEN 1970 AND 9998 THEN
        RETURN 'must be in the years 1970 to 9998.';
    END IF;
    PERFORM value::timestamptz;
    RETURN NULL;
EXCEPTION WHEN data_exception THEN
    RETURN 'is not a date and time that exists.';
END
$$;
COMMENT ON FUNCTION seckill_http.time_fault IS 'private: why the text is no RFC 3339 time, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.literal(member text, value jsonb, type regtype) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    decimal_number CONSTANT text := '^([0-9]+\.?[0-9]*|\.[0-9]+)$';
    literal text := seckill_http.trimmed(value #>> '{}');
    fault text;
BEGIN
    IF jsonb_typeof(value) = 'null' THEN
        RETURN NULL;
    END IF;

    CASE type
    WHEN 'int8'::regtype THEN
        literal := seckill_http.as_bigint(literal);
        fault := CASE WHEN literal IS NULL THEN 'must be a whole number that fits in 64 bits.' END;
    WHEN 'int4'::regtype THEN
        -- seckill_alter_sale() would take a large negative number for "leave it".
        literal := seckill_http.as_bigint(literal);
        IF literal IS NULL OR literal::bigint NOT BETWEEN 0 AND 2147483647 THEN
            fault := 'must be a whole number, not negative and at most 2147483647.';
        END IF;
    WHEN 'numeric'::regtype THEN
        IF literal !~ decimal_number THEN
            fault := 'must be digits with an optional decimal point, such as "1299.50".';
        END IF;
    WHEN 'interval'::regtype THEN
        IF literal !~ decimal_number OR literal ~ '^[0-9]{13}' THEN
            fault := 'must be a number of seconds.';
        ELSE
            literal := round(literal::numeric, 6)::text || ' seconds';
        END IF;
    WHEN 'timestamptz'::regtype THEN
        fault := seckill_http.time_fault(literal);
    WHEN 'bool'::regtype THEN
        fault := CASE WHEN jsonb_typeof(value) <> 'boolean' THEN 'must be true or false.' END;
    WHEN 'jsonb'::regtype THEN
        literal := value;
    WHEN 'text'::regtype THEN
        literal := value #>> '{}';
        fault := CASE WHEN jsonb_typeof(value) <> 'string' THEN 'must be a string.' END;
    WHEN 'text[]'::regtype THEN
        IF jsonb_typeof(value) <> 'array' OR value @? 'strict $[*] ? (@.type() != "string")' THEN
            fault := 'must be an array of strings.';
        ELSE
            literal := ARRAY(SELECT jsonb_array_elements_text(value));
        END IF;
    END CASE;

    PERFORM seckill_http.require(fault IS NULL, member, member || ' ' || fault);
    RETURN literal;
END
$$;
COMMENT ON FUNCTION seckill_http.literal
IS 'private: a member as the input text of an SQL type; refuses one of another form';

-- Only what the client sent is passed, so the rest keeps its default. "given" holds the arguments
-- that the route supplies itself, as input text, and that the client cannot send.
CREATE OR REPLACE FUNCTION seckill_http.call(function_name name, members jsonb,
                                             given jsonb DEFAULT '{}')
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    known CONSTANT text[] := ARRAY(SELECT name FROM seckill_http.arguments(function_name));
    argument record;
    passed text[] := '{}';
    literals text[] := '{}';
    result text;
BEGIN
    PERFORM seckill_http.require(false, left(name, 64),
                                 format('The body has an unknown member, "%s".', left(name, 64)))
    FROM jsonb_object_keys(members) AS name WHERE name <> ALL (known) OR given ? name;

    FOR argument IN SELECT * FROM seckill_http.arguments(function_name) LOOP
        IF given ? argument.name THEN
            literals := literals || (given ->> argument.name);
        ELSE
            PERFORM seckill_http.require(
                argument.default_value IS NOT NULL OR members -> argument.name <> 'null',
                argument.name, argument.name || ' is required.');
            CONTINUE WHEN NOT members ? argument.name;
            literals := literals
                || seckill_http.literal(argument.name, members -> argument.name, argument.type);
        END IF;
        passed := passed || format('%I => $1[%s]::%s', argument.name, cardinality(literals),
                                   argument.type);
    END LOOP;

    EXECUTE format('SELECT %s.%I(%s)::text', '@extschema@', function_name,
                   array_to_string(passed, ', '))
    INTO result USING literals;
    RETURN result;
END
$$;
COMMENT ON FUNCTION seckill_http.call
IS 'private: calls a documented function with a body''s members, and returns its result as text';
