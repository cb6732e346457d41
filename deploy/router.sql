-- Makes a database a router: seckill's functions and views, over sales that live on other servers.
--
--     psql -d router -f router.sql -v shards='[{"host": "db0", "dbname": "shop"}, ...]'
--
-- Each shard is an object of libpq's settings. docs/scaling.md has the rest.
--
-- PL/Proxy carries the calls. A view cannot hand its WHERE clause to a function, so postgres_fdw
-- carries the reads. Both reach a shard as the calling role, and the shard decides what that role
-- may do. Types, views and functions are derived from shard 0's catalog, and the router stores
-- nothing else: run this again after an upgrade, or when an address changes.

\set ON_ERROR_STOP on
\if :{?shards}
\else
    \set shards null
\endif

BEGIN;
SET LOCAL client_min_messages = warning;
SET LOCAL check_function_bodies = off;
CREATE EXTENSION IF NOT EXISTS plproxy;
CREATE EXTENSION IF NOT EXISTS postgres_fdw;

\ir router/clear.sql
CREATE TEMP TABLE functions_before AS SELECT oid FROM pg_proc;

\ir router/shards.sql
\ir router/catalog.sql
\ir router/views.sql
\ir router/order_ids.sql
\ir router/calls.sql
\ir router/spanning.sql
\ir router/batches.sql
\ir router/events.sql
\ir router/deliveries.sql
\ir router/http.sql

-- Remember the public functions for the next run, and open everything: the shards check access.

CREATE TEMP VIEW created AS
SELECT proname, (pg_identify_object(tableoid, oid, 0)).identity AS signature FROM pg_proc
WHERE oid NOT IN (TABLE functions_before)
  AND pronamespace IN (quote_ident(current_schema)::regnamespace, 'seckill'::regnamespace);

CREATE TABLE seckill_router.functions AS SELECT signature FROM created;

SELECT format('COMMENT ON ROUTINE %s IS %L', c.signature, min(f.comment))
FROM created c JOIN shard_functions f ON f.name = c.proname AND f.schema <> 'seckill_http' GROUP BY c.signature
\gexec

GRANT USAGE ON SCHEMA seckill, seckill_http, seckill_router, plproxy TO PUBLIC;
GRANT SELECT ON ALL TABLES IN SCHEMA seckill, seckill_http, seckill_router TO PUBLIC;
CALL pg_temp.start_order_ids();
COMMIT;
