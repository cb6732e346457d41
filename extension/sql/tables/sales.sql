-- The tables of sales and stock. The C code finds their columns and indexes by name.
--
-- There are no foreign keys: one would lock the sale's row in every purchase.

CREATE TABLE IF NOT EXISTS seckill.sale_data (
    sale_id        bigint PRIMARY KEY,
    created_at     timestamptz NOT NULL,
    starts_at      timestamptz NOT NULL,
    ends_at        timestamptz NOT NULL,
    supplied       bigint,
    hold           interval,
    attempt_window interval NOT NULL,
    token_ttl      interval NOT NULL,
    per_buyer      int,
    per_buyer_peak int,
    max_attempts   int,
    paused         boolean NOT NULL,
    gate           text NOT NULL,
    price          numeric,
    currency       text,
    name           text NOT NULL,
    details        jsonb NOT NULL,
    is_group       boolean NOT NULL DEFAULT false,
    group_id       bigint,
    group_ends_at  timestamptz,
    allocation     text NOT NULL DEFAULT 'first_come',
    offer_hold     interval,
    pace           int,
    beacon         text,
    invite_only    boolean NOT NULL DEFAULT false,
    follows_group  boolean,
    units_of       bigint,
    unit_kind      text,
    stock_follows_units boolean
) USING heap;
CREATE INDEX IF NOT EXISTS sale_data_by_group ON seckill.sale_data (group_id, sale_id)
WHERE group_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS sale_data_by_start ON seckill.sale_data (starts_at, sale_id);
CREATE INDEX IF NOT EXISTS sale_data_by_close
ON seckill.sale_data (least(ends_at, group_ends_at), sale_id);
CREATE INDEX IF NOT EXISTS sale_data_groups ON seckill.sale_data (sale_id) WHERE is_group;
COMMENT ON TABLE seckill.sale_data IS 'private: the settings behind seckill.sales and seckill.groups';
COMMENT ON COLUMN seckill.sale_data.supplied
IS 'the first stock plus every restock; NULL in a group without a cap';
COMMENT ON COLUMN seckill.sale_data.group_ends_at
IS 'a copy, so that an index can leave out the members of groups that have ended';
COMMENT ON COLUMN seckill.sale_data.follows_group
IS 'true in a member that has named no per_buyer, and has a copy of its group''s';
COMMENT ON COLUMN seckill.sale_data.units_of IS 'itself or its group, if that has seats or vouchers';
COMMENT ON COLUMN seckill.sale_data.per_buyer_peak IS 'the most generous per_buyer so far';

CREATE TABLE IF NOT EXISTS seckill.secrets (
    sale_id bigint PRIMARY KEY,
    secret  bytea NOT NULL
) USING heap;
COMMENT ON TABLE seckill.secrets IS 'private: the key that signs the tokens of each sale or group';

-- Pages are kept mostly empty, so that an update finds room beside the old row and stays HOT.
CREATE TABLE IF NOT EXISTS seckill.lanes (
    sale_id   bigint NOT NULL,
    stock     bigint NOT NULL,
    available bigint NOT NULL CONSTRAINT never_oversold CHECK (available >= 0),
    held      bigint NOT NULL,
    sold      bigint NOT NULL,
    lane      int NOT NULL,
    PRIMARY KEY (sale_id, lane),
    CONSTRAINT conserved CHECK (stock = available + held + sold)
) USING heap WITH (fillfactor = 25);
COMMENT ON TABLE seckill.lanes IS 'private: a sale''s stock or a group''s cap, as the sum of many rows';

CREATE SEQUENCE IF NOT EXISTS seckill.change_ids;
COMMENT ON SEQUENCE seckill.change_ids IS 'private: the source of change ids';

CREATE TABLE IF NOT EXISTS seckill.change_data (
    sale_id    bigint NOT NULL,
    change_id  bigint NOT NULL,
    changed_at timestamptz NOT NULL,
    changed_by text NOT NULL,
    action     text NOT NULL,
    details    jsonb NOT NULL,
    PRIMARY KEY (sale_id, change_id)
) USING heap;
COMMENT ON TABLE seckill.change_data IS 'private: the rows behind seckill.changes';
