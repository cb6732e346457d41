-- Locks on buyers, and giving way to whoever has a row. extension/PLAIN.md has the rules.

-- A row is written, not just locked, so that an older snapshot fails on it with 40001. It is logged,
-- because a prepared transaction keeps its locks through a crash.
CREATE TABLE IF NOT EXISTS seckill.locks (
    scope_id bigint NOT NULL,
    key      bigint NOT NULL,
    is_new   boolean NOT NULL DEFAULT true,
    PRIMARY KEY (scope_id, key) WITH (deduplicate_items = off)
) USING heap WITH (fillfactor = 90);
COMMENT ON TABLE seckill.locks IS 'private: a row to lock for each buyer of each sale or group';

CREATE OR REPLACE FUNCTION seckill.no_scope() RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN '-9223372036854775808'::bigint;
COMMENT ON FUNCTION seckill.no_scope IS 'private: the scope of the locks that belong to no sale';

-- The empty name, which no buyer has, stands for the scope itself.
CREATE OR REPLACE FUNCTION seckill.lock_key(buyer_id text) RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN hashtextextended(buyer_id COLLATE "C", 0);
COMMENT ON FUNCTION seckill.lock_key IS 'private: a buyer''s key in seckill.locks';

INSERT INTO seckill.locks VALUES (seckill.no_scope(), seckill.lock_key('')) ON CONFLICT DO NOTHING;

