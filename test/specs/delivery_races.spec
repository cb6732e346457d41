# Gateways, an operator and an erasure meet over the same webhooks.

setup
{
    SELECT seckill_create_sale(1, 'Kettle', 10, hold => '1 hour');
    SELECT count(*) FROM seckill_deliver();
    SELECT seckill_subscribe('keeps the log');
    CREATE VIEW waiting AS
    SELECT kind, due_at IS NOT NULL AS is_next, attempts, is_leased, left(data ->> 'buyer_id', 9) AS buyer
    FROM seckill.delivery_data ORDER BY event_id;
    CREATE FUNCTION outcome(attempt int, error text) RETURNS jsonb LANGUAGE sql
    RETURN (SELECT jsonb_build_array(jsonb_build_object('webhook_id', 'evt_1_' || min(event_id),
                                                        'attempt', attempt, 'error', error))
            FROM seckill.deliveries);
}
setup { SELECT count(*) FROM seckill_execute(1, 'ann'); }

teardown
{
    DROP VIEW waiting;
    DROP FUNCTION outcome;
    SELECT seckill_unsubscribe(consumer) FROM seckill.consumers;
    SELECT seckill_cancel(1, order_id, refund => false) FROM seckill.orders;
    SELECT seckill_drop_sale(1);
}

session one
step one_begins  { BEGIN; }
step one_leases  { SELECT attempt, body::json ->> 'type' AS kind FROM seckill_deliver(); }
step one_failed  { SELECT count(*) FROM seckill_deliver(outcome(1, 'too late'), 0); }
step one_commits { COMMIT; }

session two
step two_leases { SELECT attempt, left(body::json -> 'data' ->> 'buyer_id', 9) AS buyer FROM seckill_deliver(); }
step two_is_done { SELECT body::json ->> 'type' AS kind FROM seckill_deliver(outcome(1, NULL)); }

session shop
step pay         { SELECT seckill_confirm(1, order_id) FROM seckill.orders; }
step time_passes { UPDATE seckill.delivery_data SET due_at = now() WHERE due_at IS NOT NULL; }
step retry       { SELECT seckill_retry_deliveries(); }
step begin       { BEGIN; }
step begin_old   { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM seckill.orders; }
step forget      { SELECT seckill_forget('ann'); }
step commit      { COMMIT; }
step look        { TABLE waiting; }

# An event is lent to one gateway, and no retry takes it away.
permutation one_begins one_leases two_leases one_commits retry look

# An event is taken up just as the one ahead of it is delivered. It must not wait for ever.
permutation one_leases pay one_begins one_leases two_is_done one_commits look

# A gateway reports a failure after its lease has gone to another.
permutation one_leases time_passes two_leases one_failed look

# An erasure reaches an event that is on its way from the log, whichever is first.
permutation pay one_begins one_leases forget one_commits look
permutation pay begin forget two_leases commit look
permutation pay begin_old one_leases forget commit
