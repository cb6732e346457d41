-- Writing events, and telling how far they can be read.
--
-- Transactions commit in another order than the one in which they numbered their events, and SQL
-- cannot see an open one's rows. But it can see its advisory locks, in pg_locks:
--
--     (lock_class, 1)    shared by all who change orders, and taken whole by a new consumer
--     (lock_class, 2)    shared by all who have begun to draw event numbers
--     event_mark + n     shared by the transaction whose first event is n

CREATE OR REPLACE FUNCTION seckill.event_mark() RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN x'7360000000000000'::bigint;
COMMENT ON FUNCTION seckill.event_mark IS 'private: a prefix above the 52 bits of an event id';

-- The lock is refused while a new consumer has it or waits for it, so nobody waits here.
CREATE OR REPLACE FUNCTION seckill.has_consumers() RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock_shared(seckill.lock_class(), 1) THEN
        RETURN true;
    END IF;
    PERFORM FROM seckill.consumer_data LIMIT 1;
    IF FOUND OR NOT seckill.has_old_snapshot() THEN
        RETURN FOUND;
    END IF;

    -- This raises 40001 if one has subscribed since the snapshot.
    INSERT INTO seckill.locks VALUES (seckill.no_scope(), seckill.lock_key('')) ON CONFLICT DO NOTHING;
    RETURN false;
END
$$;
COMMENT ON FUNCTION seckill.has_consumers IS 'private: whether this transaction must write events';

CREATE OR REPLACE FUNCTION seckill.await_writers() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(seckill.lock_class(), 1);
    PERFORM seckill.lock_buyers(ARRAY[seckill.no_scope()], ARRAY['']);
END
$$;
COMMENT ON FUNCTION seckill.await_writers
IS 'private: waits for the open transactions that may have changed an order';

DROP TYPE IF EXISTS seckill.event CASCADE;
CREATE TYPE seckill.event
AS (sale_id bigint, order_id bigint, buyer_id text, quantity int, state text, payment_ref text);
COMMENT ON TYPE seckill.event IS 'private: what an event tells of an order';

CREATE OR REPLACE FUNCTION seckill.number_events(count int) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    first bigint;
    mark bigint;
BEGIN
    PERFORM pg_advisory_xact_lock_shared(seckill.lock_class(), 2);
    first := seckill.draw_numbers('seckill.event_ids', count);

    -- A later call takes the same lock again, and so needs no more room in the lock table.
    mark := least(first, nullif(current_setting('seckill_plain.first_event', true), '')::bigint);
    PERFORM pg_advisory_xact_lock_shared(seckill.event_mark() + greatest(mark, 1)),
            set_config('seckill_plain.first_event', mark::text, true);
    RETURN first;
END
$$;
COMMENT ON FUNCTION seckill.number_events IS 'private: the first of so many event ids, which readers stop before';

