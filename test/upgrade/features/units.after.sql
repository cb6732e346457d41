DO $$
BEGIN
    ASSERT seckill_add_seats(1400, '[{"label": "A1", "position": 1}, {"label": "A2", "position": 2}]') = 2;
    ASSERT (seckill_execute(1400, 'ann', quantity => 2)).result = 'ok';
    ASSERT (SELECT units FROM seckill_result(1400, 'ann')) = '{A1,A2}';
END
$$;
