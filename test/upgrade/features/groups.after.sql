DO $$
BEGIN
    ASSERT (SELECT bool_and(result = 'replayed') FROM seckill_checkout('bob', '{11,12}', request_id => 'basket'));
    ASSERT (SELECT seckill_confirm(12, order_id, 'card-bob') FROM seckill_result(12, 'bob')) = 'confirmed';
    ASSERT (seckill_execute(11, 'cat', quantity => 3)).result = 'insufficient_stock', 'the cap has two left';

    PERFORM seckill_cancel(20, order_id) FROM seckill_result(20, 'ann');
    ASSERT (seckill_execute(20, 'dan')).result = 'sold_out', 'the line comes first';
    ASSERT (SELECT result FROM seckill_enter(21, 'dan')) = 'entered';

    ASSERT (seckill_execute(30, 'ann', (seckill_expose(30, 'ann')).token)).result = 'ok', 'an invitation holds';
    ASSERT (seckill_execute(30, 'bob', (seckill_expose(30, 'bob')).token)).result = 'ok', 'and so does a redeemed code';
    ASSERT (seckill_execute(30, 'dan')).result = 'not_started';
    ASSERT seckill_redeem(30, 'cat', 'Fan') = 'ok';
    ASSERT seckill_redeem(30, 'dan', 'Fan') <> 'ok', 'its uses are kept';
END
$$;
SELECT seckill_sweep();
DO $$
BEGIN
    ASSERT (SELECT state FROM seckill_result(20, 'bob')) = 'held', 'the first in line has the offer';
END
$$;
