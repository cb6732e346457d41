# Ann has paid 110 for a basket of 100 + 10. The provider's notices, the shop's staff and a drop meet.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Ticket', 9, price => 100), seckill_create_sale(2, 'Parking', 9, price => 10);
        PERFORM seckill_checkout('ann', ARRAY[1, 2]);
        PERFORM seckill_confirm(1, min(order_id), 'card') FROM seckill.orders;
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session provider
step provider_begins { BEGIN; }
step pay_twice { SELECT seckill_confirm(2, order_id, 'again') FROM seckill.orders WHERE sale_id = 2; }
step refund_ten { SELECT seckill_record_refund(1, order_id, 'card', 're', 10) FROM seckill.orders WHERE sale_id = 1; }
step refund_all { SELECT seckill_record_refund(1, order_id, 'card', 'all', 110) FROM seckill.orders WHERE sale_id = 1; }
step fail { SELECT seckill_refund_failed(1, 're'); }
step pay_out { SELECT seckill_refunded(1, 'ours'); }
step provider_commits { COMMIT; }

session staff
step staff_begins { BEGIN; }
step old_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'snapshot' AS taken; }
step cancel_parking { SELECT seckill_cancel(2, order_id) FROM seckill.orders WHERE sale_id = 2; }
step refund_ten_too { SELECT seckill_record_refund(1, order_id, 'card', 're', 10) FROM seckill.orders WHERE sale_id = 1; }
step drop_unsold { SELECT seckill_drop_sale(1); }
step drop { SELECT seckill_drop_sale(1, if_sold => 1); }
step subscribe { SELECT seckill_subscribe('bank', ARRAY['refund_due']); }
step subscribe_to_less { SELECT seckill_subscribe('bank', ARRAY['finished']); }
step staff_commits { COMMIT; }
step refunds { SELECT payment_ref, amount, reason, state, refund_ref FROM seckill.refunds ORDER BY refund_id; }

session clerk
step lock_parking { BEGIN; SELECT 'locked' AS parking FROM seckill.order_data WHERE sale_id = 2 FOR UPDATE; }
step unlock { COMMIT; }

# The parking is refunded once, whichever comes first.
permutation provider_begins refund_ten cancel_parking provider_commits refunds
permutation staff_begins cancel_parking refund_ten staff_commits refunds
permutation provider_begins refund_ten refund_ten_too provider_commits refunds

# A refund that is being marked done is not paid off as well.
permutation cancel_parking provider_begins pay_out refund_ten_too provider_commits refunds

# A drop waits for a refund that is falling due, also through another sale's order.
permutation provider_begins pay_twice drop provider_commits refunds
permutation refund_ten provider_begins fail drop provider_commits refunds
permutation old_snapshot pay_twice drop staff_commits refunds

# A full refund cancels the orders, and so must not hold them while a drop has their lanes.
permutation lock_parking refund_all drop_unsold(refund_all) unlock refunds

# A consumer that chooses more kinds waits for whoever has found them unwanted.
permutation subscribe_to_less refund_ten provider_begins fail subscribe provider_commits
