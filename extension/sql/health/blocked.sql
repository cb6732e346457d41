-- Finds the open transactions that keep units from buyers.

-- Without the right to see another role's activity, the time comes from plain/numbers.sql's lock.
CREATE OR REPLACE FUNCTION seckill.stock_writers()
RETURNS TABLE (first_xid xid, began_at timestamptz, name text, remedy text)
LANGUAGE sql AS $$
    WITH locks AS MATERIALIZED (SELECT * FROM pg_locks WHERE granted)
    SELECT x.transactionid, coalesce(p.prepared, a.xact_start, mark.began_at),
           CASE WHEN w.pid IS NULL THEN format('prepared transaction %L', p.gid)
                ELSE format('process %s of role %s', w.pid, a.usename) END,
           CASE WHEN w.pid IS NULL THEN format('Run COMMIT PREPARED or ROLLBACK PREPARED %L.', p.gid)
                ELSE format('Have it commit, or end it with pg_terminate_backend(%s).', w.pid) END
    FROM locks w
         CROSS JOIN LATERAL (SELECT transactionid FROM locks
                             WHERE virtualtransaction = w.virtualtransaction AND locktype = 'transactionid'
                               AND mode = 'ExclusiveLock'
                             ORDER BY age(transactionid) DESC LIMIT 1) x
         CROSS JOIN LATERAL (SELECT '2026-01-01Z'::timestamptz + min(objid::bigint) * interval '1 second'
                             FROM locks WHERE virtualtransaction = w.virtualtransaction
                               AND (locktype, classid, objsubid) = ('advisory', 1936024428, 2)) mark (began_at)
         LEFT JOIN pg_stat_activity a ON a.pid = w.pid
         LEFT JOIN pg_prepared_xacts p ON p.transaction = x.transactionid
    WHERE (w.relation, w.mode) = ('seckill.lanes'::regclass, 'RowExclusiveLock')
      AND w.database = (SELECT oid FROM pg_database WHERE datname = current_database())
$$;
COMMENT ON FUNCTION seckill.stock_writers IS 'private: the open transactions that have written stock';

CREATE OR REPLACE FUNCTION seckill.is_open(written_by xid) RETURNS boolean
LANGUAGE sql STABLE AS $$
    SELECT pg_xact_status((known + ((written_by::text::bigint - known) << 32 >> 32))::text::xid8) = 'in progress'
    FROM (SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint) AS snapshot (known)
$$;
COMMENT ON FUNCTION seckill.is_open IS 'private: whether a recent transaction or subtransaction is open';

-- A lane names a subtransaction at best. That belongs to the last writer to begin before it, or else to
-- an earlier one, which is then reported once the later has ended.
CREATE OR REPLACE FUNCTION seckill.blocked_stock() RETURNS SETOF seckill.finding
LANGUAGE sql AS $$
    WITH writers AS MATERIALIZED (
        SELECT *, clock_timestamp() - began_at AS lasted, age(first_xid) FROM seckill.stock_writers()
    ), kept AS (
        SELECT l.sale_id, l.available,
               (SELECT min(w.age) FROM writers w WHERE w.age >= age(l.xmax)) AS age
        FROM seckill.sale_data s JOIN seckill.lanes l USING (sale_id)
        WHERE EXISTS (SELECT FROM writers WHERE lasted >= seckill.patience())
          AND least(s.ends_at, s.group_ends_at) > now() AND l.available > 0
          AND CASE WHEN age(l.xmax) BETWEEN 1 AND (SELECT max(age) FROM writers)
                   THEN seckill.is_open(l.xmax) END
    )
    SELECT 'error', k.sale_id, 'stock_blocked',
           format('The open transaction of %s has kept units from buyers for %s: %s in all.',
                  w.name, seckill.since(w.began_at), sum(k.available)), w.remedy
    FROM kept k JOIN writers w USING (age) WHERE w.lasted >= seckill.patience()
    GROUP BY k.sale_id, w.name, w.began_at, w.remedy
$$;
COMMENT ON FUNCTION seckill.blocked_stock IS 'private: the sales whose units an open transaction has kept';
