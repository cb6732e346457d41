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

-- A trigger, so that it also meets the rows of an older version's dump. A sale that had ended by the
-- time it was loaded does not finish again.
CREATE OR REPLACE FUNCTION seckill.note_control() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    closed_at CONSTANT timestamptz := least(OLD.ends_at, OLD.group_ends_at);
    closes_at CONSTANT timestamptz := least(NEW.ends_at, NEW.group_ends_at);
    is_new CONSTANT boolean := TG_OP = 'INSERT' AND NEW.created_at >= now();
BEGIN
    IF TG_OP = 'DELETE' THEN
        DELETE FROM seckill.chores WHERE sale_id = OLD.sale_id;
        RETURN NULL;
    END IF;

    IF NOT NEW.is_group AND closes_at IS DISTINCT FROM closed_at
       AND (is_new OR greatest(closed_at, closes_at) > clock_timestamp()) THEN
        PERFORM seckill.add_chore('end', NEW.sale_id, closes_at);
    END IF;

    -- Nobody is in a new line, so a whole catalogue of them keeps no other waiting.
    IF is_new AND NEW.group_id IS NULL THEN
        PERFORM seckill.add_chore('line', NEW.sale_id, NEW.starts_at)
        WHERE NEW.allocation IN ('draw', 'room');
    ELSE
        PERFORM seckill.add_chore('line', g.sale_id) FROM seckill.sale_data g
        WHERE g.sale_id = coalesce(NEW.group_id, NEW.sale_id) AND g.allocation <> 'first_come';
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.note_control IS 'private: adds the chores that a change of a sale calls for';
CREATE OR REPLACE TRIGGER add_chores AFTER INSERT OR UPDATE OR DELETE ON seckill.sale_data
FOR EACH ROW EXECUTE FUNCTION seckill.note_control();

CREATE OR REPLACE FUNCTION seckill.note_moved_draw() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.add_chore('line', NEW.line_id);
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.note_moved_draw IS 'private: adds a chore for a draw whose time is set by hand';
CREATE OR REPLACE TRIGGER add_chores AFTER UPDATE OF due_at ON seckill.draw_data
FOR EACH ROW EXECUTE FUNCTION seckill.note_moved_draw();
