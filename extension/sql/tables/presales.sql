-- The tables of invitations and codes.

CREATE TABLE IF NOT EXISTS seckill.invitation_data (
    sale_id   bigint NOT NULL,
    starts_at timestamptz,
    buyer_id  text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, buyer_id)
) USING heap;
COMMENT ON TABLE seckill.invitation_data IS 'private: the rows behind seckill.invitations';

CREATE TABLE IF NOT EXISTS seckill.code_data (
    sale_id   bigint NOT NULL,
    starts_at timestamptz,
    uses      int NOT NULL,
    used      int NOT NULL DEFAULT 0,
    code      text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, code)
) USING heap;
CREATE INDEX IF NOT EXISTS code_data_by_key ON seckill.code_data (sale_id, seckill.code_key(code));
COMMENT ON TABLE seckill.code_data IS 'private: the rows behind seckill.codes';
COMMENT ON COLUMN seckill.code_data.used IS 'spent, or waiting in seckill.code_lanes';

CREATE TABLE IF NOT EXISTS seckill.code_lanes (
    sale_id bigint NOT NULL,
    lane    int NOT NULL,
    free    int NOT NULL CHECK (free >= 0),
    code    text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, code, lane)
) USING heap WITH (fillfactor = 25);
COMMENT ON TABLE seckill.code_lanes IS 'private: the free uses of a busy code, as the sum of many rows';
