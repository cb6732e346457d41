-- The sweep: what the clock makes due, in steps of bounded size that take the sales in turn.

-- A subscriber hears of expiry, draws and offers from its publisher. Its own would stop replication.
CREATE OR REPLACE FUNCTION seckill.may_sweep() RETURNS boolean
LANGUAGE plpgsql STABLE SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN NOT EXISTS (SELECT FROM pg_subscription_rel
                       WHERE srrelid IN ('seckill.order_data'::regclass, 'seckill.lines'::regclass))
       AND seckill.is_whole();
END
$$;
COMMENT ON FUNCTION seckill.may_sweep
IS 'private: whether the tables are complete and ours to change; all expiry, serving and drawing asks';

-- Setting an unlogged sequence takes no lock, no transaction id and no WAL.
CREATE UNLOGGED SEQUENCE IF NOT EXISTS seckill.sweep_clock;
COMMENT ON SEQUENCE seckill.sweep_clock IS 'private: when the last sweep began, in milliseconds';

CREATE OR REPLACE FUNCTION seckill.swept_at() RETURNS timestamptz
LANGUAGE sql
RETURN CASE WHEN NOT pg_is_in_recovery()
            THEN to_timestamp(pg_sequence_last_value('seckill.sweep_clock') / 1000.0::float8) END;
COMMENT ON FUNCTION seckill.swept_at IS 'private: when anything last swept, or NULL if that is not known';

CREATE OR REPLACE FUNCTION seckill.is_near_timeout() RETURNS boolean
LANGUAGE sql
RETURN coalesce((SELECT clock_timestamp() > statement_timestamp() + allowed - least(allowed / 2, '2 seconds')
                 FROM nullif(current_setting('statement_timeout')::interval, '0') AS allowed), false);
COMMENT ON FUNCTION seckill.is_near_timeout IS 'private: whether another step could meet statement_timeout';

