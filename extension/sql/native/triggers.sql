-- Tells the caches of what SQL writes to the private tables.

CREATE OR REPLACE VIEW seckill.sale_signal AS SELECT;
COMMENT ON VIEW seckill.sale_signal IS 'private: its invalidation tells backends that a sale changed';

CREATE OR REPLACE FUNCTION seckill.sale_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_sale_written';
COMMENT ON FUNCTION seckill.sale_written IS 'private: makes every backend read the sale again';
CREATE OR REPLACE TRIGGER tell_caches AFTER INSERT OR UPDATE OR DELETE ON seckill.sale_data
FOR EACH ROW EXECUTE FUNCTION seckill.sale_written();

CREATE OR REPLACE FUNCTION seckill.lane_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_lane_written';
COMMENT ON FUNCTION seckill.lane_written IS 'private: clears the sold-out bit';
CREATE OR REPLACE TRIGGER tell_caches AFTER INSERT OR UPDATE ON seckill.lanes
FOR EACH ROW WHEN (NEW.available > 0) EXECUTE FUNCTION seckill.lane_written();

CREATE OR REPLACE FUNCTION seckill.order_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_order_written';
COMMENT ON FUNCTION seckill.order_written IS 'private: tells the buyer filter and the expiry worker';
CREATE OR REPLACE TRIGGER tell_caches AFTER INSERT OR UPDATE ON seckill.order_data
FOR EACH ROW EXECUTE FUNCTION seckill.order_written();

ALTER TABLE seckill.sale_data ENABLE ALWAYS TRIGGER tell_caches;
ALTER TABLE seckill.lanes ENABLE ALWAYS TRIGGER tell_caches;
ALTER TABLE seckill.order_data ENABLE ALWAYS TRIGGER tell_caches;

CREATE OR REPLACE FUNCTION seckill.consumer_written() RETURNS trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_consumer_written';
COMMENT ON FUNCTION seckill.consumer_written IS 'private: makes every backend look for consumers';
CREATE OR REPLACE TRIGGER tell_caches AFTER INSERT OR DELETE ON seckill.consumer_data
FOR EACH ROW EXECUTE FUNCTION seckill.consumer_written();
ALTER TABLE seckill.consumer_data ENABLE ALWAYS TRIGGER tell_caches;

