DO $$
BEGIN
    ASSERT ARRAY(SELECT seckill_redeem(1000, 'fan ' || n, U&'gru\0308n25') FROM generate_series(1, 4) n)
           = '{ok,ok,ok,code_used_up}', 'both codes have the uses that were left';
    ASSERT seckill_redeem(1000, 'member', 'Club') = 'ok';
    ASSERT (SELECT (uses, used) = (100, 2) FROM seckill.codes WHERE (sale_id, code) = (1000, 'CLUB'));
    ASSERT seckill_remove_codes(1000, ARRAY[U&'gr\00FCn25']) = 2;

    PERFORM seckill_alter_sale(1010, price => 130, currency => 'EUR');
    ASSERT (SELECT (price, currency, per_buyer) = (130, 'EUR', 1) FROM seckill.sales WHERE sale_id = 1011),
           'a member has its group''s price, and keeps its limit';

    PERFORM seckill_alter_sale(1020, ends_at => 'infinity'), seckill_alter_sale(1021, ends_at => 'infinity');
    ASSERT ARRAY(SELECT starts_at FROM seckill.sales WHERE sale_id IN (1020, 1021) ORDER BY sale_id)
           = '{2099-01-01,2100-01-01}', 'reopening brings the schedule back';
    ASSERT (SELECT state = 'waiting' FROM seckill_entry(1020, 'entrant'));

    ASSERT seckill.account_find('+447700900789', '07700900789') = '+4407700900789';
END
$$;
