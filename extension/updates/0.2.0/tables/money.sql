ALTER TABLE seckill.order_data ADD COLUMN is_offer boolean;
ALTER TABLE seckill.event_runs ADD COLUMN expires_at timestamptz, ADD COLUMN units text[], ADD COLUMN data jsonb[];
ALTER TABLE seckill.consumer_data ADD COLUMN kinds text[];
