# Bob sees a use in a lane that Ann empties before he locks it. PostgreSQL leaves him that lock, and he
# must not keep it while he waits for the code. A view in the table's place stops him after his snapshot.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Kettle', 1, '2100-01-01'), seckill_add_codes(1, ARRAY['FANS'], 32);
        PERFORM seckill_redeem(1, 'first', 'fans');
    END $$;
    UPDATE seckill.code_lanes SET free = 1;
    CREATE FUNCTION public.dawdle() RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
        PERFORM pg_advisory_xact_lock_shared(1) WHERE current_setting('test.is_slow', true) = 'on';
        RETURN true;
    END $$;
    ALTER TABLE seckill.code_lanes RENAME TO real_lanes;
    CREATE VIEW seckill.code_lanes AS SELECT * FROM seckill.real_lanes WHERE public.dawdle();
}
teardown
{
    DROP FUNCTION public.dawdle CASCADE;
    ALTER TABLE seckill.real_lanes RENAME TO code_lanes;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session cat
setup { BEGIN; }
step cat_has_a_lane { SELECT lane FROM seckill.code_lanes WHERE lane = 1 FOR UPDATE; }
step cat_commits { COMMIT; }

session ann
step stop_bob { SELECT pg_advisory_lock(1); }
step ann { SELECT seckill_redeem(1, 'ann', 'fans'); }
step bob_goes_on { SELECT pg_advisory_unlock(1); }

session bob
setup { SET test.is_slow = on; }
step bob { SELECT seckill_redeem(1, 'bob', 'fans'); }

session shop
step remove { SELECT seckill_remove_codes(1, ARRAY['FANS']); }

permutation cat_has_a_lane stop_bob bob(remove) ann remove bob_goes_on cat_commits
