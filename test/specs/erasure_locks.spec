# Ann is erased while others work on her orders and events. The clerk stops one side halfway.

setup
{
    DO $$ BEGIN
        PERFORM seckill_subscribe('books');
        PERFORM seckill_create_sale(1, 'Kettle', 9, per_buyer => 9, price => 20),
                seckill_create_sale(2, 'Mug', 2, per_buyer => 9, price => 5, hold => '1 hour'),
                seckill_create_sale(3, 'Spoon', 9);
        PERFORM seckill_confirm(1, min(order_id), 'card') FROM seckill_checkout('ann', ARRAY[1, 2]);
        PERFORM seckill_execute(2, 'ann');
        -- The first event now lies last in its table.
        UPDATE seckill.event_runs SET data = data WHERE first_id = 1;
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session clerk
step lock_mug { BEGIN; SELECT 'locked' AS mug FROM seckill.order_data WHERE sale_id = 2 AND state = 'confirmed' FOR UPDATE; }
step lock_event { BEGIN; SELECT 'locked' AS event FROM seckill.event_runs WHERE first_id = 3 FOR UPDATE; }
step lock_basket { BEGIN; SELECT 'locked' AS basket FROM seckill.baskets FOR UPDATE; }
step unlock { COMMIT; }

session shop
step pay { SELECT seckill_confirm(2, order_id, 'cash') FROM seckill.orders WHERE state = 'held'; }
step lapse { SELECT seckill_extend(2, order_id, '2000-01-01') FROM seckill.orders WHERE state = 'held'; }
step count_busy_lanes { SELECT count(*) - (SELECT count(*) FROM (SELECT FROM seckill.lanes FOR UPDATE SKIP LOCKED) l) AS busy FROM seckill.lanes; }
step acknowledge { SELECT seckill_acknowledge('books', 5); }
step buy { SELECT result FROM seckill_execute(3, 'ann'); }
step look
{
    SELECT e.buyer_id = 'ann' AS is_anns, e.buyer_id = o.buyer_id AS agrees, count(*)
    FROM seckill_events('books') e JOIN seckill.orders o USING (order_id) GROUP BY 1, 2 ORDER BY 1, 2;
}

session staff
step forget { SELECT seckill_forget('ann'); }

# While it waits for an order it has no lane, which a whole refund goes on to need.
permutation lapse lock_mug forget count_busy_lanes unlock look

permutation pay lock_event forget acknowledge(forget) unlock look
permutation pay lock_basket forget buy unlock look
