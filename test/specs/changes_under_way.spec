# Subscribing, dropping and plain SQL, each in the middle of another call.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Kettle', 9), seckill_execute(1, 'ann'),
                seckill_create_sale(2, 'Mug', 900, hold => '1 hour');
        PERFORM seckill_extend(2, order_id, '2000-01-01') FROM seckill_execute(2, 'ann');

        -- Enough lapsed holds that Ann's can move to an index page that the scan has yet to read.
        PERFORM seckill_extend(2, order_id, timestamptz '2000-06-01' + n * interval '1 second')
        FROM seckill_execute_batch(2, ARRAY(SELECT generate_series(1, 799)::text));
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session one
setup { BEGIN; }
step bob_buys { SELECT result FROM seckill_execute(1, 'bob'); }
step drop_sale { SELECT seckill_drop_sale(1); }
step rename { UPDATE seckill.order_data SET buyer_id = 'anne' WHERE sale_id = 1; }
step extend { SELECT seckill_extend(2, order_id, '2001-01-01') FROM seckill_result(2, 'ann'); }
step mug_basket { SELECT result FROM seckill_checkout('dan', ARRAY[2], request_id => 'k'); }
step commit { COMMIT; }

session two
step subscribe { SELECT seckill_subscribe('mail'); }
step pause_claim { SET seckill.pause_at = before_claim; }
step pause_scan { SET seckill.pause_at = during_expiry_scan; }
step pause_look { SET seckill.pause_at = after_look_back; }
step kettle_basket { SELECT result FROM seckill_checkout('dan', ARRAY[1], request_id => 'k'); }
step pay { SELECT seckill_confirm(1, 1, 'card'); }
step write_off { SELECT seckill_cancel(1, 1, restock => false); }
step expire { SELECT seckill_expire(); }
teardown { RESET seckill.pause_at; }

session three
step cat_buys { SELECT result FROM seckill_execute(1, 'cat'); }
step events { SELECT buyer_id FROM seckill_events('mail'); }
step hold { DO $$ BEGIN PERFORM pg_advisory_lock(hashtext(point))
                    FROM unnest(ARRAY['before_claim', 'during_expiry_scan', 'after_look_back']) AS point; END $$; }
step let_go { DO $$ BEGIN PERFORM pg_advisory_unlock_all(); END $$; }
step stall_drop { BEGIN; LOCK seckill.baskets IN SHARE MODE; }
step resume_drop { COMMIT; }
step orders { SELECT sale_id, buyer_id, state, payment_ref FROM seckill.orders
              WHERE buyer_id ~ '^ann' ORDER BY 1; }

# A first subscription waits for the purchase that has no event, and for it alone.
permutation bob_buys subscribe cat_buys commit events

# A payment that needs no lane finds no order after a drop, and stops a drop that comes after it.
permutation drop_sale pay commit
permutation pause_claim hold pay drop_sale let_go commit orders

# The drop has removed the lanes, and not yet the orders. A new lane would outlive the sale.
permutation stall_drop drop_sale write_off resume_drop commit

# The order is changed by hand between the payment's read and its write. That cannot commit before
# the try has ended, whose scan might otherwise miss both versions.
permutation pause_claim hold pay rename let_go commit orders

# The hold moves ahead of the scan that has found it.
permutation pause_scan hold expire extend commit let_go orders

# One key for two baskets with no sale in common, while the first has looked and not yet written.
permutation pause_look hold kettle_basket mug_basket(kettle_basket) let_go commit
