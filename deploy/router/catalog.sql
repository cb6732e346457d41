-- Checks that the shards agree, and reads from shard 0's catalog what there is to carry.

CREATE FUNCTION pg_temp.survey(shard int, OUT identity text, OUT version text, OUT schema text)
LANGUAGE plproxy AS $$
    CLUSTER 'seckill'; RUN ON seckill_router.host_of(shard);
    SELECT extract(epoch FROM pg_postmaster_start_time()) || current_database() AS identity,
           max(extversion) AS version, max(extnamespace::regnamespace::text) AS schema
    FROM pg_extension WHERE extname = 'seckill';
$$;

CREATE TEMP TABLE surveyed AS
SELECT shard, s.* FROM seckill_router.shards, pg_temp.survey(shard) s;

DO $$
DECLARE
    problem text;
BEGIN
    SELECT CASE WHEN s.version IS NULL THEN format('shard %s lacks the seckill extension', s.shard)
                WHEN s.version = '0.1.0'
                    THEN format('shard %s has seckill 0.1.0: update the extension first', s.shard)
                WHEN s.identity = other.identity AND s.shard > other.shard
                    THEN format('shards %s and %s are the same database', other.shard, s.shard)
                WHEN (s.version, s.schema) <> (other.version, other.schema)
                    THEN format('shard %s has seckill %s in schema %s, but shard %s has %s in %s',
                                s.shard, s.version, s.schema,
                                other.shard, other.version, other.schema)
           END AS found INTO problem
    FROM surveyed s, surveyed other ORDER BY found LIMIT 1;
    IF problem IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = problem;
    END IF;
END
$$;

-- A comment that starts with "private" marks what is no part of the interface.
CREATE FUNCTION pg_temp.shard_relations(shard int)
RETURNS TABLE (schema name, name name, is_view boolean, key_column name, columns text, comment text)
LANGUAGE plproxy AS $$
    CLUSTER 'seckill'; RUN ON seckill_router.host_of(shard);
    SELECT nspname AS schema, relname AS name, relkind = 'v' AS is_view,
           max(attname::text) FILTER (WHERE attname IN ('sale_id', 'group_id'))::name AS key_column,
           string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum) AS columns,
           obj_description(c.oid, 'pg_class') AS comment
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid
    WHERE attnum > 0 AND NOT attisdropped AND nspname IN ('seckill', 'seckill_http')
      AND (relkind = 'v' AND obj_description(c.oid, 'pg_class') !~ '^private'
           OR relkind = 'c' AND (nspname = 'seckill_http' OR obj_description(reltype, 'pg_type') !~ '^private'))
    GROUP BY c.oid, nspname ORDER BY c.oid;
$$;

CREATE TEMP TABLE relations AS SELECT * FROM pg_temp.shard_relations(0) WITH ORDINALITY;

-- "columns" describes the rows of SELECT * FROM the function, and "labels" names those of a TABLE.
CREATE FUNCTION pg_temp.shard_functions(shard int)
RETURNS TABLE (schema name, name name, signature text, parameters text, arguments text[], result text,
               columns text, labels text[], definition text, comment text)
LANGUAGE plproxy AS $$
    CLUSTER 'seckill'; RUN ON seckill_router.host_of(shard);
    SELECT nspname AS schema, proname AS name, (pg_identify_object(p.tableoid, p.oid, 0)).identity AS signature,
           pg_get_function_arguments(p.oid) AS parameters,
           coalesce(proargnames[1:pronargs], '{}') AS arguments, pg_get_function_result(p.oid) AS result,
           coalesce((SELECT string_agg(format('%I %s', label, kind::regtype), ', ' ORDER BY place)
                     FROM unnest(proargnames, proallargtypes, proargmodes) WITH ORDINALITY a (label, kind, mode, place)
                     WHERE mode IN ('o', 't')),
                    (SELECT string_agg(format('%I %s', attname, atttypid::regtype), ', ' ORDER BY attnum)
                     FROM pg_type t JOIN pg_attribute ON attrelid = typrelid
                     WHERE t.oid = prorettype AND attnum > 0 AND NOT attisdropped),
                    format('%I %s', proname, replace(prorettype::regtype::text, 'void', 'text'))) AS columns,
           proargnames[pronargs + 1:] AS labels,
           pg_get_functiondef(p.oid) AS definition, obj_description(p.oid, 'pg_proc') AS comment
    FROM pg_proc p
    JOIN pg_namespace n ON n.oid = pronamespace
    JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = (p.tableoid, p.oid, 'e')
    JOIN pg_extension e ON e.oid = d.refobjid
    WHERE extname = 'seckill'
      AND (nspname = 'seckill_http' OR nspname = 'seckill' AND proname ~ '^(account|session)_'
           OR n.oid = extnamespace AND starts_with(proname, 'seckill_'))
    ORDER BY p.oid;
$$;

CREATE TEMP TABLE shard_functions AS SELECT * FROM pg_temp.shard_functions(0) WITH ORDINALITY;
CREATE TEMP VIEW public_functions AS
SELECT * FROM shard_functions WHERE name ~ '^seckill_' AND schema <> 'seckill_http' AND result IS NOT NULL;
