-- The tokens of extension/rules/token.c, byte for byte. HMAC is two calls of the server's sha256(),
-- so no extension is needed.

CREATE OR REPLACE FUNCTION seckill.token_keys(scope_id bigint) RETURNS bytea[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    key CONSTANT bit(512) := (SELECT ('x' || encode(s.secret, 'hex'))::bit(512) FROM seckill.secrets s
                              WHERE s.sale_id = scope_id AND length(s.secret) = 32);
BEGIN
    IF key IS NULL THEN
        RAISE data_corrupted USING MESSAGE = format('the secret of sale %s is missing', scope_id);
    END IF;
    RETURN ARRAY[substr(bit_send(key # ('x' || repeat('36', 64))::bit(512)), 5) || int8send(scope_id),
                 substr(bit_send(key # ('x' || repeat('5c', 64))::bit(512)), 5)];
END
$$;
COMMENT ON FUNCTION seckill.token_keys
IS 'private: how the inner and outer texts of a scope''s HMAC begin';

CREATE OR REPLACE FUNCTION seckill.token_for(keys bytea[], head bytea, buyer_id text) RETURNS text
LANGUAGE sql STABLE
RETURN encode(head || sha256(keys[2] || sha256(keys[1] || head
                                               || convert_to(buyer_id, getdatabaseencoding()))), 'hex');
COMMENT ON FUNCTION seckill.token_for IS 'private: the token with this kind and expiry';

CREATE OR REPLACE FUNCTION seckill.token_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{ordinary, invited, admitted, entry}'::text[];
COMMENT ON FUNCTION seckill.token_kinds IS 'private: the kinds, in the order of their numbers';

CREATE OR REPLACE FUNCTION seckill.read_token(keys bytea[], buyer_id text, token text, moment timestamptz)
RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    head bytea;
BEGIN
    token := btrim(token, E' \t\n\r\f');
    IF token IS NULL OR octet_length(token) <> 80 OR ltrim(left(token, 16), '0123456789abcdef') <> '' THEN
        RETURN NULL;
    END IF;
    head := decode(left(token, 16), 'hex');

    -- Digests are compared, so that the time it takes tells nothing of the right token.
    IF substr(head, 2) > substr(timestamptz_send(moment), 2)
       AND sha256(seckill.token_for(keys, head, buyer_id)::bytea)
           = sha256(convert_to(token, getdatabaseencoding())) THEN
        RETURN (seckill.token_kinds())[get_byte(head, 0) + 1];
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.read_token
IS 'private: the kind of a token that is good at that moment, or NULL';

CREATE OR REPLACE FUNCTION seckill.sign_token(sale_id bigint, buyer_id text,
    kind text DEFAULT 'ordinary', OUT token text, OUT expires_at timestamptz)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    scope CONSTANT seckill.sale_data := seckill.scope_of(sale_id);
    number CONSTANT int := array_position(seckill.token_kinds(), kind) - 1;
BEGIN
    PERFORM seckill.require_buyer(buyer_id),
            seckill.require(number IS NOT NULL, 'kind must be ordinary, invited, admitted or entry');
    expires_at := clock_timestamp() + seckill.exact(scope.token_ttl);
    token := seckill.token_for(seckill.token_keys(scope.sale_id),
                               set_byte(timestamptz_send(expires_at), 0, number), buyer_id);
END
$$;
COMMENT ON FUNCTION seckill.sign_token IS 'private: a token, with no questions asked';

CREATE OR REPLACE FUNCTION seckill.token_kind(sale_id bigint, buyer_id text, token text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN seckill.read_token(seckill.token_keys((seckill.scope_of(sale_id)).sale_id), buyer_id, token,
                              clock_timestamp());
END
$$;
COMMENT ON FUNCTION seckill.token_kind IS 'private: the kind of a good token, or NULL';

