-- Numbers from sequences, without disturbing the session's lastval(): nextval() would, and setval()
-- does not. copies/lives.sql says why the numbers leap after a restart or a restore.

-- The first half of the key of each of our advisory locks that has two.
CREATE OR REPLACE FUNCTION seckill.lock_class() RETURNS int LANGUAGE sql IMMUTABLE RETURN 1936024427;
COMMENT ON FUNCTION seckill.lock_class IS 'private: "seck" as a number';

CREATE OR REPLACE FUNCTION seckill.draw_numbers(sequence regclass, count int, block int DEFAULT 1)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    last bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(seckill.lock_class(), 0);
    last := pg_sequence_last_value(sequence);
    IF last IS NULL THEN
        EXECUTE format('SELECT last_value - 1 FROM %s', sequence) INTO last;
    END IF;
    last := greatest(last, last - last % 1000000000000000 + seckill.id_floor());
    PERFORM setval(sequence, (last + count + block - 1) / block * block);
    RAISE SQLSTATE 'SK000';
EXCEPTION WHEN SQLSTATE 'SK000' THEN
    RETURN last + 1;
END
$$;
COMMENT ON FUNCTION seckill.draw_numbers
IS 'private: the first of so many consecutive numbers; the rest of the last one''s block is drawn too';

CREATE OR REPLACE FUNCTION seckill.next_id(sequence regclass) RETURNS bigint
LANGUAGE sql RETURN seckill.draw_numbers(sequence, 1);
COMMENT ON FUNCTION seckill.next_id IS 'private: nextval() that leaves lastval() alone';

-- Only its currval() matters: a variable of the session that no rollback undoes and no caller can set.
CREATE UNLOGGED SEQUENCE IF NOT EXISTS seckill.last_order_id;
COMMENT ON SEQUENCE seckill.last_order_id IS 'private: how far each session has used its block of ids';

CREATE OR REPLACE FUNCTION seckill.draw_order_ids(count int) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    last bigint;
BEGIN
    -- Tells seckill_health() when this purchase began, which another role's activity does not show.
    PERFORM pg_advisory_xact_lock_shared(seckill.lock_class() + 1,
                                         extract(epoch FROM now() - '2026-01-01Z')::int);
    BEGIN
        last := currval('seckill.last_order_id');
    EXCEPTION WHEN object_not_in_prerequisite_state THEN
    END;
    IF last IS NULL OR (last - 1) / 256 <> (last + count - 1) / 256 THEN
        last := seckill.draw_numbers('seckill.order_ids', count, 256) - 1;
    END IF;
    RETURN setval('seckill.last_order_id', last + count) - count + 1;
END
$$;
COMMENT ON FUNCTION seckill.draw_order_ids IS 'private: the first of so many consecutive order ids';

CREATE SEQUENCE IF NOT EXISTS seckill.pulse;
COMMENT ON SEQUENCE seckill.pulse IS 'private: something to write that nobody waits for';

-- A commit waits if its transaction has written WAL. extension/server/standby.c says why it should.
CREATE OR REPLACE FUNCTION seckill_await_standby() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT pg_is_in_recovery() THEN
        PERFORM seckill.require_writable('seckill_await_standby()');
        PERFORM pg_current_xact_id(), setval('seckill.pulse', 1)
        WHERE current_setting('synchronous_standby_names') <> '';
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_await_standby
IS 'make this transaction wait at commit for the synchronous standby, if there is one';

