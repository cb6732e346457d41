# Entries that race the opening are each either in the frozen list or behind it, and entrants do not
# wait for one another.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Kettle', 0, '2100-01-01', hold => '1 hour', allocation => 'draw');
    END $$;

    -- The clock cannot be set. So the draw's time has come, but only for those who say that it has.
    DO $$ BEGIN
        EXECUTE replace(pg_get_functiondef('seckill.hold_line'::regproc), 'clock_timestamp()',
                        'CASE current_setting(''my.clock'', true) WHEN ''early'' THEN ''2000-01-01'' ELSE now() END');
    END $$;
    UPDATE seckill.sale_data SET starts_at = '2001-01-01';
    UPDATE seckill.draw_data SET due_at = '2001-01-01';
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

# Ann read the clock just before the opening.
session ann
setup { SET my.clock = early; BEGIN; }
step ann_enters { SELECT result, place FROM seckill_enter(1, 'ann'); }
step ann_commits { COMMIT; }
step ann_rolls_back { ROLLBACK; }

session bob
step bob_begins { BEGIN; }
step bob_enters { SELECT result, place FROM seckill_enter(1, 'bob'); }
step bob_commits { COMMIT; }
step bob_rolls_back { ROLLBACK; }

session cat
step cat_enters { SELECT result, place FROM seckill_enter(1, 'cat'); }
step bob_again { SELECT result, place FROM seckill_enter(1, 'bob'); }

session shop
step begin { BEGIN; }
step old_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM seckill.entries; }
step sweep { SELECT seckill_sweep(); }
step draw { SELECT seckill_draw(1); }
step change_terms { SELECT seckill_alter_sale(1, allocation => 'first_come'); }
step commit { COMMIT; }
step look
{
    SELECT entries, string_agg(place || ' ' || buyer_id, ', ' ORDER BY place) AS places
    FROM seckill.draws LEFT JOIN seckill.entries USING (sale_id) GROUP BY entries;
}

# The list is not frozen while an early entry is open. Later ones neither wait nor hold it up.
permutation ann_enters sweep bob_enters ann_commits sweep look
permutation ann_enters draw ann_commits look
permutation ann_enters draw ann_rolls_back look
permutation bob_begins bob_enters ann_enters ann_commits sweep bob_commits look

# The freeze comes first, so Ann is behind the list.
permutation begin sweep bob_enters ann_enters commit ann_commits look

# A snapshot that lacks Ann's entry freezes nothing.
permutation cat_enters ann_enters old_snapshot ann_commits sweep sweep commit look old_snapshot sweep commit look

# Open entries at the back have their own places. One buyer's two get one.
permutation ann_commits sweep bob_begins bob_enters cat_enters bob_commits look
permutation ann_commits sweep bob_begins bob_enters cat_enters bob_rolls_back bob_enters look
permutation ann_commits sweep bob_begins bob_enters bob_again bob_commits look

# The first entry and a change of terms: whichever comes first stands.
permutation ann_enters change_terms ann_commits
permutation begin change_terms ann_enters commit ann_commits
