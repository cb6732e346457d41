-- Chores tell the sweep where to look, so that it costs what is due and not what exists.
--
-- Whoever may have given the sweep work adds one in the same transaction: a control, an entrant, or
-- the engine when it moves units. The sweep deletes a sale's chores before it looks at the sale, so a
-- change is either seen, or has left a chore that is still there.

CREATE OR REPLACE FUNCTION seckill.add_chore(kind text, sale_id bigint,
    due_at timestamptz DEFAULT clock_timestamp(), stuck_since timestamptz DEFAULT NULL,
    error text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF due_at < 'infinity' THEN
        INSERT INTO seckill.chores (kind, sale_id, due_at, stuck_since, error)
        VALUES (kind, sale_id, due_at, stuck_since, error);
        PERFORM seckill.wake_worker();
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.add_chore IS 'private: asks the sweep to look at a line or a sale';

CREATE OR REPLACE FUNCTION seckill.take_chores(kind text, sale_id bigint, OUT due_at timestamptz,
                                               OUT stuck_since timestamptz)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    WITH taken AS (
        DELETE FROM seckill.chores
        WHERE ctid = ANY (ARRAY(SELECT c.ctid FROM seckill.chores c
                                WHERE c.sale_id = sale_id AND c.kind = kind FOR UPDATE SKIP LOCKED))
        RETURNING *)
    SELECT min(t.due_at), min(t.stuck_since) INTO due_at, stuck_since FROM taken t;
END
$$;
COMMENT ON FUNCTION seckill.take_chores
IS 'private: deletes the chores of a line or a sale, and tells their earliest times';
