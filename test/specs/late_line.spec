# A sale gets a line while a cancellation or a return, which knows of none, is still open.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Mug', 1);
        PERFORM seckill_execute(1, 'ann');
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session slow
setup { BEGIN; }
step cancel { DO $$ BEGIN PERFORM seckill_cancel(1, order_id) FROM seckill_result(1, 'ann'); END $$; }
step return { DO $$ BEGIN PERFORM seckill_return(1, order_id, 1, 'r1') FROM seckill_result(1, 'ann'); END $$; }
step commit { COMMIT; }

session shop
step add_line { SELECT seckill_alter_sale(1, allocation => 'waitlist', hold => '1 hour'); }
step enter { SELECT result FROM seckill_enter(1, 'bob'); }
step sweep { SELECT seckill_sweep(); }
step time_passes { UPDATE seckill.chores SET due_at = due_at - interval '1 hour'; }
step bob { SELECT state FROM seckill_entry(1, 'bob'); }

permutation cancel add_line enter sweep commit time_passes sweep bob
permutation return add_line enter sweep commit time_passes sweep bob
