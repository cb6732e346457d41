-- The tables of orders. The C code finds their columns and indexes by name.

CREATE SEQUENCE IF NOT EXISTS seckill.order_ids CACHE 256;
COMMENT ON SEQUENCE seckill.order_ids IS 'private: the source of order ids';

CREATE TABLE IF NOT EXISTS seckill.order_data (
    sale_id     bigint NOT NULL,
    order_id    bigint NOT NULL,
    created_at  timestamptz NOT NULL,
    expires_at  timestamptz,
    paid_at     timestamptz,
    quantity    int NOT NULL CONSTRAINT positive_quantity CHECK (quantity > 0),
    written_off boolean NOT NULL DEFAULT false,
    state       text COLLATE "C" NOT NULL
        CONSTRAINT known_state CHECK (state IN ('confirmed', 'held', 'expired', 'cancelled')),
    buyer_id    text COLLATE "C" NOT NULL,
    request_id  text COLLATE "C",
    price       numeric,
    currency    text,
    payment_ref text COLLATE "C",
    returned    int NOT NULL DEFAULT 0,
    basket_id   bigint,
    cancelled_at timestamptz,
    is_offer    boolean,
    units       text[],
    PRIMARY KEY (sale_id, order_id) WITH (deduplicate_items = off)
) USING heap;
-- The buyer comes first, so that this finds their orders in all sales and purchases need no third.
CREATE UNIQUE INDEX IF NOT EXISTS order_data_by_buyer
ON seckill.order_data (buyer_id, sale_id, request_id) WITH (deduplicate_items = off);
CREATE INDEX IF NOT EXISTS order_data_by_expiry ON seckill.order_data (expires_at) WHERE state = 'held';
CREATE INDEX IF NOT EXISTS order_data_by_payment ON seckill.order_data (payment_ref) WHERE payment_ref IS NOT NULL;
COMMENT ON TABLE seckill.order_data IS 'private: the rows behind seckill.orders';
COMMENT ON COLUMN seckill.order_data.is_offer IS 'NULL in an order that is older than version 0.3.0';

CREATE TABLE IF NOT EXISTS seckill.baskets (
    basket_id  bigint NOT NULL,
    buyer_id   text COLLATE "C" NOT NULL,
    request_id text COLLATE "C" NOT NULL,
    sale_ids   bigint[] NOT NULL,
    order_ids  bigint[] NOT NULL,
    PRIMARY KEY (buyer_id, request_id, basket_id)
) USING heap;
COMMENT ON TABLE seckill.baskets IS 'private: which orders were bought together';
COMMENT ON COLUMN seckill.baskets.request_id IS 'empty if there was none';

CREATE TABLE IF NOT EXISTS seckill.return_data (
    sale_id     bigint NOT NULL,
    order_id    bigint NOT NULL,
    returned_at timestamptz NOT NULL,
    quantity    int NOT NULL,
    restocked   boolean NOT NULL,
    return_ref  text COLLATE "C" NOT NULL,
    units       text[],
    PRIMARY KEY (sale_id, order_id, return_ref)
) USING heap;
COMMENT ON TABLE seckill.return_data IS 'private: the rows behind seckill.returns';

CREATE TABLE IF NOT EXISTS seckill.tallies (
    sale_id    bigint NOT NULL,
    live_units bigint NOT NULL,
    buyer_id   text COLLATE "C" NOT NULL,
    latest_ids bigint[] NOT NULL,
    PRIMARY KEY (sale_id, buyer_id)
) USING heap;
COMMENT ON TABLE seckill.tallies IS 'private: a cache of the live units of buyers with many orders';

DO $$
BEGIN
    IF pg_catalog.to_regtype('seckill.outcome') IS NULL THEN
        CREATE TYPE seckill.outcome
        AS (result text, order_id bigint, state text, expires_at timestamptz);
    END IF;
END
$$;
COMMENT ON TYPE seckill.outcome IS 'the answer to an attempt to buy';
