-- Every setting takes effect or is refused: on a sale, a group and a member, in every order of steps.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- Sale 1 is what is bought, and has five units. It is on its own, or a member of group 10.
CREATE FUNCTION pg_temp.buy(buyer text, quantity int DEFAULT 1) RETURNS text
LANGUAGE sql AS $$ SELECT result FROM seckill_execute(1, buyer, quantity => quantity) $$;
CREATE FUNCTION pg_temp.order_of(buyer text) RETURNS seckill.orders
LANGUAGE sql AS $$ SELECT pg_temp.buy(buyer); SELECT * FROM seckill_result(1, buyer) $$;
CREATE FUNCTION pg_temp.offers() RETURNS SETOF interval
LANGUAGE sql AS $$
    SELECT pg_temp.buy('ann', 5);
    SELECT seckill_enter_batch(1, '{bob,cat}');
    SELECT seckill_restock(1, 2);
    SELECT seckill_sweep();
    SELECT expires_at - created_at FROM seckill.orders WHERE buyer_id <> 'ann'
$$;
CREATE TEMP VIEW shown AS
SELECT name, details FROM seckill.sales UNION ALL SELECT name, details FROM seckill.groups;

-- The sale or its group starts with "was" and what the case needs. "effect" is then true of "value".
CREATE TEMP TABLE cases (setting text, was text, value text, needs text, effect text);
INSERT INTO cases VALUES
    ('name', 'Old', 'New', NULL, $$EXISTS (SELECT FROM shown WHERE name = 'New')$$),
    ('details', '{}', '{"a": 1}', NULL, $$EXISTS (SELECT FROM shown WHERE details ? 'a')$$),
    ('starts_at', '2000-01-01', '2100-01-01', NULL, $$pg_temp.buy('ann') = 'not_started'$$),
    ('ends_at', 'infinity', '2001-01-01', NULL, $$pg_temp.buy('ann') = 'ended'$$),
    ('per_buyer', '4', '2', NULL, $$pg_temp.buy('ann', 3) || pg_temp.buy('ann', 2) = 'limit_reachedok'$$),
    ('hold', NULL, '1 hour', NULL,
     $$(SELECT expires_at - created_at FROM pg_temp.order_of('ann')) = '1 hour'$$),
    ('hold', '1 hour', NULL, NULL, $$(pg_temp.order_of('ann')).state = 'confirmed'$$),
    ('gate', 'open', 'token', NULL, $$pg_temp.buy('ann') = 'bad_token'$$),
    ('gate', 'token', 'open', NULL, $$pg_temp.buy('ann') = 'ok'$$),
    ('max_attempts', NULL, '1', $$attempt_window => '1 hour'$$,
     $$pg_temp.buy('ann') || pg_temp.buy('ann') = 'okrate_limited'$$),
    ('max_attempts', '1', NULL, $$attempt_window => '1 hour'$$,
     $$pg_temp.buy('ann') || pg_temp.buy('ann') = 'okok'$$),
    ('attempt_window', '1 microsecond', '1 hour', 'max_attempts => 1',
     $$pg_temp.buy('ann') || pg_temp.buy('ann') = 'okrate_limited'$$),
    ('price', '5', '7', NULL, $$(pg_temp.order_of('ann')).price = 7$$),
    ('currency', NULL, 'EUR', NULL, $$(pg_temp.order_of('ann')).currency = 'EUR'$$),
    ('currency', 'USD', 'GBP', NULL, $$(pg_temp.order_of('ann')).currency = 'GBP'$$),
    ('token_ttl', '1 day', '5 minutes', NULL,
     $$(seckill_expose(1, 'ann')).expires_at < clock_timestamp() + '6 minutes'$$),
    ('allocation', 'first_come', 'waitlist', $$hold => '1 hour'$$, '(SELECT count(*) FROM pg_temp.offers()) = 2'),
    ('allocation', 'waitlist', 'first_come', $$hold => '1 hour'$$, '(SELECT count(*) FROM pg_temp.offers()) = 0'),
    ('offer_hold', NULL, '2 hours', $$allocation => 'waitlist', hold => '1 hour'$$,
     $$'2 hours' IN (SELECT pg_temp.offers())$$),
    ('offer_hold', '2 hours', NULL, $$allocation => 'waitlist', hold => '1 hour'$$,
     $$'1 hour' IN (SELECT pg_temp.offers())$$),
    ('offer_hold', NULL, '3 hours', NULL, $$(pg_temp.order_of('ann')).state = 'held'$$),
    ('pace', NULL, '1', $$allocation => 'waitlist', hold => '1 hour'$$, '(SELECT count(*) FROM pg_temp.offers()) = 1'),
    ('pace', '1', NULL, $$allocation => 'waitlist', hold => '1 hour'$$, '(SELECT count(*) FROM pg_temp.offers()) = 2'),
    ('pace', NULL, '2', NULL, 'false'),
    ('beacon', NULL, 'lotto', $$allocation => 'draw', hold => '1 hour'$$, $$(SELECT beacon FROM seckill.draws) = 'lotto'$$),
    ('beacon', 'lotto', NULL, $$allocation => 'draw', hold => '1 hour'$$, '(SELECT beacon IS NULL FROM seckill.draws)'),
    ('invite_only', 'false', 'true', NULL, $$pg_temp.buy('ann') = 'not_invited'$$),
    ('invite_only', 'true', 'false', NULL, $$pg_temp.buy('ann') = 'ok'$$);

