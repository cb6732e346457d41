-- The tables of money. extension/sql/money/ledger.sql says how they work together.
--
-- A lot is what one payment is for: an order, or a whole basket. It is known by the first order that
-- it was bought with, even after that one's sale has been dropped. In a key, a payment without a
-- reference has the empty string, which no other may use. A stray is a rejected payment whose order is
-- gone, and its own lot.

CREATE TABLE IF NOT EXISTS seckill.rejected_payments (
    sale_id     bigint NOT NULL,
    order_id    bigint NOT NULL,
    rejected_at timestamptz NOT NULL,
    payment_ref text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, order_id, payment_ref)
) USING heap;
CREATE INDEX IF NOT EXISTS rejected_payments_by_ref ON seckill.rejected_payments (nullif(payment_ref, ''));
COMMENT ON TABLE seckill.rejected_payments IS 'private: payments that were answered refund_needed';

CREATE TABLE IF NOT EXISTS seckill.payment_data (
    lot_sale_id     bigint NOT NULL,
    lot_id          bigint NOT NULL,
    payment_key     text COLLATE "C" NOT NULL,
    amount          numeric,
    currency        text,
    kept            numeric NOT NULL,
    dropped_items   numeric NOT NULL DEFAULT 0,
    dropped_refunds numeric NOT NULL DEFAULT 0,
    dropped_refs    text[] NOT NULL DEFAULT '{}',
    PRIMARY KEY (lot_sale_id, lot_id, payment_key)
) USING heap;
COMMENT ON TABLE seckill.payment_data IS 'private: the payments that their orders do not describe in full';
COMMENT ON COLUMN seckill.payment_data.kept
IS 'what the shop keeps without goods; negative if it gave back more than it owed';
COMMENT ON COLUMN seckill.payment_data.dropped_items IS 'what was paid for the items that went with dropped sales';
COMMENT ON COLUMN seckill.payment_data.dropped_refunds IS 'the refunds that went with them';
COMMENT ON COLUMN seckill.payment_data.dropped_refs IS 'the references of those refunds';

CREATE TABLE IF NOT EXISTS seckill.orderless_refs (ref text COLLATE "C" PRIMARY KEY) USING heap;
COMMENT ON TABLE seckill.orderless_refs
IS 'private: payments and failed refunds whose orders are gone, and whose notices may come again';

CREATE SEQUENCE IF NOT EXISTS seckill.refund_ids;
COMMENT ON SEQUENCE seckill.refund_ids IS 'private: the source of refund ids';

CREATE TABLE IF NOT EXISTS seckill.refund_data (
    refund_id   bigint PRIMARY KEY,
    lot_sale_id bigint NOT NULL,
    lot_id      bigint NOT NULL,
    sale_id     bigint NOT NULL,
    order_id    bigint NOT NULL,
    created_at  timestamptz NOT NULL,
    due_at      timestamptz NOT NULL,
    done_at     timestamptz,
    payment_ref text COLLATE "C",
    amount      numeric CONSTRAINT positive_amount CHECK (amount > 0),
    currency    text,
    reason      text NOT NULL,
    state       text COLLATE "C" NOT NULL CONSTRAINT known_state CHECK (state IN ('due', 'done')),
    refund_ref  text COLLATE "C",
    failed_refs text[] NOT NULL DEFAULT '{}'
) USING heap;
CREATE INDEX IF NOT EXISTS refund_data_by_lot ON seckill.refund_data (lot_id);
CREATE INDEX IF NOT EXISTS refund_data_by_sale ON seckill.refund_data (sale_id, refund_id);
CREATE INDEX IF NOT EXISTS refund_data_by_payment ON seckill.refund_data (payment_ref);
CREATE INDEX IF NOT EXISTS refund_data_due ON seckill.refund_data (refund_id) WHERE state = 'due';
COMMENT ON TABLE seckill.refund_data IS 'private: the rows behind seckill.refunds';

CREATE TABLE IF NOT EXISTS seckill.waivers (
    lot_sale_id bigint NOT NULL,
    lot_id      bigint NOT NULL,
    order_id    bigint NOT NULL,
    quantity    int NOT NULL,
    price       numeric,
    PRIMARY KEY (lot_sale_id, lot_id, order_id)
) USING heap;
COMMENT ON TABLE seckill.waivers IS 'private: units that went without a refund before their payment came';