-- The orders have been written. One that has named units is a run of its own.
CREATE OR REPLACE FUNCTION seckill.record_events(what text, events seckill.event[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    first CONSTANT bigint := seckill.number_events(cardinality(events));
BEGIN
    INSERT INTO seckill.event_runs (first_id, last_id, sale_id, occurred_at, order_ids, quantities,
                                    buyer_ids, kind, state, payment_ref, expires_at, units)
    SELECT first + min(n) - 1, first + max(n) - 1, sale_id, clock_timestamp(),
           array_agg(order_id ORDER BY n), array_agg(quantity ORDER BY n),
           array_agg(buyer_id ORDER BY n), what, state, payment_ref, expires_at, units
    FROM (SELECT e.*, o.*, e.ordinality AS n,
                 e.ordinality - row_number() OVER (PARTITION BY sale_id, state COLLATE "C",
                                                   payment_ref COLLATE "C", o.expires_at, o.units
                                                   ORDER BY e.ordinality) AS run
          FROM unnest(events) WITH ORDINALITY e,
               LATERAL (SELECT CASE o.state WHEN 'held' THEN o.expires_at END AS expires_at, o.units
                        FROM seckill.order_data o
                        WHERE (o.sale_id, o.order_id) = (e.sale_id, e.order_id) LIMIT 1) o) e
    GROUP BY (n - 1) / 32, run, sale_id, state, payment_ref, expires_at, units;
END
$$;
COMMENT ON FUNCTION seckill.record_events
IS 'private: numbers and writes one or more events of one kind';

CREATE OR REPLACE FUNCTION seckill.record_run(kind text, sale_id bigint, order_ids bigint[], quantities int[],
                                              buyer_ids text[], state text, payment_ref text, data jsonb[])
RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    IF seckill.has_consumers() THEN
        INSERT INTO seckill.event_runs (first_id, last_id, sale_id, occurred_at, order_ids, quantities,
                                        buyer_ids, kind, state, payment_ref, data)
        SELECT first, first + cardinality(order_ids) - 1, sale_id, clock_timestamp(), order_ids, quantities,
               buyer_ids, kind, state, payment_ref, data
        FROM seckill.number_events(cardinality(order_ids)) AS first;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.record_run IS 'private: numbers and writes up to 32 events, if there is a consumer';

-- A gap is a rollback, or else a commit that an old snapshot lacks. Only a unique index can tell.
CREATE OR REPLACE FUNCTION seckill.horizon_of_snapshot(after bigint, through bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    missing bigint[];
BEGIN
    -- Below the floor of this life nothing is open. Drawing no number begins the life, if it is new.
    PERFORM seckill.draw_numbers('seckill.event_ids', 0) WHERE through > after;
    missing := ARRAY(
        SELECT generate_series(greatest(r.previous, seckill.id_floor()) + 1, least(r.first_id - 1, through))
        FROM (SELECT first_id, lag(last_id, 1, after) OVER (ORDER BY last_id) AS previous
              FROM seckill.event_runs WHERE last_id > after AND last_id <= through) r);
    IF missing <> '{}' THEN
        INSERT INTO seckill.event_runs (first_id, last_id, sale_id, occurred_at, order_ids, quantities,
                                        buyer_ids, kind, state)
        SELECT id, id, 0, now(), '{}', '{}', '{}', '', '' FROM unnest(missing) AS id
        ON CONFLICT DO NOTHING;
    END IF;
    RAISE SQLSTATE 'SK000';
EXCEPTION
    WHEN SQLSTATE 'SK000' THEN
        RETURN through;
    WHEN serialization_failure THEN
        RETURN coalesce(missing[1] - 1, after);
END
$$;
COMMENT ON FUNCTION seckill.horizon_of_snapshot IS 'private: how far an old snapshot has every event';

-- The caller has seen the run that ends with "through". So whoever has lower numbers had begun to
-- draw before the first look here, and is waited for until their mark shows.
CREATE OR REPLACE FUNCTION seckill.event_horizon(after bigint, through bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    drawing text[];
    first_open bigint;
BEGIN
    IF pg_is_in_recovery() THEN
        PERFORM seckill.require_writable('seckill_events()');
    ELSIF through IS NULL THEN
        RETURN after;
    END IF;

    LOOP
        SELECT array_agg(writer) FILTER (WHERE mark IS NULL AND coalesce(writer = ANY (drawing), true)),
               min(mark)
        INTO drawing, first_open
        FROM (SELECT l.virtualtransaction AS writer,
                     min((l.classid::bigint << 32 | l.objid::bigint) - seckill.event_mark())
                         FILTER (WHERE l.objsubid = 1) AS mark
              FROM pg_locks l
              WHERE l.locktype = 'advisory' AND l.pid IS DISTINCT FROM pg_backend_pid()
                AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
                AND CASE l.objsubid WHEN 1 THEN l.classid::bigint >> 20 = seckill.event_mark() >> 52
                                    ELSE (l.classid, l.objid) = (seckill.lock_class()::oid, 2::oid) END
              GROUP BY 1 HAVING bool_or(l.objsubid = 2)) writers;
        EXIT WHEN drawing IS NULL;
        PERFORM pg_sleep(0.001);
    END LOOP;

    -- Only as far as a run that this snapshot has, so that every gap lies before a known run.
    SELECT coalesce(max(last_id), after) INTO through FROM seckill.event_runs
    WHERE last_id > after AND last_id <= least(through, first_open - 1);
    RETURN CASE WHEN seckill.has_old_snapshot() THEN seckill.horizon_of_snapshot(after, through)
                ELSE through END;
END
$$;
COMMENT ON FUNCTION seckill.event_horizon IS 'private: how far events can be read without a gap';

