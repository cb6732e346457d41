-- What is wrong now, or will be. The dashboard, the metrics and the alerts show these rows.

CREATE OR REPLACE FUNCTION seckill_health()
RETURNS TABLE (severity text, sale_id bigint, problem text, detail text, remedy text)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
BEGIN
    IF pg_is_in_recovery() THEN
        RETURN QUERY SELECT 'error', NULL::bigint, 'read_only', 'This server is a standby, and sells nothing.',
                            'Connect to the primary, or promote this server.';
    ELSIF NOT seckill.is_whole() THEN
        RETURN QUERY SELECT 'error', NULL::bigint, 'restore_unfinished',
                            'A restore is still loading the tables, so nothing is sold or swept.',
                            'Let it finish, or end its session.';
    ELSE
        RETURN QUERY
        SELECT * FROM (SELECT * FROM seckill.blocked_stock()
                       UNION ALL SELECT * FROM seckill.overdue_sweeping()
                       UNION ALL SELECT * FROM seckill.overdue_events()
                       UNION ALL SELECT * FROM seckill.overdue_refunds()
                       UNION ALL SELECT * FROM seckill.durability_findings()
                       UNION ALL SELECT * FROM seckill.capacity_findings()
                       UNION ALL SELECT * FROM seckill.schedule_findings()) AS findings
        ORDER BY 1, 3, 2, 4;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_health IS 'what is overdue or badly set up, and what to do; no rows means all is well';
