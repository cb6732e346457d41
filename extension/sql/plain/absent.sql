-- What only the native engine has: shared memory and a worker.

CREATE OR REPLACE FUNCTION seckill_has_worker() RETURNS boolean LANGUAGE sql RETURN false;
COMMENT ON FUNCTION seckill_has_worker IS 'whether a background worker sweeps this database';

CREATE OR REPLACE FUNCTION seckill.wake_worker() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
COMMENT ON FUNCTION seckill.wake_worker IS 'private: does nothing, since there is no worker';

CREATE OR REPLACE FUNCTION seckill.call_counts()
RETURNS TABLE (sale_id bigint, result text, calls bigint) LANGUAGE plpgsql AS 'BEGIN END';
COMMENT ON FUNCTION seckill.call_counts IS 'private: no rows, since calls are not counted';

CREATE OR REPLACE FUNCTION seckill.bit_is_wrong(sale_id bigint) RETURNS boolean
LANGUAGE sql RETURN false;
COMMENT ON FUNCTION seckill.bit_is_wrong IS 'private: false, since there is no sold-out bit';

CREATE OR REPLACE FUNCTION seckill.filter_rules_out(sale_id bigint, buyer_id text) RETURNS boolean
LANGUAGE sql RETURN false;
COMMENT ON FUNCTION seckill.filter_rules_out IS 'private: false, since there is no buyer filter';

CREATE OR REPLACE FUNCTION seckill.forget_slots() RETURNS void LANGUAGE plpgsql AS 'BEGIN END';
COMMENT ON FUNCTION seckill.forget_slots IS 'private: does nothing, since there is no shared memory';

CREATE OR REPLACE FUNCTION seckill.count_attempt(sale_id bigint, buyer_id text) RETURNS boolean
LANGUAGE sql RETURN seckill.allows_attempt(sale_id, buyer_id, 'gate');
COMMENT ON FUNCTION seckill.count_attempt
IS 'private: counts a visit to the gate; false past max_attempts';
