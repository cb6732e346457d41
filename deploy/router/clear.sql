-- Clears away an earlier router. What the shop may have built on is dropped without CASCADE.

DO $$
DECLARE
    earlier text;
    servers text[];
BEGIN
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'seckill') THEN
        RAISE object_not_in_prerequisite_state USING
            MESSAGE = 'a database that has the seckill extension cannot be a router',
            HINT = 'Give the router a database of its own.';
    END IF;
    IF to_regnamespace('seckill_router') IS NULL THEN
        RETURN;
    END IF;

    DROP SCHEMA IF EXISTS seckill_http CASCADE;
    FOR earlier IN SELECT signature FROM seckill_router.functions LOOP
        EXECUTE format('DROP ROUTINE %s', earlier);
    END LOOP;
    FOR earlier IN SELECT viewname FROM pg_views WHERE schemaname = 'seckill' LOOP
        EXECUTE format('DROP VIEW seckill.%I', earlier);
    END LOOP;
    servers := ARRAY(SELECT name FROM seckill_router.shards);
    DROP SCHEMA seckill_router CASCADE;

    FOR earlier IN
        SELECT format('DROP %s %s', CASE relkind WHEN 'p' THEN 'TABLE' ELSE 'TYPE' END, oid::regclass)
        FROM pg_class WHERE relnamespace = 'seckill'::regnamespace AND relkind IN ('p', 'c')
        ORDER BY oid DESC
    LOOP
        EXECUTE earlier;
    END LOOP;
    FOR earlier IN SELECT srvname FROM pg_foreign_server WHERE srvname ~ '^seckill_shard_\d' LOOP
        EXECUTE format('DROP SERVER %I CASCADE', earlier);
    END LOOP;
    FOREACH earlier IN ARRAY servers || '{seckill}' LOOP
        EXECUTE format('DROP SCHEMA %I', earlier);
    END LOOP;
END
$$;