-- A new setting needs a case. These three are not altered, and other files are about them.
SELECT name FROM seckill.settings WHERE name NOT IN (SELECT setting FROM cases) ORDER BY 1;

CREATE FUNCTION pg_temp.argument(c cases, value text) RETURNS text
LANGUAGE sql AS $$
    SELECT format('%s => %L::%s', name, value, type) FROM seckill.settings WHERE name = c.setting
$$;
CREATE FUNCTION pg_temp.create(c cases, head text, given text, is_scope boolean) RETURNS text
LANGUAGE sql AS $$
    SELECT format('SELECT seckill_create_%s)', concat_ws(', ', head, given, CASE WHEN is_scope THEN c.needs END,
        (SELECT string_agg(usual, ', ')
         FROM (VALUES ($a$name => 'Kettle'$a$), ($a$starts_at => '2000-01-01'$a$),
                      (CASE WHEN is_scope THEN 'per_buyer => 9' END)) u (usual)
         WHERE split_part(usual, ' ', 1) <> split_part(coalesce(given, ''), ' ', 1))))
$$;

-- "set" creates the subject with the value, and "create" without it. A group's member may join last.
CREATE FUNCTION pg_temp.outcome(c cases, subject text, steps text[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := CASE subject WHEN 'group' THEN 10 ELSE 1 END;
    wanted CONSTANT text := pg_temp.argument(c, c.value);
    usual CONSTANT text := pg_temp.argument(c, c.was);
    own CONSTANT text := CASE WHEN steps[1] = 'set' THEN wanted WHEN subject <> 'member' THEN usual END;
    member CONSTANT text := 'sale(1, stock => 5, group_id => 10';
    step text;
    ends timestamptz := CASE WHEN c.setting = 'ends_at' AND steps[1] = 'set' THEN c.value ELSE 'infinity' END;
    has_effect boolean;
BEGIN
    IF subject = 'member' THEN
        EXECUTE pg_temp.create(c, 'group(10', usual, true);
    END IF;
    EXECUTE pg_temp.create(
        c, CASE subject WHEN 'sale' THEN 'sale(1, stock => 5' WHEN 'group' THEN 'group(10' ELSE member END,
        own, subject <> 'member');

    FOREACH step IN ARRAY steps[2:] LOOP
        IF step = 'alter' THEN
            EXECUTE format('SELECT seckill_alter_sale(%s, %s)', id, wanted);
            ends := CASE WHEN c.setting = 'ends_at' THEN c.value::timestamptz ELSE ends END;
        ELSIF step = 'close' THEN
            PERFORM seckill_close(id);
        ELSIF step = 'reopen' THEN
            PERFORM seckill_alter_sale(id, ends_at => ends);
        ELSIF subject = 'group' THEN
            EXECUTE pg_temp.create(c, member, NULL, false);
        END IF;
    END LOOP;
    EXECUTE 'SELECT ' || c.effect INTO has_effect;
    RAISE SQLSTATE 'SK999';
EXCEPTION
    WHEN SQLSTATE 'SK999' THEN RETURN CASE WHEN has_effect THEN 'takes effect' ELSE 'NO EFFECT' END;
    WHEN invalid_parameter_value OR object_in_use THEN RETURN SQLERRM;
END
$$;

-- No effect is there before its value is.
SELECT setting, value, subject FROM cases c, unnest('{sale,group,member}'::text[]) subject
WHERE pg_temp.outcome(c, subject, '{create,join}') <> 'NO EFFECT';

SELECT setting, value, string_agg(subject, ' ' ORDER BY subject DESC), outcomes
FROM (SELECT setting, value, subject,
             string_agg(DISTINCT pg_temp.outcome(c, subject, steps::text[]) COLLATE "C", ' / ') AS outcomes
      FROM cases c, unnest('{sale,group,member}'::text[]) subject,
           unnest(ARRAY['{set,join}', '{set,join,close,reopen}', '{create,join,alter}',
                        '{create,join,alter,close,reopen}', '{create,join,close,alter,reopen}',
                        '{create,join,close,reopen,alter}', '{create,alter,join}',
                        '{create,close,alter,join,reopen}']) steps
      WHERE subject = 'group' OR steps ~ '^.(set|create),join'
      GROUP BY 1, 2, 3) walked
GROUP BY 1, 2, 4 ORDER BY setting COLLATE "C", value COLLATE "C", 3;
