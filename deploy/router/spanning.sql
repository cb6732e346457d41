-- The calls that span shards, where repeating them on each is not enough.

CALL pg_temp.rewrite('seckill_check', $$
    SELECT c.* FROM seckill_router.shards_for($1) shard, seckill_router.seckill_check(shard, $1) c
    ORDER BY c.sale_id, c.problem
$$);

CALL pg_temp.rewrite('seckill_expire', $$
DECLARE
    shard int;
    expired bigint := 0;
BEGIN
    FOR shard IN SELECT seckill_router.shards_for(sale_id) LOOP
        expired := expired + seckill_router.seckill_expire(shard, sale_id, (max_orders - expired)::int);
        EXIT WHEN expired >= max_orders;
    END LOOP;
    RETURN expired;
END
$$);

CALL pg_temp.rewrite('seckill_orders_of', $$
    SELECT o.* FROM seckill_router.shards_for(NULL) shard, seckill_router.seckill_orders_of(shard, $1) o
    ORDER BY o.created_at, o.order_id
$$);

-- Each shard commits by itself, so none starts while another would refuse.
CALL pg_temp.rewrite('seckill_forget', $$
    SELECT seckill_router.seckill_forget(seckill_router.shard_of(sale_id), $1)
    FROM (SELECT sale_id FROM seckill_orders_of($1) WHERE state = 'held' LIMIT 1) AS holding;
    SELECT sum(seckill_router.seckill_forget(shard, $1))::bigint FROM seckill_router.shards_for(NULL) shard
$$);

-- A shard that is down must not keep the holds of the others.
CALL pg_temp.rewrite('seckill_sweep', $$
DECLARE
    shard int;
    done bigint := 0;
BEGIN
    FOR shard IN SELECT seckill_router.shards_for(NULL) LOOP
        BEGIN
            done := done + seckill_router.seckill_sweep(shard);
        EXCEPTION WHEN internal_error OR operator_intervention OR connection_exception THEN
            RAISE WARNING 'the sweep of shard % has to wait: %', shard, SQLERRM;
        END;
    END LOOP;
    RETURN done;
END
$$);

-- What is no id counts for nothing here: the shard words the error. But a shard would read "1 000"
-- as an id, and that sale would be created where no call looks for it.
CREATE FUNCTION seckill_router.id_in(value text) RETURNS bigint
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN regexp_replace(value, '[.]0+\s*$', '')::bigint;
EXCEPTION WHEN data_exception THEN
    IF SQLSTATE = '22P02' AND value ~ '\d' THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('through a router an id must be plain digits, not "%s"', left(value, 40)),
            SCHEMA = 'seckill', COLUMN = 'sale_id';
    END IF;
    RETURN NULL;
END
$$;

CREATE FUNCTION seckill_router.shard_of_rows(rows jsonb) RETURNS int
LANGUAGE sql STABLE
RETURN seckill_router.shard_of_all(
    ARRAY(SELECT seckill_router.id_in(cell ->> 'value')
          FROM jsonb_path_query(rows, '$[*] ? (@.type() == "object").keyvalue()') AS cell
          WHERE regexp_replace(cell ->> 'key', '[^A-Za-z]', '', 'g') ~* '^(sale|group)id$'),
    'rows are loaded all or none, which takes one shard', 'sale_id');

CALL pg_temp.rewrite('seckill_load', $$
    SELECT seckill_router.seckill_load(seckill_router.shard_of_rows($1), $1, $2, $3)
$$);

-- On one server the wait comes at commit, and covers whatever the transaction read. Here it covers
-- the shards that seckill_result() asks before or after it, or all if that has not been called yet.
CALL pg_temp.rewrite('seckill_await_standby', $$
    SELECT seckill_router.seckill_await_standby(shard) FROM seckill_router.shards
    WHERE coalesce(shard = ANY (nullif(current_setting('seckill_router.asked', true), '')::int[]), true);
    SELECT set_config('seckill_router.awaits', 'on', true)
$$);

CALL pg_temp.rewrite('seckill_result', $$
DECLARE
    shard CONSTANT int := seckill_router.shard_of($1);
    asked CONSTANT int[] := nullif(current_setting('seckill_router.asked', true), '');
BEGIN
    RETURN QUERY SELECT * FROM seckill_router.seckill_result(shard, $1, $2, $3);
    IF FOUND AND current_setting('seckill_router.awaits', true) = 'on' THEN
        PERFORM seckill_router.seckill_await_standby(shard);
    ELSIF FOUND THEN
        PERFORM set_config('seckill_router.asked', (array_remove(asked, shard) || shard)::text, true);
    END IF;
END
$$);
