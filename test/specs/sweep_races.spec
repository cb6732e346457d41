# The sweep and its chores, beside a transaction that stays open. Ann's offer of a mug has lapsed.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Mug', 0, hold => '1 hour', allocation => 'waitlist');
        PERFORM seckill_enter(1, 'ann'), seckill_restock(1, 1), seckill_sweep();
        PERFORM seckill_create_sale(2, 'Tray', 0, hold => '1 hour', allocation => 'waitlist');
        PERFORM seckill_enter(2, 'bob'), seckill_sweep();
        PERFORM seckill_extend(1, order_id, '2000-01-01') FROM seckill_result(1, 'ann');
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
step holds_ann { SELECT buyer_id FROM seckill.entry_data WHERE line_id = 1 FOR UPDATE; }
step reopens_many { SELECT count(seckill_alter_sale(id, ends_at => 'infinity')) FROM generate_series(100, 259) id; }
step drops_many { SELECT count(seckill_drop_sale(id)) FROM generate_series(100, 259) id; }
step commit { COMMIT; }

session ann
step leave { SELECT seckill_leave(1, 'ann'); }
step forget { SELECT seckill_forget('ann'); }

session shop
step drop { SELECT seckill_drop_sale(1); }
step many_end
{
    SELECT count(seckill_close(id))
    FROM generate_series(100, 259) id, seckill_create_sale(id, 'Cup', 1, hold => '1 hour', allocation => 'waitlist');
}
step restock { SELECT seckill_restock(2, 1); }
step sweep { DO $$ BEGIN PERFORM seckill_sweep() FROM generate_series(1, 3); END $$; }
step bob { SELECT state FROM seckill_entry(2, 'bob'); }
step stray_chore { SELECT seckill.add_chore('end', 404); }
step overdue { SELECT work, sale_id FROM seckill.overdue; }

# A drop has no order while it waits for the line.
permutation holds_ann leave drop(leave) commit
permutation holds_ann forget drop(forget) commit

# More chores than one step looks at cannot be done now. Those behind them are.
permutation many_end reopens_many restock sweep bob commit
permutation many_end drops_many restock sweep bob commit

# A sweep that failed during a drop can leave a chore for a sale that is gone.
permutation stray_chore sweep overdue commit
