-- Buying. extension/rules/purchase.c decides.

CREATE OR REPLACE FUNCTION seckill_execute(
    sale_id bigint, buyer_id text, token text DEFAULT NULL, quantity int DEFAULT 1,
    request_id text DEFAULT NULL, max_price numeric DEFAULT NULL)
RETURNS seckill.outcome
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_execute';
COMMENT ON FUNCTION seckill_execute(bigint, text, text, int, text, numeric)
IS 'buy, or learn why not';

CREATE OR REPLACE FUNCTION seckill_execute(
    sale_id bigint, buyer_id bigint, token text DEFAULT NULL, quantity int DEFAULT 1,
    request_id text DEFAULT NULL, max_price numeric DEFAULT NULL)
RETURNS seckill.outcome
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_execute_bigint';
COMMENT ON FUNCTION seckill_execute(bigint, bigint, text, int, text, numeric)
IS 'buy, or learn why not, for a buyer whose id is a number';

CREATE OR REPLACE FUNCTION seckill_execute(
    sale_id bigint, buyer_id uuid, token text DEFAULT NULL, quantity int DEFAULT 1,
    request_id text DEFAULT NULL, max_price numeric DEFAULT NULL)
RETURNS seckill.outcome
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_execute_uuid';
COMMENT ON FUNCTION seckill_execute(bigint, uuid, text, int, text, numeric)
IS 'buy, or learn why not, for a buyer whose id is a uuid';

CREATE OR REPLACE FUNCTION seckill_execute_batch(
    sale_id bigint, buyer_ids text[], tokens text[] DEFAULT NULL, quantities int[] DEFAULT NULL,
    request_ids text[] DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'seckill_execute_batch';
COMMENT ON FUNCTION seckill_execute_batch
IS 'buy for many buyers, as if one by one in array order';

CREATE OR REPLACE FUNCTION seckill_execute_many(
    sale_ids bigint[], buyer_ids text[], tokens text[] DEFAULT NULL, quantities int[] DEFAULT NULL,
    request_ids text[] DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (n int, result text, order_id bigint, state text, expires_at timestamptz)
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'seckill_execute_many';
COMMENT ON FUNCTION seckill_execute_many
IS 'a batch in which each buyer names a sale';

CREATE OR REPLACE FUNCTION seckill_checkout(
    buyer_id text, sale_ids bigint[], quantities int[] DEFAULT NULL, tokens text[] DEFAULT NULL,
    request_id text DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (n int, sale_id bigint, result text, order_id bigint, state text,
               expires_at timestamptz, basket_id bigint)
LANGUAGE c ROWS 3 AS 'MODULE_PATHNAME', 'seckill_checkout';
COMMENT ON FUNCTION seckill_checkout
IS 'buy every item of a basket, or none';

CREATE OR REPLACE FUNCTION seckill_checkout_batch(
    buyer_ids text[], request_ids text[], baskets int[], sale_ids bigint[],
    quantities int[] DEFAULT NULL, tokens text[] DEFAULT NULL, max_prices numeric[] DEFAULT NULL)
RETURNS TABLE (basket int, n int, sale_id bigint, result text, order_id bigint, state text,
               expires_at timestamptz, basket_id bigint)
LANGUAGE c ROWS 100 AS 'MODULE_PATHNAME', 'seckill_checkout_batch';
COMMENT ON FUNCTION seckill_checkout_batch
IS 'many baskets, as if one by one; baskets gives each item the position of its buyer';

CREATE OR REPLACE FUNCTION seckill_sold_out(sale_id bigint)
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_sold_out';
COMMENT ON FUNCTION seckill_sold_out
IS 'whether no unit can be bought';

