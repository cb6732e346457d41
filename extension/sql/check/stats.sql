-- The engine's counters.

CREATE OR REPLACE VIEW seckill.stats AS SELECT sale_id, result, calls FROM seckill.call_counts();
COMMENT ON VIEW seckill.stats IS 'attempts to buy by result, counted in shared memory';
