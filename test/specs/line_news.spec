# A sale ends while a purchase, an entry or another sweep is open. Each is told of once, and truly.

setup
{
    DO $$ BEGIN
        PERFORM seckill_subscribe('mail', ARRAY['passed', 'finished']);
        PERFORM seckill_create_sale(1, 'Kettle', 3);
        PERFORM seckill_create_sale(2, 'Mug', 0, hold => '1 hour', allocation => 'waitlist');
        PERFORM seckill_enter(2, 'ann'), seckill_sweep();
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session buyer
step begin { BEGIN; }
step buy { SELECT result FROM seckill_execute(1, 'bob'); }
step enter { SELECT result FROM seckill_enter(2, 'bob'); }
step reopen { SELECT seckill_alter_sale(1, ends_at => 'infinity'); }
step sweep_too { SELECT seckill_sweep(); }
step commit { COMMIT; }

session shop
step close_kettle { SELECT seckill_close(1); }
step close_mug { SELECT seckill_close(2); }
step sweep { SELECT seckill_sweep(); }
step forget { SELECT seckill_forget('ann'); }
step overdue { SELECT work, sale_id FROM seckill.overdue; }
step read
{
    SELECT kind, left(buyer_id, 9) AS buyer, data ->> 'unsold' AS unsold FROM seckill_events('mail') ORDER BY 1, 2, 3;
}

# The unsold units leave out a purchase that commits after the end.
permutation begin buy close_kettle sweep overdue commit sweep read

# Bob's entry commits after the end, and he hears that he is passed.
permutation begin enter close_mug sweep overdue commit sweep read

permutation close_kettle close_mug begin sweep_too sweep commit sweep read
permutation close_kettle begin reopen sweep commit sweep read

# An erasure waits for the event that names the buyer.
permutation close_mug begin sweep_too forget commit read
