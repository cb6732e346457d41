-- The functions. Each gets a private twin, seckill_router.NAME(shard, ...), which calls it on one
-- shard. Its parameters then tell where the public one sends a call, so a new function needs no
-- line here. Those that need more thought are in spanning.sql and events.sql.

-- A shard's commit is on disk before the router reports it, whatever the role's default there.
CREATE FUNCTION seckill_router.send(shard int, called text, arguments text[], OUT rows jsonb, OUT error jsonb)
LANGUAGE plproxy AS $$
    CLUSTER 'seckill'; RUN ON seckill_router.host_of(shard);
    SELECT * FROM seckill.relay(called::regprocedure, arguments)
    WHERE (SELECT set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)) <> '';
$$;

-- The rows of a call, or its error just as the shard raised it. RAISE takes no null option, and
-- shows an empty one, so the statement is put together from the fields that there are.
CREATE FUNCTION seckill_router.relay(shard int, called text, arguments text[]) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    answer record;
BEGIN
    SELECT * INTO answer FROM seckill_router.send(shard, called, arguments);
    IF answer.error IS NOT NULL THEN
        EXECUTE format('DO %L', format('BEGIN RAISE USING %s; END', (
            SELECT string_agg(format('%s = %L', field, answer.error ->> field), ', ')
            FROM unnest('{errcode,message,detail,hint,schema,table,column,datatype,constraint}'::text[]) field
            WHERE answer.error ->> field <> '')));
    END IF;
    RETURN answer.rows;
END
$$;

-- The shard of ids that must share one. The purpose completes "..., but".
CREATE FUNCTION seckill_router.shard_of_all(ids bigint[], purpose text, blamed text) RETURNS int
LANGUAGE plpgsql STABLE AS $$
DECLARE
    first_id CONSTANT bigint := id FROM unnest(ids) id WHERE id IS NOT NULL LIMIT 1;
    shard CONSTANT int := seckill_router.shard_of(first_id);
    stray CONSTANT bigint :=
        id FROM unnest(ids) id WHERE id IS NOT NULL AND seckill_router.shard_of(id) <> shard LIMIT 1;
BEGIN
    IF stray IS NOT NULL THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('%s, but id %s falls on shard %s and id %s on shard %s',
                             purpose, first_id, shard, stray, seckill_router.shard_of(stray)),
            HINT = 'seckill_shard() tells where an id falls.',
            SCHEMA = 'seckill', COLUMN = blamed, CONSTRAINT = 'spans_shards';
    END IF;
    RETURN shard;
END
$$;

CREATE FUNCTION seckill_router.shard_of_member(sale_id bigint, group_id bigint) RETURNS int
LANGUAGE sql STABLE
RETURN seckill_router.shard_of_all(ARRAY[sale_id, group_id], 'a member must live on its group''s shard', 'sale_id');

-- Shard 0 answers for an id that no shard gave.
CREATE FUNCTION seckill_router.shard_of_refund(refund_id bigint) RETURNS int
LANGUAGE sql STABLE
RETURN coalesce((SELECT shard FROM seckill_router.shards WHERE shard = refund_id / 1e15::bigint), 0);

-- An expression for the shard that takes the call, or NULL if all do.
CREATE FUNCTION pg_temp.destination(f public_functions) RETURNS text
LANGUAGE sql RETURN CASE
    WHEN f.name ~ '^seckill_account_' THEN '0'
    WHEN f.arguments @> '{sale_id,group_id}' THEN 'seckill_router.shard_of_member(sale_id, group_id)'
    WHEN f.parameters ~ '^(sale|group)_id bigint(,|$)' THEN format('seckill_router.shard_of(%s)', f.arguments[1])
    WHEN f.arguments[1] = 'refund_id' THEN 'seckill_router.shard_of_refund(refund_id)'
    WHEN 'sale_ids' = ANY (f.arguments)
        THEN $$seckill_router.shard_of_all(sale_ids, 'a basket is bought on one shard', 'sale_ids')$$
END;

-- Purchases go straight to the function. The gateway's short lock timeout goes with a batch, and
-- keeps one busy sale from holding up the others.
CREATE PROCEDURE pg_temp.create_direct(f public_functions, name text, first_parameter text, shard text)
LANGUAGE plpgsql AS $$
DECLARE
    is_batch CONSTANT boolean := f.name ~ '_(batch|many)$';
