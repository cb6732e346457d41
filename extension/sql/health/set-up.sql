-- Set-up that will hurt on the day: the server's, and that of the sales which are still to come.

CREATE OR REPLACE FUNCTION seckill.durability_findings() RETURNS SETOF seckill.finding
LANGUAGE sql STABLE AS $$
    WITH commits (value, whose) AS (
        SELECT reset_val, 'the server' FROM pg_settings
        WHERE name = 'synchronous_commit' AND source IN ('configuration file', 'command line')
        UNION ALL
        SELECT lower(split_part(setting, '=', 2)),
               CASE WHEN setrole <> 0 THEN 'role ' || setrole::regrole ELSE 'this database' END
        FROM pg_db_role_setting, unnest(setconfig) AS setting
        WHERE setting LIKE 'synchronous\_commit=%'
          AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          AND CASE WHEN setrole = 0 THEN true
                   ELSE EXISTS (SELECT FROM unnest('{sell,settle,manage}'::text[]) AS access
                                WHERE has_column_privilege(setrole, 'seckill.accesses', access, 'SELECT')) END
    ), standby (is_wanted) AS (
        SELECT current_setting('synchronous_standby_names') <> ''
    )
    SELECT 'error', NULL::bigint, 'not_durable',
           'fsync is off, so a loss of power can lose or damage orders.', 'Turn fsync on.'
    WHERE NOT current_setting('fsync')::boolean
    UNION ALL
    SELECT 'error', NULL, 'not_durable',
           format('synchronous_commit is %s for %s, so an order that was acknowledged can be lost.', value, whose),
           format('Set it to on for %s.', whose)
    FROM commits, standby WHERE value IN ('off', 'false', 'no', '0') OR value = 'local' AND is_wanted
    UNION ALL
    SELECT 'warning', NULL, 'no_standby',
           'No standby is synchronous, so losing this server can lose the last orders.',
           'Name one in synchronous_standby_names, unless your storage is replicated.'
    FROM standby WHERE NOT is_wanted
    UNION ALL
    SELECT 'error', NULL, 'standby_missing',
           'No standby is connected, and every order waits for one.',
           'Start the standby, or empty synchronous_standby_names.'
    FROM standby WHERE is_wanted AND NOT EXISTS (SELECT FROM pg_stat_get_wal_senders())
$$;
COMMENT ON FUNCTION seckill.durability_findings IS 'private: settings under which orders can be lost';

-- Sizes are for the sales that open in the same hour, with one order for each unit.
CREATE OR REPLACE FUNCTION seckill.capacity_findings() RETURNS SETOF seckill.finding
LANGUAGE sql STABLE AS $$
    WITH coming AS (
        SELECT sale_id, starts_at, group_id, is_group, supplied FROM seckill.sale_data
        WHERE starts_at > seckill.clock() AND ends_at > starts_at
    ), scopes AS (
        SELECT c.sale_id, c.starts_at, 1 + m.count AS slots,
               CASE WHEN c.is_group THEN least(c.supplied, m.units) ELSE c.supplied END AS units
        FROM coming c, LATERAL (SELECT count(*), sum(supplied) AS units FROM seckill.sale_data
                                WHERE c.is_group AND group_id = c.sale_id) m
        WHERE c.group_id IS NULL
    ), rushes AS (
        SELECT (array_agg(sale_id ORDER BY units DESC NULLS LAST))[1] AS biggest, sum(slots) AS slots,
               sum(units) AS units
        FROM scopes GROUP BY date_trunc('hour', starts_at)
    )
    SELECT 'warning', biggest, problem,
           format('The sales that open with this one need a %s of about %s, and it is %s.',
                  name, needed, current_setting(name)),
           format('Raise %s, so that %s.', name, purpose)
    FROM rushes,
         LATERAL (VALUES
             ('shared_memory_small', 'seckill.max_sales', slots, slots::text, 'refusals come from memory'),
             ('shared_memory_small', 'seckill.buyer_filter_size', units * 2, pg_size_pretty(units * 2),
              'refusals come from memory'),
             ('wal_small', 'max_wal_size', units * 1000, pg_size_pretty(units * 1000),
              'no checkpoint starts in the rush')
         ) AS needs (problem, name, amount, needed, purpose)
    WHERE amount > pg_size_bytes(current_setting(name, true))
    UNION ALL
    SELECT 'warning', NULL, 'not_preloaded',
           'seckill is not preloaded, so refusals are slower and no worker sweeps.',
           'Add seckill to shared_preload_libraries, and restart the server.'
    FROM pg_extension
    WHERE extname = 'seckill' AND NOT EXISTS (SELECT FROM pg_settings WHERE name = 'seckill.max_sales')
$$;
COMMENT ON FUNCTION seckill.capacity_findings IS 'private: what is too small for the sales that are scheduled';

CREATE OR REPLACE FUNCTION seckill.schedule_findings() RETURNS SETOF seckill.finding
LANGUAGE sql STABLE AS $$
    WITH members AS (
        SELECT m.sale_id, g.sale_id AS group_id, 'ends before its group %s opens' AS fault
        FROM seckill.sale_data g JOIN seckill.sale_data m ON m.group_id = g.sale_id
        WHERE g.starts_at > seckill.clock() AND g.ends_at > g.starts_at AND m.ends_at <= g.starts_at
        UNION ALL
        SELECT sale_id, group_id, 'opens after its group %s has ended' FROM seckill.sale_data
        WHERE starts_at > seckill.clock() AND starts_at >= group_ends_at AND group_ends_at > seckill.clock()
    )
    SELECT 'warning', sale_id, 'window_conflict',
           format('This member ' || fault || ', so it will never be on sale.', group_id),
           'Change its times or the group''s with seckill_alter_sale().'
    FROM members m
    WHERE (SELECT action FROM seckill.change_data c WHERE c.sale_id = m.sale_id
           ORDER BY change_id DESC LIMIT 1) IS DISTINCT FROM 'close'
    UNION ALL
    SELECT 'warning', sale_id, 'offers_outlast_sale',
           format('An offer lasts %s, which is past the end of the sale, so one that lapses goes to nobody.',
                  coalesce(offer_hold, hold)),
           'Give the sale a later ends_at, or a shorter offer_hold.'
    FROM seckill.sale_data
    WHERE least(ends_at, group_ends_at) > seckill.clock() AND least(ends_at, group_ends_at) < 'infinity'
      AND allocation IN ('waitlist', 'draw') AND starts_at + coalesce(offer_hold, hold) >= ends_at
    UNION ALL
    SELECT 'warning', d.line_id, 'winners_untold',
           'No consumer reads the event "created", so nobody will tell the winners of their offers.',
           'Give the gateway a --webhook-url, or call seckill_subscribe(), before the draw.'
    FROM seckill.draw_data d JOIN seckill.sale_data s ON s.sale_id = d.line_id
    WHERE d.seed IS NULL AND s.ends_at > seckill.clock() AND s.allocation = 'draw'
      AND NOT EXISTS (SELECT FROM seckill.consumer_data WHERE 'created' = ANY (coalesce(kinds, seckill.order_kinds())))
$$;
COMMENT ON FUNCTION seckill.schedule_findings IS 'private: sales whose settings will not do what was meant';
