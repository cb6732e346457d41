-- For rehearse.sh: prints the statements that make a copy of the sale or group :sale. It changes nothing.
--
-- The sales are numbered from 1, and their group is 0. The copy is open to everyone, since the crowd
-- has no invitations and solves no captcha. It is open now, unless it is a draw. A member is copied with its whole group.

SET default_transaction_read_only = on;

WITH chosen AS (
    SELECT coalesce((SELECT group_id FROM seckill.sales WHERE sale_id = :sale), :sale) AS id
), copies AS (
    SELECT row_number() OVER (ORDER BY sale_id) AS id, sale_id AS real_id, to_jsonb(s) AS settings
    FROM seckill.sales s, chosen WHERE chosen.id IN (sale_id, group_id)
    UNION ALL
    SELECT 0, group_id, to_jsonb(g) FROM seckill.groups g, chosen
    WHERE group_id = chosen.id AND EXISTS (SELECT FROM seckill.sales WHERE group_id = chosen.id)
), units AS (
    -- A voucher is a secret, so the copy has only as many.
    SELECT c.id, c.real_id,
           CASE WHEN count(u.position) = 0
                THEN format('SELECT seckill_add_vouchers(%s, ARRAY(SELECT generate_series(1, %s)::text));', c.id, count(*))
                ELSE format('SELECT seckill_add_seats(%s, %L);', c.id,
                            jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
                                'label', label, 'section', section, 'row', row_name, 'position', position,
                                'rank', rank))) FILTER (WHERE u.position IS NOT NULL))
           END AS statement, count(*)
    FROM copies c JOIN seckill.units u ON u.sale_id = c.real_id GROUP BY c.id, c.real_id
), arguments AS (
    SELECT c.id, format('%I => %L', name, CASE
               WHEN name = 'stock' AND EXISTS (SELECT FROM units u WHERE u.id = c.id
                                               OR u.id = 0 AND u.count = (settings ->> name)::bigint) THEN '0'
               WHEN name = 'group_id' AND settings ->> name IS NOT NULL THEN '0'
               ELSE settings ->> name END) AS argument
    FROM copies c, seckill.settings
    WHERE settings ? name AND (c.id <> 0 OR name <> 'group_id')
      AND name NOT IN ('sale_id', 'starts_at', 'ends_at', 'gate', 'invite_only', 'beacon')
    UNION ALL
    SELECT id, $$starts_at => now() + '1 day'$$ FROM copies
    WHERE settings ->> 'allocation' = 'draw' AND real_id = (TABLE chosen)
)
SELECT statement
FROM (SELECT 1, id, format('SELECT seckill_create_%s(%s, %s);', CASE id WHEN 0 THEN 'group' ELSE 'sale' END,
                           id, string_agg(argument, ', '))
      FROM arguments GROUP BY id
      UNION ALL
      SELECT 2, id, statement FROM units) AS statements (step, id, statement)
ORDER BY step, id;