BEGIN
    EXECUTE format(
        'CREATE FUNCTION %s(%s) RETURNS %s LANGUAGE plproxy AS %L', name,
        concat_ws(', ', first_parameter, f.parameters,
                  CASE WHEN is_batch THEN $p$lock_timeout text DEFAULT current_setting('lock_timeout')$p$ END),
        f.result,
        format($b$CLUSTER 'seckill'; RUN ON seckill_router.host_of(%s); SELECT * FROM %I.%I(%s) %s;$b$,
               shard, f.schema, f.name, array_to_string(f.arguments, ', '),
               CASE WHEN is_batch
                    THEN $w$WHERE (SELECT set_config('lock_timeout', lock_timeout, true) || set_config('synchronous_commit',
                                   replace(current_setting('synchronous_commit'), 'off', 'on'), true)) IS NOT NULL$w$ END));
END
$$;

-- Arguments travel as text, which the caller's styles could make a shard misread.
CREATE PROCEDURE pg_temp.create_relayed(f public_functions, name text, first_parameter text, shard text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'CREATE FUNCTION %s(%s) RETURNS %s LANGUAGE sql SET DateStyle = ISO SET IntervalStyle = iso_8601 AS %L',
        name, concat_ws(', ', first_parameter, nullif(f.parameters, '')), f.result,
        format('SELECT * FROM jsonb_to_recordset(seckill_router.relay(%s, %L, ARRAY[%s]::text[])) AS r (%s)',
               shard, f.signature,
               (SELECT string_agg(format('%I::text', argument), ', ') FROM unnest(f.arguments) argument),
               f.columns));
END
$$;

-- A call about no one sale is made on every shard in turn: counts add up, and rows follow each other.
CREATE PROCEDURE pg_temp.create_repeated(f public_functions)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format(
        'CREATE FUNCTION %I(%s) RETURNS %s LANGUAGE sql AS %L', f.name, f.parameters, f.result,
        format('SELECT %s FROM seckill_router.shards_for(NULL) shard, seckill_router.%I(%s) r; %s',
               CASE f.result WHEN 'void' THEN 'count(*)' WHEN 'bigint' THEN 'sum(r)::bigint'
                             WHEN 'boolean' THEN 'bool_and(r)' ELSE 'r.*' END,
               f.name,
               concat_ws(', ', 'shard', (SELECT string_agg('$' || n, ', ')
                                         FROM generate_subscripts(f.arguments, 1) n)),
               CASE f.name WHEN 'seckill_grant' THEN 'SELECT seckill_router.map_roles()' END));
END
$$;

DO $$
DECLARE
    f public_functions;
    twin text;
BEGIN
    FOR f IN SELECT * FROM public_functions LOOP
        twin := format('seckill_router.%I', f.name);
        IF f.name ~ '^seckill_execute$|_(batch|many)$' THEN
            CALL pg_temp.create_direct(f, twin, 'shard int', 'shard');
            CALL pg_temp.create_direct(f, quote_ident(f.name), NULL, pg_temp.destination(f));
        ELSE
            CALL pg_temp.create_relayed(f, twin, 'shard int', 'shard');
            IF pg_temp.destination(f) IS NULL THEN
                CALL pg_temp.create_repeated(f);
            ELSE
                CALL pg_temp.create_relayed(f, quote_ident(f.name), NULL, pg_temp.destination(f));
            END IF;
        END IF;
    END LOOP;

    -- The gateway's own functions for accounts, which live on shard 0.
    FOR f IN SELECT * FROM shard_functions WHERE schema = 'seckill' AND name !~ '^seckill_' LOOP
        CALL pg_temp.create_relayed(f, format('seckill.%I', f.name), NULL, '0');
    END LOOP;
END
$$;

-- Gives a function another body, and keeps the parameters and result that the shards have. In the
-- body, "r.rest" stands for r's result columns but the first.
CREATE PROCEDURE pg_temp.rewrite(function_name name, body text)
LANGUAGE plpgsql AS $$
DECLARE
    rest CONSTANT text := string_agg(format('r.%I', label), ', ')
                          FROM public_functions p, unnest(labels[2:]) label WHERE p.name = function_name;
    f record;
BEGIN
    FOR f IN SELECT pg_get_function_arguments(oid) AS parameters, pg_get_function_result(oid) AS result
             FROM pg_proc WHERE proname = function_name AND pronamespace = quote_ident(current_schema)::regnamespace
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION %I(%s) RETURNS %s LANGUAGE %s AS %L', function_name,
                       f.parameters, f.result,
                       CASE WHEN body ~ '^\s*(DECLARE|BEGIN)' THEN 'plpgsql' ELSE 'sql' END,
                       replace(body, 'r.rest', coalesce(rest, '')));
    END LOOP;
END
$$;
