-- The tables of seats and vouchers. extension/UNITS.md says how they are used.
--
-- A pool is the sale or group that owns some units. Each query can use only one of the indexes, so a
-- plan that was made while a table was small is still right when it holds a stadium.

CREATE SEQUENCE IF NOT EXISTS seckill.row_ids;
COMMENT ON SEQUENCE seckill.row_ids IS 'private: numbers each row of seats, and each list of vouchers';

-- Selling a unit gives it a second entry in the key, so that has room for one.
CREATE TABLE IF NOT EXISTS seckill.unit_data (
    place         bigint PRIMARY KEY WITH (fillfactor = 45),
    pool_id       bigint NOT NULL,
    order_sale_id bigint,
    order_id      bigint,
    rank          int NOT NULL,
    position      int,
    is_spent      boolean NOT NULL DEFAULT false,
    label         text COLLATE "C" NOT NULL,
    section       text COLLATE "C",
    row_name      text COLLATE "C"
) USING heap;
CREATE UNIQUE INDEX IF NOT EXISTS unit_data_by_label ON seckill.unit_data (pool_id, label);
CREATE INDEX IF NOT EXISTS unit_data_by_order ON seckill.unit_data (order_id) WHERE order_id IS NOT NULL;
CREATE INDEX IF NOT EXISTS unit_data_free ON seckill.unit_data (pool_id, rank, place)
WHERE order_id IS NULL;
COMMENT ON TABLE seckill.unit_data IS 'private: the rows behind seckill.units';
COMMENT ON COLUMN seckill.unit_data.place IS 'its row''s start plus its position; neighbours differ by 1';
COMMENT ON COLUMN seckill.unit_data.is_spent
IS 'it has left the stock, and stays so that adding its label again does not sell it twice';

CREATE OR REPLACE FUNCTION seckill.row_start(row_id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN row_id << 22;
COMMENT ON FUNCTION seckill.row_start IS 'private: the first place of a row';

CREATE OR REPLACE FUNCTION seckill.row_of(place bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN place >> 22;
COMMENT ON FUNCTION seckill.row_of IS 'private: the row that a place is in';

CREATE OR REPLACE FUNCTION seckill.unranked() RETURNS int
LANGUAGE sql IMMUTABLE RETURN 2147483647;
COMMENT ON FUNCTION seckill.unranked IS 'private: the rank of a unit that was given none';

-- A row can have several hints of one size, since whoever frees a seat never waits for an old one.
CREATE TABLE IF NOT EXISTS seckill.block_hints (
    pool_id bigint NOT NULL,
    row_id  bigint NOT NULL,
    place   bigint NOT NULL,
    score   bigint NOT NULL,
    size    int NOT NULL,
    strays  int NOT NULL,
    part    uuid NOT NULL DEFAULT gen_random_uuid(),
    PRIMARY KEY (row_id, part)
) USING heap;
CREATE INDEX IF NOT EXISTS block_hints_by_score ON seckill.block_hints (pool_id, size, score, strays, place);
COMMENT ON TABLE seckill.block_hints
IS 'private: for each row and size of party, a block that no free block of the row is better than';

CREATE TABLE IF NOT EXISTS seckill.seat_plans (
    pool_id bigint PRIMARY KEY,
    version text NOT NULL,
    plan    json NOT NULL
) USING heap;
COMMENT ON TABLE seckill.seat_plans IS 'private: each hall as JSON, written when seats are added or removed';

CREATE TABLE IF NOT EXISTS seckill.chosen_seats (
    sale_id  bigint NOT NULL,
    order_id bigint NOT NULL,
    labels   text[] COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, order_id)
) USING heap;
COMMENT ON TABLE seckill.chosen_seats
IS 'private: what a booking with a request_id asked for, to tell its retry from another wish';