CREATE OR REPLACE FUNCTION seckill.lock_buyers(scope_ids bigint[], buyer_ids text[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    are_new boolean;
BEGIN
    WITH locked AS (
        INSERT INTO seckill.locks (scope_id, key)
        SELECT DISTINCT b.scope_id, seckill.lock_key(b.buyer_id)
        FROM unnest(scope_ids, buyer_ids) AS b (scope_id, buyer_id) ORDER BY 1, 2
        ON CONFLICT (scope_id, key) DO UPDATE SET is_new = false
        RETURNING is_new)
    SELECT bool_and(is_new) INTO are_new FROM locked;
    RETURN are_new;
END
$$;
COMMENT ON FUNCTION seckill.lock_buyers
IS 'private: locks buyers until commit; true if nobody had ever locked any of them';

-- An insert cannot skip a row that is being inserted, so it gives up after a moment.
CREATE OR REPLACE FUNCTION seckill.try_locking_buyers(scope_ids bigint[], buyer_ids text[])
RETURNS boolean[]
LANGUAGE plpgsql SET lock_timeout = '100ms' AS $$
DECLARE
    keys CONSTANT bigint[] := ARRAY(SELECT seckill.lock_key(b) FROM unnest(buyer_ids) AS b);
    are_locked boolean[];
BEGIN
    BEGIN
        INSERT INTO seckill.locks (scope_id, key)
        SELECT DISTINCT * FROM unnest(scope_ids, keys) AS b (scope_id, key)
        WHERE NOT EXISTS (SELECT FROM seckill.locks l
                          WHERE (l.scope_id, l.key) = (b.scope_id, b.key) OFFSET 0)
        ORDER BY 1, 2
        ON CONFLICT DO NOTHING;
    EXCEPTION WHEN lock_not_available THEN
    END;

    are_locked := ARRAY(
        SELECT (SELECT true FROM seckill.locks l WHERE (l.scope_id, l.key) = (b.scope_id, b.key)
                FOR NO KEY UPDATE SKIP LOCKED) IS TRUE
        FROM unnest(scope_ids, keys) AS b (scope_id, key));
    PERFORM seckill.lock_buyers(array_agg(b.scope_id), array_agg(b.buyer_id))
    FROM unnest(scope_ids, buyer_ids, are_locked) AS b (scope_id, buyer_id, is_locked)
    WHERE b.is_locked;
    RETURN are_locked;
END
$$;
COMMENT ON FUNCTION seckill.try_locking_buyers
IS 'private: locks the buyers who are free, and tells which';

CREATE OR REPLACE FUNCTION seckill.remove_locks() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        DELETE FROM seckill.locks WHERE ctid = ANY (ARRAY(
            SELECT l.ctid FROM seckill.locks l WHERE l.scope_id = OLD.sale_id FOR UPDATE SKIP LOCKED));
    ELSE
        DELETE FROM seckill.locks WHERE ctid = ANY (ARRAY(
            SELECT l.ctid FROM seckill.locks l
            WHERE l.key = seckill.lock_key(OLD.buyer_id)
              AND NOT EXISTS (SELECT FROM seckill.order_data o WHERE o.buyer_id = OLD.buyer_id)
              AND l.scope_id IN (seckill.no_scope(), (SELECT coalesce(s.group_id, s.sale_id)
                                                      FROM seckill.sale_data s
                                                      WHERE s.sale_id = OLD.sale_id))
            FOR UPDATE SKIP LOCKED));
    END IF;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.remove_locks
IS 'private: deletes the locks of a dropped sale or a forgotten buyer';
CREATE OR REPLACE TRIGGER remove_locks AFTER DELETE ON seckill.sale_data
FOR EACH ROW EXECUTE FUNCTION seckill.remove_locks();
CREATE OR REPLACE TRIGGER remove_locks AFTER UPDATE OF buyer_id ON seckill.order_data
FOR EACH ROW EXECUTE FUNCTION seckill.remove_locks();

-- Only a rollback lets go of a row, so a try ends early by an error: SK001 if something is in its
-- way, or SK000 if it only wants its locks released.
CREATE OR REPLACE FUNCTION seckill.give_way(obstacle text DEFAULT 'change', sale_id bigint DEFAULT NULL,
                                            id bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    RAISE SQLSTATE 'SK001' USING MESSAGE = concat_ws(' ', obstacle, sale_id, id);
END
$$;
COMMENT ON FUNCTION seckill.give_way IS 'private: ends a try because of a lane, an order or a change';

-- A wait for a lane is cut into slices, so that a restock or the sale's end is noticed. Every eighth
-- is long enough for the server to look for a deadlock.
CREATE OR REPLACE FUNCTION seckill.wait_for(obstacle text, called_at timestamptz, tries int)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    words CONSTANT text[] := string_to_array(obstacle, ' ');
    time_left CONSTANT interval :=
        called_at + nullif(current_setting('lock_timeout')::interval, '0') - clock_timestamp();
    slice CONSTANT interval := interval '250 ms'
        + CASE WHEN tries % 8 = 0 THEN current_setting('deadlock_timeout')::interval ELSE '0' END;
BEGIN
    -- Calls that each get a part of the lanes must not keep coming back together.
    IF tries > 3 THEN
        PERFORM pg_sleep(get_byte(uuid_send(gen_random_uuid()), 0) * least(tries, 20) / 512000.0);
    END IF;

    IF words[1] = 'order' THEN
        PERFORM FROM seckill.order_data
        WHERE (sale_id, order_id) = (words[2]::bigint, words[3]::bigint) FOR NO KEY UPDATE;
    ELSIF words[1] = 'unit' THEN
        PERFORM seckill.await_unit(obstacle);
    ELSIF words[1] = 'lane' THEN
        PERFORM set_config('lock_timeout',
                           greatest(ceil(date_part('epoch', least(slice, time_left)) * 1000), 1)::text,
                           true);
        PERFORM FROM seckill.lanes
        WHERE (sale_id, lane) = (words[2]::bigint, words[3]::int) FOR NO KEY UPDATE;
    END IF;
    RAISE SQLSTATE 'SK000';
EXCEPTION
    WHEN SQLSTATE 'SK000' THEN
    WHEN lock_not_available THEN
        IF words[1] <> 'lane' OR time_left <= slice THEN
            RAISE;
        END IF;
END
$$;
COMMENT ON FUNCTION seckill.wait_for IS 'private: waits, holding nothing, for what a try gave way to';

CREATE OR REPLACE FUNCTION seckill.require_fresh(sale_ids bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    ids CONSTANT bigint[] := sale_ids || ARRAY(SELECT s.group_id FROM seckill.sale_data s
                                               WHERE s.sale_id = ANY (sale_ids));
BEGIN
    PERFORM FROM seckill.sale_data WHERE sale_id = ANY (ids) FOR SHARE SKIP LOCKED;
    PERFORM FROM seckill.lanes WHERE sale_id = ANY (ids) AND lane >= 0 AND available = 0
    FOR SHARE SKIP LOCKED;
    RAISE SQLSTATE 'SK000';
EXCEPTION WHEN SQLSTATE 'SK000' THEN
END
$$;
COMMENT ON FUNCTION seckill.require_fresh
IS 'private: raises 40001 if the settings or an empty lane have changed since an old snapshot';

