# A code with many uses is spread over lanes: here 32 uses over two.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Kettle', 1, '2100-01-01'), seckill_add_codes(1, ARRAY['FANS'], 32);
        PERFORM seckill_redeem(1, 'first', 'fans');
    END $$;
}
teardown
{
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session first
setup { BEGIN; }
step ann { SELECT seckill_redeem(1, 'ann', 'fans'); }
step commit { COMMIT; }
step rollback { ROLLBACK; }

session second
step crowd { SELECT count(seckill_redeem(1, n::text, 'fans')) FROM generate_series(1, 30) n; }
step bob { SELECT seckill_redeem(1, 'bob', 'fans'); }
step ann_again { SELECT seckill_redeem(1, 'ann', 'fans'); }
step lower { SELECT seckill_add_codes(1, ARRAY['FANS'], 2); }
step remove { SELECT seckill_remove_codes(1, ARRAY['FANS']); }
step drop { SELECT seckill_drop_sale(1); }
step look { SELECT (SELECT used FROM seckill.codes), count(*) AS invited FROM seckill.invitation_data; }

# Buyers do not wait for each other, and one buyer spends one use.
permutation ann bob commit look
permutation ann ann_again commit look

# The last use goes to whoever has it, or to the next if they roll back.
permutation crowd ann bob commit look
permutation crowd ann bob rollback look

# A control waits for those who are redeeming, and counts them.
permutation ann lower commit bob look
permutation ann remove commit bob look
permutation ann drop commit look
