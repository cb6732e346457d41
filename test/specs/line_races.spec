# Ann and Bob are in a draw that is due. What they and the shop do while it is drawn or served.

setup
{
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Kettle', 0, '2100-01-01', per_buyer => 2, hold => '1 hour',
                                    allocation => 'draw');
        PERFORM seckill_enter_batch(1, ARRAY['ann', 'bob']);
        PERFORM seckill_create_sale(2, 'Mug', 0, hold => '1 hour', allocation => 'waitlist');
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

session shop
step begin { BEGIN; }
step old_snapshot { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM seckill.entries; }
step draw { SELECT seckill_draw(1); }
step restock { SELECT seckill_restock(1, 3); }
step sweep { SELECT seckill_sweep(); }
step change_terms { SELECT seckill_alter_sale(2, allocation => 'first_come'); }
step meg_enters { SELECT result FROM seckill_enter(1, 'meg'); }
step erase_bob { SELECT seckill_forget('bob'); }
step commit { COMMIT; }
step look
{
    SELECT left(buyer_id, 9) AS buyer, e.quantity, e.state, o.state AS its_order
    FROM seckill.entries e LEFT JOIN seckill.orders o USING (buyer_id) ORDER BY 1;
}
step leftovers
{
    SELECT (SELECT count(*) FROM seckill.entry_data) + (SELECT count(*) FROM seckill.queue)
           + (SELECT count(*) FROM seckill.place_pages) AS leftovers;
}

session other
step bob_leaves { SELECT seckill_leave(1, 'bob'); }
step bob_wants_two { SELECT result FROM seckill_enter(1, 'bob', quantity => 2); }
step bob_wants_mug { SELECT result FROM seckill_enter(2, 'bob'); }
step forget_bob { SELECT seckill_forget('bob'); }
step walk_in { SELECT result FROM seckill_execute(1, 'script'); }
step bob_enters_anew { SELECT result, place FROM seckill_enter(1, 'bob', quantity => 2); }
step sweep_too { SELECT seckill_sweep(); }
step draw_too { SELECT seckill_draw(1); }
step drop { SELECT seckill_drop_sale(1); }
step forwards { SELECT result FROM seckill_enter_batch(1, ARRAY['cat', 'meg', 'zoe']); }

session third
step backwards { SELECT result FROM seckill_enter_batch(1, ARRAY['zoe', 'meg', 'cat']); }

# The draw has queued what Bob wanted when it read his entry.
permutation begin draw bob_leaves commit restock sweep look
permutation begin draw bob_wants_two commit restock sweep look
permutation begin draw forget_bob commit restock sweep look

# Until the queue is whole, nothing is on open sale.
permutation restock begin draw walk_in commit

# A second draw finds the first one's outcome. A second sweep does not wait for the first.
permutation begin draw draw_too commit
permutation begin draw sweep_too commit
permutation bob_leaves draw restock begin sweep sweep_too commit look

# Bob leaves while his offer is being made, and so gives it up.
permutation draw restock begin sweep bob_leaves commit look

# Bob is erased while he changes his entry, and so enters as a newcomer.
permutation draw begin erase_bob bob_enters_anew commit look

# Dropping a sale leaves nothing of an open entry or an open draw.
permutation draw begin meg_enters drop commit leftovers
permutation begin draw drop commit leftovers

# An entry does not go into a line that is being taken away, nor can a snapshot from before the first
# entry take it away.
permutation begin change_terms bob_wants_mug commit
permutation old_snapshot bob_wants_mug change_terms commit

# Batches with buyers in common do not deadlock, whatever their order.
permutation begin meg_enters forwards backwards(forwards) commit look
