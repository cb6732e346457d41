-- What 0.1.0's tables lack. The parts that follow add whole tables and indexes.

-- Its parsed body has the table's row type, which would keep a column with a default from being added.
DROP FUNCTION seckill_update.settings_of;

ALTER TABLE seckill.sale_data
    ALTER supplied DROP NOT NULL,
    ADD is_group boolean NOT NULL DEFAULT false,
    ADD group_id bigint,
    ADD group_ends_at timestamptz,
    ADD allocation text NOT NULL DEFAULT 'first_come',
    ADD offer_hold interval,
    ADD pace int,
    ADD beacon text,
    ADD invite_only boolean NOT NULL DEFAULT false;

ALTER TABLE seckill.order_data
    ADD returned int NOT NULL DEFAULT 0,
    ADD basket_id bigint,
    ADD cancelled_at timestamptz;

-- Its columns come in another order now.
DROP INDEX seckill.order_data_by_buyer;

