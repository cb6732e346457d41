-- The operator's changes to the lanes of a sale or a cap.
--
-- Withdrawing and removing keep the lanes that they have while they wait for more, or they would
-- never finish in a rush. Their callers have locked the scope's row, so there is one at a time.

CREATE OR REPLACE FUNCTION seckill.supply(move seckill.move, lanes int) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    called_at CONSTANT timestamptz := clock_timestamp();
    tries int := 0;
BEGIN
    LOOP
        BEGIN
            PERFORM seckill.move_units('supply', ARRAY[move], lanes);
            RETURN;
        EXCEPTION WHEN SQLSTATE 'SK001' THEN
            tries := tries + 1;
            PERFORM seckill.wait_for(SQLERRM, called_at, tries);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.supply IS 'private: makes a move in one sale or cap, as soon as it can';

CREATE OR REPLACE FUNCTION seckill.withdraw(id bigint, units bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    missing bigint := units;
    left_over bigint;
    chosen record;
BEGIN
    WHILE missing > 0 LOOP
        SELECT * INTO left_over FROM seckill.units_up_to(id, missing);
        IF left_over < missing THEN
            RAISE invalid_parameter_value USING
                MESSAGE = format('cannot withdraw %s units from sale %s', units, id),
                DETAIL = format('Only %s are available.', units - missing + left_over),
                SCHEMA = 'seckill', CONSTRAINT = 'not_enough_stock', COLUMN = 'delta';
        END IF;

        SELECT lane, least(available, missing) AS share INTO chosen FROM seckill.lanes
        WHERE sale_id = id AND available > 0
        ORDER BY available DESC LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED;
        IF FOUND THEN
            UPDATE seckill.lanes SET available = available - chosen.share, stock = stock - chosen.share
            WHERE (sale_id, lane) = (id, chosen.lane);
            PERFORM seckill.require_written('lanes', FOUND);
            missing := missing - chosen.share;
        ELSE
            PERFORM FROM seckill.lanes WHERE sale_id = id AND available > 0
            ORDER BY age(xmax) LIMIT 1 FOR NO KEY UPDATE;
        END IF;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.withdraw IS 'private: takes available units out of the stock';

CREATE OR REPLACE FUNCTION seckill.change_stock(sale_id bigint, delta bigint, lanes int) RETURNS bigint
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
BEGIN
    IF delta > 0 THEN
        PERFORM seckill.supply((sale_id, delta, 0, 0)::seckill.move, lanes);
    ELSE
        PERFORM seckill.withdraw(sale_id, -delta);
    END IF;
    RETURN (SELECT units FROM seckill.units_up_to(sale_id, NULL));
END
$$;
COMMENT ON FUNCTION seckill.change_stock
IS 'private: adds units over about that many lanes, or takes them out';

CREATE OR REPLACE FUNCTION seckill.write_off_sold(sale_id bigint, units bigint) RETURNS void
LANGUAGE sql SET enable_seqscan = off SET jit = off
RETURN seckill.supply((sale_id, 0, 0, -units)::seckill.move, NULL);
COMMENT ON FUNCTION seckill.write_off_sold IS 'private: takes sold units out of the stock';

CREATE OR REPLACE FUNCTION seckill.remove_lanes(sale_id bigint, OUT held bigint, OUT sold bigint)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM seckill.lanes l WHERE l.sale_id = remove_lanes.sale_id FOR UPDATE SKIP LOCKED;
    WITH removed AS (DELETE FROM seckill.lanes l WHERE l.sale_id = remove_lanes.sale_id
                     RETURNING l.held, l.sold)
    SELECT coalesce(sum(r.held), 0), coalesce(sum(r.sold), 0) INTO held, sold FROM removed r;
END
$$;
COMMENT ON FUNCTION seckill.remove_lanes IS 'private: deletes the lanes, and tells what they had';

