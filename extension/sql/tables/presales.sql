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
COMMENT ON TABLE seckill.code_data IS 'private: the rows behind seckill.codes';
