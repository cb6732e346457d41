-- The trigger of buyers/respelling.sql does the work.
UPDATE seckill.accounts SET spelling = 1 WHERE spelling = 1;
