-- Tells when a restore is still loading the tables, so that nothing acts on half of them.
--
-- The session that loads holds an advisory lock until it disconnects. It may stay connected for long
-- after, so the lock counts only while there is another sign: a dump sets the sequences after it has
-- begun every table, and a parallel restore has several sessions. The sequences come one by one, and
-- an id that was drawn between two of them would be given again.

CREATE OR REPLACE FUNCTION seckill.loader_lock() RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN x'7365636b6c6f6164'::bigint;
COMMENT ON FUNCTION seckill.loader_lock IS 'private: "seckload", the key of a loading session''s lock';

CREATE OR REPLACE FUNCTION seckill.notice_copies() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'INSERT' THEN
        IF NOT EXISTS (SELECT FROM added WHERE created_at < now()) THEN
            RETURN NULL;
        END IF;
        PERFORM pg_advisory_lock_shared(seckill.loader_lock());
        PERFORM setval('seckill.change_ids', last_value, false) FROM seckill.change_ids;
    END IF;
    ALTER SEQUENCE seckill.life RESTART;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.notice_copies
IS 'private: takes sales that were made earlier, or an emptied table, for the start of a restore';

CREATE OR REPLACE TRIGGER notice_copies AFTER INSERT ON seckill.sale_data
REFERENCING NEW TABLE AS added FOR EACH STATEMENT EXECUTE FUNCTION seckill.notice_copies();
CREATE OR REPLACE TRIGGER notice_emptying AFTER TRUNCATE ON seckill.sale_data
FOR EACH STATEMENT EXECUTE FUNCTION seckill.notice_copies();

-- A dump of the plain edition makes the keys and the triggers after it has loaded the tables.
CREATE OR REPLACE FUNCTION seckill.has_keys_and_triggers() RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM pg_trigger
                   WHERE tgrelid = 'seckill.sale_data'::regclass AND tgname = 'notice_emptying')
       AND NOT EXISTS (
           SELECT FROM pg_depend d JOIN pg_class c ON c.oid = d.objid
           WHERE (d.refclassid, d.refobjid, d.classid)
                 = ('pg_namespace'::regclass, 'seckill'::regnamespace, 'pg_class'::regclass)
             AND CASE WHEN relkind = 'r' AND NOT relhasindex
                      THEN obj_description(c.oid, 'pg_class') ~ '^private' END);
END
$$;
COMMENT ON FUNCTION seckill.has_keys_and_triggers IS 'private: whether every table is complete';

-- Stable, so that the engine can ask in the middle of a purchase.
CREATE OR REPLACE FUNCTION seckill.is_whole() RETURNS boolean
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    lacks_sequences CONSTANT boolean := pg_sequence_last_value('seckill.change_ids') IS NULL;
    has_loader boolean := NOT pg_try_advisory_lock(seckill.loader_lock());
    restorers bigint;
    is_setting_sequences boolean;
BEGIN
    IF has_loader THEN
        -- Or else another session was asking the same.
        has_loader := EXISTS (
            SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
            WHERE locktype = 'advisory' AND mode = 'ShareLock' AND datname = current_database()
              AND (classid::bigint << 32 | objid::bigint) = seckill.loader_lock() AND objsubid = 1
              AND pid <> pg_backend_pid());
    ELSE
        PERFORM pg_advisory_unlock(seckill.loader_lock());
    END IF;

    IF has_loader OR lacks_sequences THEN
        SELECT count(*) FILTER (WHERE application_name = 'pg_restore'),
               bool_or(query ^@ 'SELECT pg_catalog.setval(''seckill.'
                       AND (state = 'active' OR state_change > clock_timestamp() - interval '5 s'))
        INTO restorers, is_setting_sequences FROM pg_stat_activity WHERE datname = current_database();
        IF (lacks_sequences AND (has_loader OR restorers > 0)) OR restorers > 1
           OR has_loader AND is_setting_sequences
           OR has_loader AND EXISTS (SELECT FROM pg_stat_progress_copy
                                     WHERE datname = current_database() AND command = 'COPY FROM')
        THEN
            RETURN false;
        END IF;
    END IF;
    RETURN seckill.has_keys_and_triggers();
END
$$;
COMMENT ON FUNCTION seckill.is_whole IS 'private: false while a restore is loading the tables';
