-- Counting each buyer's attempts against max_attempts.

-- A row for each attempt that was allowed, and no counter to lock, so that nobody waits here.
CREATE UNLOGGED TABLE IF NOT EXISTS seckill.attempts (
    key        bigint NOT NULL,
    expires_at timestamptz NOT NULL
) USING heap;
CREATE INDEX IF NOT EXISTS attempts_by_key ON seckill.attempts (key, expires_at);
CREATE INDEX IF NOT EXISTS attempts_by_expiry ON seckill.attempts (expires_at);
COMMENT ON TABLE seckill.attempts IS 'private: attempts that still count';

-- A buyer's window opens at their first attempt, and starts again if attempt_window is cut below it.
CREATE OR REPLACE FUNCTION seckill.allows_attempt(sale_id bigint, buyer_id text, activity text)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    scope CONSTANT seckill.sale_data := seckill.scope_of(sale_id);
    tried_at CONSTANT timestamptz := clock_timestamp();
    ends_by CONSTANT timestamptz := tried_at + seckill.exact(scope.attempt_window);
    owner CONSTANT bigint := seckill.lock_key(
        concat_ws(' ', activity, scope.sale_id, extract(epoch FROM scope.created_at), buyer_id));
BEGIN
    IF scope.max_attempts IS NULL THEN
        RETURN true;
    END IF;

    -- Each attempt clears away more lapsed ones than it adds. An old snapshot could fail on them.
    DELETE FROM seckill.attempts
    WHERE NOT seckill.has_old_snapshot()
      AND ctid = ANY (ARRAY(SELECT a.ctid FROM seckill.attempts a WHERE a.expires_at <= tried_at
                            ORDER BY a.expires_at LIMIT 4 FOR UPDATE SKIP LOCKED));
    INSERT INTO seckill.attempts
    SELECT owner, coalesce(min(a.expires_at), ends_by) FROM seckill.attempts a
    WHERE a.key = owner AND a.expires_at > tried_at AND a.expires_at <= ends_by + '1 second'
    HAVING count(*) < scope.max_attempts;
    RETURN FOUND;
END
$$;
COMMENT ON FUNCTION seckill.allows_attempt IS 'private: counts an attempt; false past max_attempts';

CREATE OR REPLACE FUNCTION seckill.count_attempt(sale_id bigint, buyer_id text) RETURNS boolean
LANGUAGE sql RETURN seckill.allows_attempt(sale_id, buyer_id, 'gate');
COMMENT ON FUNCTION seckill.count_attempt
IS 'private: counts a visit to the gate; false past max_attempts';