CREATE OR REPLACE FUNCTION seckill.warn_of_failure(id bigint, code text, reason text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE WARNING USING ERRCODE = code, MESSAGE = format('the sweep of sale %s failed: %s', id, reason);
END
$$;
COMMENT ON FUNCTION seckill.warn_of_failure IS 'private: logs an error that stopped the sweep of one sale';

-- A shop's constraint may refuse an expiry in one sale. Baskets go apart, since they reach into others.
CREATE OR REPLACE FUNCTION seckill.expire_by_sale(sale_ids bigint[], max_orders int, OUT done bigint,
                                                  OUT has_more boolean)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    per_sale CONSTANT int := 500;
    due record;
    expired bigint;
BEGIN
    SELECT 0, false INTO done, has_more;
    FOR due IN
        SELECT h.sale_id, (array_agg(h.sale_id))[:per_sale] AS ids, (array_agg(h.order_id))[:per_sale] AS numbers,
               (array_agg(h.is_in_basket))[:per_sale] AS are_in_baskets
        FROM (SELECT o.sale_id, o.order_id, o.basket_id IS NOT NULL AS is_in_basket FROM seckill.order_data o
              WHERE o.state = 'held' AND o.expires_at <= seckill.clock() OFFSET 0) h
        WHERE sale_ids IS NULL OR h.sale_id = ANY (sale_ids)
        GROUP BY h.sale_id, h.is_in_basket ORDER BY count(*), h.sale_id
    LOOP
        IF done >= max_orders OR done > 0 AND seckill.is_near_timeout() THEN
            has_more := true;
            RETURN;
        END IF;
        BEGIN
            expired := seckill.expire_holds(due.ids, due.numbers, due.are_in_baskets);
            done := done + expired;
            has_more := has_more OR expired >= per_sale;
        EXCEPTION
            WHEN transaction_rollback THEN
                RAISE;
            WHEN OTHERS THEN
                PERFORM seckill.warn_of_failure(due.sale_id, SQLSTATE, SQLERRM);
        END;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.expire_by_sale
IS 'private: expires some holds of each of these sales or (NULL) of all, and passes over one that fails';

-- The oldest go first. But behind a backlog, those that have lapsed since the last sweep are also taken
-- one from each sale in turn. So no sale waits for another's crowd, which is read once.
CREATE OR REPLACE FUNCTION seckill.sweep_holds(OUT done bigint, OUT has_more boolean)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    per_step CONSTANT int := 500;
    max_steps CONSTANT int := 4;
    since CONSTANT timestamptz := coalesce(seckill.swept_at() - interval '1 second', '-infinity');
    began_at CONSTANT timestamptz := clock_timestamp();
    expired bigint;
BEGIN
    PERFORM setval('seckill.sweep_clock', (extract(epoch FROM began_at) * 1000)::bigint);
    done := 0;
    FOR step IN 1 .. max_steps LOOP
        expired := @extschema@.seckill_expire(NULL::bigint, per_step);
        done := done + expired;
        has_more := expired >= per_step;
        EXIT WHEN NOT has_more OR seckill.is_near_timeout();
    END LOOP;

    IF has_more THEN
        SELECT seckill.expire_holds(array_agg(h.sale_id), array_agg(h.order_id),
                                    array_agg(h.basket_id IS NOT NULL))
        INTO expired
        FROM (SELECT o.sale_id, o.order_id, o.basket_id FROM seckill.order_data o
              WHERE o.state = 'held' AND o.expires_at BETWEEN since AND began_at
              ORDER BY row_number() OVER (PARTITION BY o.sale_id) LIMIT per_step) h
        HAVING count(*) > 0;
        done := done + coalesce(expired, 0);
    END IF;
EXCEPTION
    WHEN transaction_rollback THEN
        RAISE;
    WHEN OTHERS THEN
        SELECT * INTO done, has_more FROM seckill.expire_by_sale(NULL, per_step * max_steps);
END
$$;
COMMENT ON FUNCTION seckill.sweep_holds IS 'private: expires a bounded number of lapsed holds';

-- A shop's constraint may refuse every offer of one sale, and must not stop the others.
CREATE OR REPLACE FUNCTION seckill.do_chore(kind text, id bigint, OUT done int, OUT effort int,
                                            OUT has_more boolean)
LANGUAGE plpgsql AS $$
DECLARE
    taken record;
BEGIN
    SELECT 0, 0, false INTO done, effort, has_more;
    IF kind = 'end' THEN
        done := seckill.tend_end(id);
    ELSE
        SELECT * INTO done, effort, has_more FROM seckill.tend_line(id);
    END IF;
EXCEPTION
    WHEN transaction_rollback THEN
        RAISE;
    WHEN OTHERS THEN
        PERFORM seckill.warn_of_failure(id, SQLSTATE, SQLERRM);
        taken := seckill.take_chores(kind, id);
        PERFORM seckill.add_chore(kind, id, clock_timestamp() + '1 second',
                                  coalesce(taken.stuck_since, taken.due_at), SQLERRM);
END
$$;
COMMENT ON FUNCTION seckill.do_chore IS 'private: one step of a chore, which is put off if it fails';

-- A chore that is left unfinished comes back behind the others. One that an open transaction has, or
-- whose sale it has, stays in front, and so must cost no effort.
CREATE OR REPLACE FUNCTION seckill.do_chores(sale_ids bigint[], OUT done bigint, OUT has_more boolean)
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
SET plan_cache_mode = force_generic_plan AS $$
DECLARE
    max_effort CONSTANT int := 1500;
    effort_to_look CONSTANT int := 10;
    effort int := 0;
    finished text[] := '{}';
    seen text[];
    chore record;
    step record;
BEGIN
    done := 0;
    LOOP
        has_more := false;
        seen := finished;
        FOR chore IN
            SELECT c.ctid, c.kind, c.sale_id, c.kind || c.sale_id AS name FROM seckill.chores c
            WHERE c.due_at <= seckill.clock() AND (sale_ids IS NULL OR c.sale_id = ANY (sale_ids))
            ORDER BY c.due_at
        LOOP
            CONTINUE WHEN chore.name = ANY (seen);
            IF effort >= max_effort OR effort > 0 AND seckill.is_near_timeout() THEN
                has_more := true;
                RETURN;
            END IF;

            PERFORM FROM seckill.chores c WHERE c.ctid = chore.ctid FOR UPDATE SKIP LOCKED;
            CONTINUE WHEN NOT FOUND;
            step := seckill.do_chore(chore.kind, chore.sale_id);
            CONTINUE WHEN step.done IS NULL;
            done := done + step.done;
            effort := effort + effort_to_look + step.effort;
            has_more := has_more OR step.has_more;
            seen := seen || chore.name;
            IF NOT step.has_more THEN
                finished := finished || chore.name;
            END IF;
        END LOOP;
        EXIT WHEN NOT has_more;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.do_chores
IS 'private: a bounded amount of the chores that are due, for these sales and lines or (NULL) for all';

CREATE OR REPLACE FUNCTION seckill.sweep_chores(OUT done bigint, OUT has_more boolean)
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp RETURN seckill.do_chores(NULL);
COMMENT ON FUNCTION seckill.sweep_chores IS 'private: a bounded amount of all chores that are due';

CREATE OR REPLACE FUNCTION seckill_sweep() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    holds record;
    chores record;
BEGIN
    IF current_setting('transaction_read_only')::boolean THEN
        RAISE read_only_sql_transaction USING
            MESSAGE = 'cannot execute seckill_sweep() in a read-only transaction';
    ELSIF NOT seckill.may_sweep() THEN
        RETURN 0;
    END IF;
    holds := seckill.sweep_holds();
    chores := seckill.sweep_chores();
    RETURN greatest(holds.done + chores.done, chores.has_more::int);
END
$$;
COMMENT ON FUNCTION seckill_sweep
IS 'do one step of what is due: expiry, draws, offers and admissions; returns 0 if that was nothing';

-- It runs with the caller's rights, since no other kind of procedure may commit.
CREATE OR REPLACE PROCEDURE seckill_keep_sweeping(duration interval DEFAULT '0')
LANGUAGE plpgsql AS $$
DECLARE
    allowed CONSTANT interval := nullif(current_setting('statement_timeout')::interval, '0');
    leave_by CONSTANT timestamptz := statement_timestamp() + allowed - least(allowed / 2, '2 seconds');
    rest_from CONSTANT timestamptz := least(clock_timestamp() + coalesce(duration, '0'), leave_by);
    is_idle boolean;
BEGIN
    LOOP
        is_idle := @extschema@.seckill_sweep() = 0;
        COMMIT;
        IF is_idle THEN
            PERFORM pg_sleep_until(least(clock_timestamp() + '0.5 seconds', rest_from));
        END IF;
        EXIT WHEN clock_timestamp() >= CASE WHEN is_idle THEN rest_from ELSE leave_by END;
    END LOOP;
END
$$;
COMMENT ON PROCEDURE seckill_keep_sweeping
IS 'sweep and commit until nothing is due and that long has passed, or statement_timeout is near';

CREATE OR REPLACE FUNCTION seckill.buyers_may_sweep() RETURNS boolean
LANGUAGE sql
RETURN (seckill.swept_at() > clock_timestamp() - interval '10 seconds'
        OR NOT nullif(current_setting('seckill.expiry_worker', true), '')::boolean) IS NOT TRUE;
COMMENT ON FUNCTION seckill.buyers_may_sweep IS 'private: whether nothing else sweeps, and sweeping is not off';

-- One buyer at a time sweeps. The caller keeps the rows that this changes, so it must not go on to wait.
CREATE OR REPLACE FUNCTION seckill.sweep_for_buyer(sale_ids bigint[]) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    max_orders CONSTANT int := 500;
    scope record;
    done bigint := 0;
BEGIN
    IF NOT seckill.buyers_may_sweep() THEN
        RETURN false;
    END IF;

    FOR scope IN
        SELECT m.line_id, array_agg(m.sale_id) AS ids FROM seckill.line_sales m
        WHERE m.line_id = ANY (ARRAY(SELECT coalesce(s.group_id, s.sale_id) FROM seckill.sale_data s
                                     WHERE s.sale_id = ANY (sale_ids)))
        GROUP BY m.line_id
    LOOP
        CONTINUE WHEN NOT seckill.is_due(scope.ids);
        EXIT WHEN NOT (pg_try_advisory_xact_lock(x'736b7377'::int, 0) AND seckill.may_sweep());
        done := done + (seckill.expire_by_sale(scope.ids, max_orders)).done;
        done := done + (seckill.do_chores(scope.ids)).done;
    END LOOP;
    RETURN done > 0;
END
$$;
COMMENT ON FUNCTION seckill.sweep_for_buyer
IS 'private: sweeps the sales that are refusing a buyer, if nothing else sweeps; true if that did anything';

CREATE OR REPLACE FUNCTION seckill.is_due(sale_ids bigint[]) RETURNS boolean
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    -- The OFFSET keeps the planner from reading all orders of these sales.
    RETURN EXISTS (SELECT FROM seckill.chores c
                   WHERE c.sale_id = ANY (sale_ids) AND c.due_at <= seckill.clock())
        OR EXISTS (SELECT FROM (SELECT o.sale_id FROM seckill.order_data o
                                WHERE o.state = 'held' AND o.expires_at <= seckill.clock() OFFSET 0) o
                   WHERE o.sale_id = ANY (sale_ids));
END
$$;
COMMENT ON FUNCTION seckill.is_due IS 'private: whether these sales have a lapsed hold or a chore';

-- Each part reads the head of an index. A stuck chore is never more than a second ahead.
CREATE OR REPLACE VIEW seckill.overdue (work, sale_id, since, error) AS
SELECT CASE WHEN d.entries IS NOT NULL AND d.stage IS NULL THEN 'beacon' ELSE 'draw' END, d.line_id,
       d.due_at, NULL
FROM seckill.draw_data d
WHERE d.seed IS NULL AND d.due_at <= seckill.clock()
  AND (SELECT s.ends_at FROM seckill.sale_data s WHERE s.sale_id = d.line_id) > seckill.clock()
UNION ALL
SELECT 'expiry', o.sale_id, min(o.expires_at), NULL
FROM (SELECT sale_id, expires_at FROM seckill.order_data
      WHERE state = 'held' AND expires_at <= seckill.clock() ORDER BY expires_at LIMIT 1000) o
GROUP BY o.sale_id
UNION ALL
SELECT c.kind, c.sale_id, min(least(c.due_at, c.stuck_since)), max(c.error)
FROM (SELECT * FROM seckill.chores WHERE due_at <= seckill.clock() + interval '1 second'
      ORDER BY due_at LIMIT 1000) c
WHERE least(c.due_at, c.stuck_since) <= seckill.clock()
GROUP BY c.kind, c.sale_id;
COMMENT ON VIEW seckill.overdue
IS 'private: the oldest work that waits, and since when: draw, beacon, expiry, line or end';
