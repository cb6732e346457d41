-- What makes an order's pay link impossible to guess. It is derived, so a purchase writes nothing
-- for it. The text that is hashed has one length and half of the digest is kept, so it cannot be extended.

CREATE OR REPLACE FUNCTION seckill_pay_token(sale_id bigint, order_id bigint) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN (SELECT left(encode(sha256(s.secret || 'pay'::bytea || int8send(order_id)), 'hex'), 32)
            FROM seckill.secrets s WHERE s.sale_id = seckill_pay_token.sale_id);
END
$$;
COMMENT ON FUNCTION seckill_pay_token IS 'the secret part of an order''s pay link, or NULL for no such sale';
