-- What the line and the sweep ask of the engine, besides offers and tokens.

CREATE OR REPLACE FUNCTION seckill.take_turns(line_id bigint, count int) RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_take_turns';
COMMENT ON FUNCTION seckill.take_turns
IS 'private: takes the next turns at the back of a line; returns the turn before them';

CREATE OR REPLACE FUNCTION seckill.reserve_turns(line_id bigint) RETURNS void
LANGUAGE plpgsql AS 'BEGIN END';
COMMENT ON FUNCTION seckill.reserve_turns
IS 'private: comes before an entry is locked that may take a turn; here turns need no lock';

CREATE OR REPLACE FUNCTION seckill.expire_holds(sale_ids bigint[], order_ids bigint[],
                                                are_in_baskets boolean[])
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_expire_holds';
COMMENT ON FUNCTION seckill.expire_holds
IS 'private: expires those of these holds that have lapsed and are free';
