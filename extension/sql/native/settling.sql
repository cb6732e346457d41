-- After the purchase.

CREATE OR REPLACE FUNCTION seckill_confirm(sale_id bigint, order_id bigint, payment_ref text DEFAULT NULL,
                                           amount numeric DEFAULT NULL, currency text DEFAULT NULL)
RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_confirm';
COMMENT ON FUNCTION seckill_confirm
IS 'report a payment: confirmed, refund_needed, cancelled or no_such_order';

CREATE OR REPLACE FUNCTION seckill_cancel(
    sale_id bigint, order_id bigint, restock boolean DEFAULT true, if_state text DEFAULT NULL,
    if_payment_ref text DEFAULT NULL, refund boolean DEFAULT true)
RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_cancel';
COMMENT ON FUNCTION seckill_cancel
IS 'cancel an order, and put its units back on sale or write them off';

CREATE OR REPLACE FUNCTION seckill_release(sale_id bigint, order_id bigint, buyer_id text) RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_release';
COMMENT ON FUNCTION seckill_release IS 'give up a buyer''s own hold; returns the order''s state';

CREATE OR REPLACE FUNCTION seckill_extend(sale_id bigint, order_id bigint, expires_at timestamptz)
RETURNS text
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_extend';
COMMENT ON FUNCTION seckill_extend IS 'move the end of a hold; returns the order''s state';

CREATE OR REPLACE FUNCTION seckill_expire(sale_id bigint DEFAULT NULL, max_orders int DEFAULT NULL)
RETURNS bigint
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_expire';
COMMENT ON FUNCTION seckill_expire IS 'put lapsed holds back on sale; returns the orders expired';

CREATE OR REPLACE FUNCTION seckill.record_run(kind text, sale_id bigint, order_ids bigint[], quantities int[],
                                              buyer_ids text[], state text, payment_ref text, data jsonb[])
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_record_run';
COMMENT ON FUNCTION seckill.record_run IS 'private: numbers and writes up to 32 events, if there is a consumer';

CREATE OR REPLACE FUNCTION seckill_await_standby()
RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_await_standby';
COMMENT ON FUNCTION seckill_await_standby
IS 'make this transaction wait at commit for the synchronous standby, if there is one';

CREATE OR REPLACE FUNCTION seckill_has_worker()
RETURNS boolean
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_has_worker';
COMMENT ON FUNCTION seckill_has_worker
IS 'whether a background worker sweeps this database';

