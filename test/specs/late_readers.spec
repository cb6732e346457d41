# A call goes by what it saw earlier, while another has committed since.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Kettle', 9, per_buyer => 2, price => 100);
        PERFORM seckill_execute(1, 'ann', request_id => 'b'), seckill_create_sale(4, 'Tray', 9);
        PERFORM seckill_confirm(1, order_id) FROM seckill.orders;
        PERFORM seckill_create_sale(id, 'Mug', 9, hold => '1 hour', price => 5) FROM generate_series(2, 3) AS id;
    END $$;
}
teardown
{
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session staff
step old_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'snapshot' AS taken; }
step name_payment { SELECT seckill_confirm(1, order_id, 'card') FROM seckill.orders WHERE sale_id = 1; }
step drop { SELECT seckill_drop_sale(1, if_sold => 1); }
step drop_both { SELECT seckill_drop_sale(1, if_sold => 2); }
step staff_commits { COMMIT; }
step check { SELECT problem FROM seckill_check(); }

session shop
step refund { SELECT seckill_record_refund(1, order_id, NULL, 're', 10) FROM seckill.orders WHERE sale_id = 1; }
step buy_kettle { SELECT result FROM seckill_execute(1, 'ann', request_id => 'a'); }
step buy_tray { SELECT result FROM seckill_execute(4, 'ann'); }
step buy_basket { SELECT result FROM seckill_checkout('ann', ARRAY[2, 3]); }
step pay_basket { SELECT seckill_confirm(2, order_id, 'mugs', 10) FROM seckill.orders WHERE sale_id = 2; }

session clerk
step lock_order { BEGIN; SELECT 'locked' AS kettle FROM seckill.order_data WHERE request_id = 'b' FOR UPDATE; }
step unlock { COMMIT; }

session packer
step lock_tray { BEGIN; SELECT 'locked' AS tray FROM seckill.order_data WHERE sale_id = 4 FOR UPDATE; }
step unlock_tray { COMMIT; }

session eraser
step forget { SELECT seckill_forget('ann'); }

# Neither may leave behind a refund that it cannot see.
permutation old_snapshot refund name_payment staff_commits check
permutation old_snapshot refund drop staff_commits check

# A basket that is bought during an erasure keeps one name, and so can be paid for.
permutation lock_order forget buy_tray lock_tray unlock buy_basket unlock_tray pay_basket check

# An erasure and a drop take a buyer's orders in the same order, though the requests' names have another.
permutation buy_kettle lock_order drop_both forget(drop_both) unlock check
