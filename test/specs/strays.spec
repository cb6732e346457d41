# A payment is reported as a stray while its order, or another report of it, is not yet committed.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Trial', 9), seckill_drop_sale(1), seckill_create_sale(1, 'Kettle', 9, price => 20);
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session shop
setup { BEGIN; }
step buy { SELECT order_id FROM seckill_execute(1, 'ann'); }
step report_too { SELECT seckill_record_stray(2, 7, 'card', 20, 'EUR'); }
step commit { COMMIT; }
step roll_back { ROLLBACK; }

session provider
step report { SELECT seckill_record_stray(1, 1, 'card', 20, 'EUR'); }
step refunds { SELECT payment_ref, amount, reason FROM seckill.refunds; }

# The report gives up its wait, so the step after it comes only then.
permutation buy report(*) refunds roll_back report refunds
permutation report_too report commit refunds
