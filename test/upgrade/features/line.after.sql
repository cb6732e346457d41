-- The lines go on, and nobody is told of what happened before the update.
SELECT seckill_subscribe('line news', '{not_drawn,passed,finished}');
SELECT seckill_resume(1100), seckill_restock(1102, 1);
DO $$
BEGIN
    FOR try IN 1 .. 3000 LOOP
        PERFORM seckill_sweep();
        COMMIT;
        EXIT WHEN NOT EXISTS (SELECT FROM seckill.chores WHERE sale_id BETWEEN 1100 AND 1199 AND due_at < '2099-01-01');
        PERFORM pg_sleep(0.05);
    END LOOP;
    ASSERT (SELECT string_agg(state, ' ' ORDER BY place) FROM seckill.entries WHERE line_id = 1100) = 'offered waiting';
    ASSERT (SELECT bool_and(not_drawn) FROM seckill.entries WHERE line_id = 1101);
    ASSERT NOT EXISTS (SELECT FROM seckill_events('line news', 10000) WHERE sale_id BETWEEN 1100 AND 1199);
    ASSERT (SELECT array_agg(DISTINCT sale_id) FROM seckill.chores
            WHERE kind = 'end' AND sale_id BETWEEN 1100 AND 1199) = '{1100}';
END
$$;
SELECT seckill_unsubscribe('line news');
