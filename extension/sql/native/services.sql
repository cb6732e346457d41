-- What the rules in common/ ask of the engine.

CREATE OR REPLACE FUNCTION seckill.change_stock(sale_id bigint, delta bigint, lanes int)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_change_stock';
COMMENT ON FUNCTION seckill.change_stock
IS 'private: adds units over about that many lanes, or takes them out';

CREATE OR REPLACE FUNCTION seckill.write_off_sold(sale_id bigint, units bigint)
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_write_off_sold';
COMMENT ON FUNCTION seckill.write_off_sold
IS 'private: takes sold units out of the stock';

CREATE OR REPLACE FUNCTION seckill.remove_lanes(sale_id bigint, OUT held bigint, OUT sold bigint)
RETURNS record
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_remove_lanes';
COMMENT ON FUNCTION seckill.remove_lanes
IS 'private: deletes the lanes, and tells what they had';

CREATE OR REPLACE FUNCTION seckill.take_back(sale_id bigint, order_id bigint, quantity int,
                                             restock boolean)
RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_take_back';
COMMENT ON FUNCTION seckill.take_back
IS 'private: returns units of a paid order';

CREATE OR REPLACE FUNCTION seckill.offer(sale_ids bigint[], buyer_ids text[], quantities int[])
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_offer';
COMMENT ON FUNCTION seckill.offer
IS 'private: holds units for those in a line; no rows if it would have to wait';

CREATE OR REPLACE FUNCTION seckill.next_id(sequence regclass)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_next_id';
COMMENT ON FUNCTION seckill.next_id
IS 'private: nextval() that leaves lastval() alone';

CREATE OR REPLACE FUNCTION seckill.event_horizon(after bigint, through bigint)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_event_horizon';
COMMENT ON FUNCTION seckill.event_horizon
IS 'private: how far events can be read without a gap';

CREATE OR REPLACE FUNCTION seckill.await_writers()
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_await_writers';
COMMENT ON FUNCTION seckill.await_writers
IS 'private: waits for the open transactions that may have changed an order';

CREATE OR REPLACE FUNCTION seckill.count_attempt(sale_id bigint, buyer_id text)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_count_attempt';
COMMENT ON FUNCTION seckill.count_attempt
IS 'private: counts a visit to the gate; false past max_attempts';

CREATE OR REPLACE FUNCTION seckill.sign_token(sale_id bigint, buyer_id text,
    kind text DEFAULT 'ordinary', OUT token text, OUT expires_at timestamptz)
RETURNS record
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_sign_token';
COMMENT ON FUNCTION seckill.sign_token
IS 'private: a token, with no questions asked';

CREATE OR REPLACE FUNCTION seckill.token_kind(sale_id bigint, buyer_id text, token text)
RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_token_kind';
COMMENT ON FUNCTION seckill.token_kind
IS 'private: the kind of a good token, or NULL';

CREATE OR REPLACE FUNCTION seckill.wake_worker()
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_wake_worker';
COMMENT ON FUNCTION seckill.wake_worker
IS 'private: asks for a sweep now';

CREATE OR REPLACE FUNCTION seckill.call_counts()
RETURNS TABLE (sale_id bigint, result text, calls bigint)
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_call_counts';
COMMENT ON FUNCTION seckill.call_counts
IS 'private: the rows of seckill.stats';

CREATE OR REPLACE FUNCTION seckill.bit_is_wrong(sale_id bigint)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_bit_is_wrong';
COMMENT ON FUNCTION seckill.bit_is_wrong
IS 'private: whether the sold-out bit hides stock';

CREATE OR REPLACE FUNCTION seckill.filter_rules_out(sale_id bigint, buyer_id text)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_filter_rules_out';
COMMENT ON FUNCTION seckill.filter_rules_out
IS 'private: whether a buyer is taken to have no order';

CREATE OR REPLACE FUNCTION seckill.forget_slots()
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_forget_slots';
COMMENT ON FUNCTION seckill.forget_slots
IS 'private: drops what shared memory holds about this database';

