-- The chores that the trigger on the sales adds when a dump is loaded.

INSERT INTO seckill.chores (kind, sale_id, due_at)
SELECT 'line', line_id, clock_timestamp() FROM seckill.lines
UNION ALL
SELECT 'end', sale_id, least(ends_at, group_ends_at) FROM seckill.sale_data
WHERE NOT is_group AND least(ends_at, group_ends_at) > clock_timestamp()
  AND least(ends_at, group_ends_at) < 'infinity';
