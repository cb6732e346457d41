# The shop has made payment_ref unique, so a payment changes a key, and must wait for a parcel's
# foreign key. It must not do so under its locks, where every batch of the sale would queue behind it.

setup
{
    CREATE UNIQUE INDEX one_order_a_payment ON seckill.order_data (payment_ref);
    CREATE TABLE parcels (sale_id bigint, order_id bigint,
                          FOREIGN KEY (sale_id, order_id) REFERENCES seckill.order_data);
    DO $$ BEGIN
        PERFORM seckill_create_sale(1, 'Kettle', 1000, hold => '1 hour');
        PERFORM seckill_execute(1, 'ann');
    END $$;
}
teardown
{
    DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM seckill_check()); END $$;
    DROP TABLE parcels;
    DROP EXTENSION seckill;
    CREATE EXTENSION seckill;
}

session warehouse
setup { BEGIN; }
step pack { INSERT INTO parcels SELECT sale_id, order_id FROM seckill.orders; }
step commit { COMMIT; }

session webhook
step pay { SELECT seckill_confirm(1, order_id, 'card') FROM seckill_result(1, 'ann'); }

session gateway
step crowd { SELECT result FROM seckill_execute_batch(1, ARRAY['bob', 'cat']); }

permutation pack pay crowd commit
