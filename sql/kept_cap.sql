-- Ann and Bob wait for a paused member, and need two of the cap's four. Either other member could be
-- sold out within the rest, but not both.
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

SELECT seckill_create_group(10, 'Shoe', 4, per_buyer => 4, hold => '1 hour', allocation => 'waitlist');
SELECT seckill_create_sale(id, 'Size', CASE id WHEN 11 THEN 0 ELSE 2 END, group_id => 10)
FROM generate_series(11, 13) id;
SELECT result FROM seckill_enter_batch(11, '{ann,bob}');
SELECT seckill_pause(11), seckill_restock(11, 2);

SELECT result FROM seckill_checkout('eve', '{12,13}', '{2,2}');
SELECT result FROM seckill_execute_many('{12,13}', '{fay,gus}', quantities => '{2,2}');

-- The line gives out what it can spare.
SELECT result FROM seckill_enter(12, 'cat', quantity => 2);
SELECT result FROM seckill_enter(13, 'dan', quantity => 2);
SELECT seckill_sweep();
SELECT seckill_resume(11), seckill_sweep();
SELECT buyer_id, state FROM seckill.entries ORDER BY place;
SELECT * FROM seckill_check();
