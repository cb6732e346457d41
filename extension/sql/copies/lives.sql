-- An id is given once, though a restore or a failover sets its sequence back.
--
-- A life of the database ends when the server stops or crashes, and a copy has a life of its own.
-- Each life but the first draws its ids above a floor that it takes from the clock. The floor rises
-- by 500,000 a second, which is faster than ids are used, so it is past whatever an earlier life
-- gave. It stays below 10^15, the range of one shard, until 2089.
--
-- Both variables are sequences, since setting one waits for nobody and outlasts a rollback. They are
-- unlogged, so a crash, a base backup and a standby forget them.

CREATE UNLOGGED SEQUENCE IF NOT EXISTS seckill.life MINVALUE -9223372036854775808;
COMMENT ON SEQUENCE seckill.life IS 'private: a digest of the life that seckill.life_floor is for';

CREATE UNLOGGED SEQUENCE IF NOT EXISTS seckill.life_floor MINVALUE 0;
COMMENT ON SEQUENCE seckill.life_floor IS 'private: what this life''s ids lie above, in each range';

CREATE OR REPLACE FUNCTION seckill.this_life() RETURNS bigint
LANGUAGE sql STABLE
RETURN hashtextextended(extract(epoch FROM pg_postmaster_start_time())::text || pg_relation_filepath('seckill.life'), 0);
COMMENT ON FUNCTION seckill.this_life IS 'private: a digest of the server''s start and of this copy';

-- Stable, so that the engine can ask in the middle of a purchase. Two sessions may both begin a life,
-- and either floor is high enough.
CREATE OR REPLACE FUNCTION seckill.begin_life() RETURNS bigint
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NOT seckill.is_whole() THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'a restore is still loading seckill''s tables',
            HINT = 'Try again when it has finished.';
    END IF;
    PERFORM setval('seckill.life_floor', CASE
        WHEN EXISTS (SELECT FROM seckill.sale_data WHERE created_at < now())
             OR EXISTS (SELECT FROM seckill.accounts)
             OR pg_sequence_last_value('seckill.change_ids') IS NOT NULL
             OR pg_sequence_last_value('seckill.account_ids') IS NOT NULL
        THEN greatest(0, 500000 * extract(epoch FROM clock_timestamp() - '2026-01-01Z'))::bigint
        ELSE 0 END);
    PERFORM setval('seckill.life', seckill.this_life());
    RETURN pg_sequence_last_value('seckill.life_floor');
END
$$;
COMMENT ON FUNCTION seckill.begin_life IS 'private: sets the floor of a new life, and returns it';

-- Each session's first purchase asks, so the usual answer compiles no PL/pgSQL.
CREATE OR REPLACE FUNCTION seckill.id_floor() RETURNS bigint
LANGUAGE sql STABLE
RETURN CASE WHEN pg_sequence_last_value('seckill.life') = seckill.this_life()
            THEN pg_sequence_last_value('seckill.life_floor') ELSE seckill.begin_life() END;
COMMENT ON FUNCTION seckill.id_floor IS 'private: the floor of this life, which begins if it is new';
