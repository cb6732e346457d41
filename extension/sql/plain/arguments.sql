-- What the engine's functions check first, in the words of extension/entry/arguments.c.

CREATE OR REPLACE FUNCTION seckill.reject(name text, message text, detail text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF detail IS NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = message,
            SCHEMA = 'seckill', CONSTRAINT = 'invalid', COLUMN = name;
    END IF;
    RAISE invalid_parameter_value USING MESSAGE = message, DETAIL = detail,
        SCHEMA = 'seckill', CONSTRAINT = 'invalid', COLUMN = name;
END
$$;
COMMENT ON FUNCTION seckill.reject IS 'private: raises 22023 about an argument';

CREATE OR REPLACE FUNCTION seckill.require_writable(function text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('transaction_read_only') = 'on' THEN
        RAISE read_only_sql_transaction USING MESSAGE = format(
            'cannot execute %s %s', function,
            CASE WHEN pg_is_in_recovery() THEN 'during recovery' ELSE 'in a read-only transaction' END);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_writable
IS 'private: raises 25006 unless the transaction may write';

CREATE OR REPLACE FUNCTION seckill.require_length(name text, value text, max_bytes int) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF octet_length(value) NOT BETWEEN 1 AND max_bytes THEN
        PERFORM seckill.reject(name, format('%s must be 1 to %s bytes long', name, max_bytes),
                               format('It is %s bytes long.', octet_length(value)));
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_length IS 'private: raises 22023 if a text is empty or too long';

CREATE OR REPLACE FUNCTION seckill.require_array(name text, value anyarray,
                                                 model text DEFAULT NULL, length int DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF value IS NULL AND model IS NULL THEN
        PERFORM seckill.reject(name, name || ' must not be null');
    ELSIF array_ndims(value) > 1 THEN
        PERFORM seckill.reject(name, name || ' must have one dimension');
    ELSIF cardinality(value) <> length THEN
        PERFORM seckill.reject(name, format('%s must have as many elements as %s', name, model),
                               format('It has %s, and %s has %s.', cardinality(value), model, length));
    ELSIF cardinality(value) > 10000 THEN
        PERFORM seckill.reject(name, 'a batch may have at most 10000 elements',
                               format('This one has %s.', cardinality(value)));
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_array
IS 'private: checks a batch''s array; with a model it is optional, and must be as long as that';

CREATE OR REPLACE FUNCTION seckill.is_valid_request(buyer_id text, request_id text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (octet_length(buyer_id) BETWEEN 1 AND 128) IS TRUE
   AND (octet_length(request_id) BETWEEN 1 AND 128) IS NOT FALSE;
COMMENT ON FUNCTION seckill.is_valid_request IS 'private: whether these can name a buyer and a request';

CREATE OR REPLACE FUNCTION seckill.item_fault(sale_id bigint, quantity int, max_price numeric)
RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN sale_id IS NULL THEN 'sale_id must not be null'
            WHEN (quantity >= 1) IS NOT TRUE THEN 'quantity must be at least 1'
            WHEN max_price = 'NaN' THEN 'max_price must be a number'
       END;
COMMENT ON FUNCTION seckill.item_fault IS 'private: what is wrong with an item, or NULL';
