-- The tables of events and of their consumers.

-- Not cached: readers rely on numbers being drawn in order.
CREATE SEQUENCE IF NOT EXISTS seckill.event_ids CACHE 1;
COMMENT ON SEQUENCE seckill.event_ids IS 'private: the source of event ids';

-- A row holds up to 32 events, as in extension/store/events.c. Compressing it would cost too much.
CREATE TABLE IF NOT EXISTS seckill.event_runs (
    first_id    bigint NOT NULL,
    last_id     bigint PRIMARY KEY,
    sale_id     bigint NOT NULL,
    occurred_at timestamptz NOT NULL,
    order_ids   bigint[] NOT NULL,
    quantities  int[] NOT NULL,
    buyer_ids   text[] NOT NULL,
    kind        text NOT NULL,
    state       text NOT NULL,
    payment_ref text,
    expires_at  timestamptz,
    units       text[],
    data        jsonb[]
) USING heap WITH (toast_tuple_target = 8160);
COMMENT ON TABLE seckill.event_runs IS 'private: events that some consumer has yet to acknowledge';
COMMENT ON COLUMN seckill.event_runs.state IS 'empty in events that are about no order';
COMMENT ON COLUMN seckill.event_runs.data IS 'for each event, members that replace those that are worked out';

CREATE TABLE IF NOT EXISTS seckill.consumer_data (
    consumer        text PRIMARY KEY,
    acknowledged    bigint NOT NULL,
    removed_through bigint NOT NULL DEFAULT 0,
    kinds           text[]
) USING heap;
COMMENT ON TABLE seckill.consumer_data IS 'private: the rows behind seckill.consumers';
COMMENT ON COLUMN seckill.consumer_data.removed_through
IS 'how far this consumer has cleared the log, so that nobody scans those dead rows again';
