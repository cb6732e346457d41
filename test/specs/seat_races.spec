# Seats that an open transaction has. Whoever can do with others takes those. Whoever needs these
# waits, holding nothing, to see how it ends.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Concert', 0, per_buyer => NULL, hold => '1 hour'),
                seckill_add_seats(1, (SELECT jsonb_agg(jsonb_build_object('label', 'A' || n, 'position', n))
                                      FROM generate_series(1, 6) AS n));
        PERFORM seckill_book('old', ARRAY[1], ARRAY['A6']);
        PERFORM seckill_extend(1, order_id, '2000-01-01'), seckill_expire(1) FROM seckill_result(1, 'old');
        PERFORM seckill_book('eve', ARRAY[1], ARRAY['A5']);
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session ann
setup { BEGIN; }
step ann_books { SELECT result FROM seckill_book('ann', ARRAY[1, 1], ARRAY['A1', 'A2']); }
step ann_books_the_lapsed { SELECT result FROM seckill_book('ann', ARRAY[1], ARRAY['A6']); }
step ann_moves_eve { SELECT seckill_reseat(1, order_id, ARRAY['A1']) FROM seckill_result(1, 'eve'); }
step ann_removes { SELECT seckill_remove_units(1, ARRAY['A1']); }
step ann_locks_eves { SELECT label FROM seckill.unit_data WHERE label = 'A5' FOR UPDATE; }
step ann_releases { SELECT seckill_release(1, order_id, 'ann') FROM seckill_result(1, 'ann'); }
step ann_commits { COMMIT; }
step ann_rolls_back { ROLLBACK; }

session bob
step bob_books_backwards { SELECT result FROM seckill_book('bob', ARRAY[1, 1], ARRAY['A2', 'A1']); }
step bob_wants_two { SELECT result FROM seckill_execute(1, 'bob', quantity => 2); }
step bob_wants_all { SELECT result FROM seckill_execute(1, 'bob', quantity => 5); }
step bob_moves_eve { SELECT seckill_reseat(1, order_id, ARRAY['A2']) FROM seckill_result(1, 'eve'); }
step bob_removes
{
    DO $$ BEGIN
        RAISE NOTICE 'removed %', seckill_remove_units(1, ARRAY['A1']);
    EXCEPTION WHEN object_in_use THEN
        RAISE NOTICE 'an order has it';
    END $$;
}
step old_pays { SELECT seckill_confirm(1, order_id, 'late') FROM seckill_result(1, 'old'); }
step old_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM seckill.orders; }
step old_pays_or_fails
{
    SET LOCAL statement_timeout = '1 min';
    DO $$ BEGIN
        ASSERT (SELECT seckill_confirm(1, order_id, 'late') FROM seckill_result(1, 'old')) = 'refund_needed';
    EXCEPTION WHEN serialization_failure THEN
    END $$;
    COMMIT;
}
step more_seats { SELECT seckill_add_seats(1, jsonb_agg(jsonb_build_object('label', n))) FROM generate_series(1, 2000) n; }
step eve_lapses { SELECT seckill_extend(1, order_id, '2000-01-01') FROM seckill_result(1, 'eve'); }
step sweep { SELECT seckill_expire(1); }
step seats { SELECT buyer_id, units FROM seckill.orders WHERE state IN ('held', 'confirmed') ORDER BY 1; }

# Two ask for the same two seats in opposite orders, and one gets both.
permutation ann_books bob_books_backwards ann_commits seats
permutation ann_books bob_books_backwards ann_rolls_back seats

# The best that are not being taken need no wait.
permutation ann_books bob_wants_two ann_commits seats

# A move has both its old and its new seat until it ends, though the lanes show five.
permutation ann_moves_eve bob_wants_all ann_commits seats
permutation ann_moves_eve bob_wants_all ann_rolls_back seats
permutation ann_books bob_moves_eve ann_commits seats
permutation ann_books bob_moves_eve ann_rolls_back seats
permutation ann_moves_eve bob_moves_eve ann_commits seats

# A late payment waits to learn whether its seat has gone.
permutation ann_books_the_lapsed old_pays ann_commits seats
permutation ann_books_the_lapsed old_pays ann_rolls_back seats

# Its snapshot shows the seat taken, and no try would ever show it free.
permutation more_seats ann_books_the_lapsed ann_commits old_snapshot ann_releases old_pays_or_fails seats

# A seat is removed or sold, never both.
permutation ann_removes bob_books_backwards ann_commits seats
permutation ann_books bob_removes ann_commits seats
permutation ann_books bob_removes ann_rolls_back seats
permutation ann_moves_eve bob_removes ann_commits seats

# Expiry waits for nobody, and leaves a hold whose seat is in use to the next sweep.
permutation eve_lapses ann_locks_eves sweep ann_commits sweep seats
