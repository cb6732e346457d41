-- Counting each buyer's attempts against max_attempts, where there is no shared memory to count in.

CREATE OR REPLACE FUNCTION seckill.scope_of(sale_id bigint) RETURNS seckill.sale_data
LANGUAGE plpgsql STABLE AS $$
DECLARE
    scope seckill.sale_data;
BEGIN
    SELECT g.* INTO scope
    FROM seckill.sale_data s JOIN seckill.sale_data g ON g.sale_id = coalesce(s.group_id, s.sale_id)
    WHERE s.sale_id = scope_of.sale_id;
    IF NOT FOUND THEN
        PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null');
        RAISE no_data_found USING MESSAGE = format('sale %s does not exist', sale_id),
            SCHEMA = 'seckill', CONSTRAINT = 'no_such_sale';
    END IF;
    RETURN scope;
END
$$;
COMMENT ON FUNCTION seckill.scope_of IS 'private: the row of a sale''s group, or else its own';

CREATE OR REPLACE FUNCTION seckill.exact(span interval) RETURNS interval
LANGUAGE sql IMMUTABLE
RETURN span - date_trunc('day', span)
       + (date_part('year', span) * 360 + date_part('month', span) * 30 + date_part('day', span))
         * interval '24 hours';
COMMENT ON FUNCTION seckill.exact IS 'private: the span with days of 24 hours and months of 30 days';

CREATE OR REPLACE FUNCTION seckill.has_old_snapshot() RETURNS boolean
LANGUAGE sql STABLE
RETURN current_setting('transaction_isolation') IN ('repeatable read', 'serializable');
COMMENT ON FUNCTION seckill.has_old_snapshot IS 'private: whether others'' commits may be hidden';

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
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
DECLARE
    scope CONSTANT seckill.sale_data := seckill.scope_of(sale_id);
    tried_at CONSTANT timestamptz := clock_timestamp();
    ends_by CONSTANT timestamptz := tried_at + seckill.exact(scope.attempt_window);
    owner CONSTANT bigint := hashtextextended(
        concat_ws(' ', activity, scope.sale_id, extract(epoch FROM scope.created_at), buyer_id)
            COLLATE "C", 0);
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
