-- Rate limits, with shared memory or without.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- Ann has three attempts an hour. That does not touch Bob, or another sale.
SELECT seckill_create_sale(id, 'Kettle', 10, per_buyer => NULL, max_attempts => 3,
                           attempt_window => '1 hour')
FROM generate_series(1, 2) id;
SELECT result FROM generate_series(1, 4) i, seckill_execute(1, 'ann', request_id => i::text);
SELECT result FROM seckill_execute(1, 'bob');
SELECT result FROM seckill_execute(2, 'ann');
SELECT sold FROM seckill.sales WHERE sale_id = 1;

-- A winner's retry is answered all the same.
SELECT result FROM seckill_execute(1, 'ann', request_id => '1');

-- The elements of a batch count one by one.
SELECT result FROM seckill_execute_batch(1, '{cat,cat,cat,cat,dan}');

-- Refused attempts count too.
SELECT seckill_pause(2);
SELECT result FROM seckill_execute_batch(2, '{eve,eve,eve}');
SELECT seckill_resume(2);
SELECT result FROM seckill_execute(2, 'eve');

-- Challenges are counted apart from purchases.
SELECT result, challenge IS NOT NULL FROM unnest('{fay,fay,fay,fay}'::text[]) buyer,
                                          seckill_challenge(2, buyer);
SELECT result FROM seckill_execute(2, 'fay');

-- When the window has passed, Ann may try again.
SELECT seckill_alter_sale(1, attempt_window => '1 ms');
SELECT count(*) FROM seckill_execute(1, 'ann', quantity => 100);
SELECT pg_sleep(0.01);
SELECT result FROM seckill_execute(1, 'ann');

-- A limit can be lifted, and a sale that is made again starts afresh.
SELECT seckill_alter_sale(2, max_attempts => NULL);
SELECT result FROM seckill_execute(2, 'eve');
SELECT seckill_drop_sale(2), seckill_create_sale(2, 'Mug', 1, max_attempts => 1);
SELECT result FROM seckill_execute(2, 'eve');
