-- The tables of payments.

CREATE TABLE IF NOT EXISTS seckill.rejected_payments (
    sale_id     bigint NOT NULL,
    order_id    bigint NOT NULL,
    rejected_at timestamptz NOT NULL,
    payment_ref text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, order_id, payment_ref)
) USING heap;
COMMENT ON TABLE seckill.rejected_payments IS 'private: payments that were answered refund_needed';
