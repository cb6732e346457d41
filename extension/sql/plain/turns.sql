-- Numbering those who join the back of a line, one transaction at a time.
--
-- No row is written again and again: while an old snapshot is open, each call would have to read
-- through all of its versions.

CREATE OR REPLACE FUNCTION seckill.reserve_turns(line_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM seckill.locks l WHERE (l.scope_id, l.key) = (line_id, seckill.lock_key(''))
    FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        PERFORM seckill.lock_buyers(ARRAY[line_id], ARRAY['']);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.reserve_turns IS 'private: keeps others from taking turns until commit';

CREATE OR REPLACE FUNCTION seckill.take_turns(line_id bigint, count int) RETURNS bigint
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    before bigint;
BEGIN
    PERFORM seckill.reserve_turns(line_id);
    SELECT a.last_turn INTO before FROM seckill.arrivals a WHERE a.line_id = line_id
    ORDER BY a.last_turn DESC LIMIT 1;

    -- Either write fails with 40001 if a turn has been taken since this transaction's snapshot.
    IF FOUND THEN
        DELETE FROM seckill.arrivals a WHERE (a.line_id, a.last_turn) = (line_id, before);
    ELSE
        PERFORM seckill.lock_buyers(ARRAY[line_id], ARRAY['']);
        before := 0;
    END IF;
    INSERT INTO seckill.arrivals VALUES (line_id, before + count);
    RETURN before;
END
$$;
COMMENT ON FUNCTION seckill.take_turns
IS 'private: takes the next turns at the back of a line; returns the turn before them';
