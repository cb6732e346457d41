-- Auditing seats and vouchers.

CREATE OR REPLACE FUNCTION seckill.unit_problems(pool bigint) RETURNS TABLE (problem text, detail text)
LANGUAGE sql STABLE AS $$
    WITH unit AS (
        SELECT * FROM seckill.unit_data WHERE pool_id = pool AND NOT is_spent
    ), claim AS (
        -- What the units say of each order, and what the order says of itself.
        SELECT order_sale_id AS sale_id, order_id, count(*) AS owned, 0 AS live,
               array_agg(label ORDER BY place)::text AS labels, NULL AS shown, false AS is_secret
        FROM unit WHERE order_id IS NOT NULL GROUP BY 1, 2
        UNION ALL
        SELECT o.sale_id, o.order_id, 0, o.quantity - o.returned, NULL, nullif(o.units::text, '{}'),
               s.unit_kind = 'vouchers' AND o.state = 'held'
        FROM seckill.sale_data s JOIN seckill.order_data o USING (sale_id)
        WHERE pool IN (s.sale_id, s.group_id) AND s.units_of = pool AND o.state IN ('held', 'confirmed')
    ), wrong AS (
        SELECT count(*) AS orders, min(order_id) AS example
        FROM (SELECT order_id FROM claim GROUP BY sale_id, order_id
              HAVING sum(owned) <> sum(live)
                  OR max(shown COLLATE "C") IS DISTINCT FROM
                     CASE WHEN NOT bool_or(is_secret) THEN max(labels COLLATE "C") END) w
    ), unhinted AS (
        SELECT seckill.row_of(place) FROM (SELECT place, lead(place) OVER (ORDER BY place) AS next FROM unit
                                           WHERE order_id IS NULL AND position IS NOT NULL) u
        WHERE next = place + 1
        EXCEPT SELECT row_id FROM seckill.block_hints WHERE pool_id = pool AND size = 2
    )
    SELECT problem, detail
    FROM wrong, (SELECT count(*) FROM unit WHERE order_id IS NULL) AS u (free),
         (SELECT coalesce(sum(available), 0) FROM seckill.lanes WHERE sale_id = pool) AS l (available),
         (SELECT count(*) FROM unhinted) AS h (hidden),
    LATERAL (VALUES
        (free <> available, 'free_units_mismatch',
         format('the lanes show %s available, but %s units are free', available, free)),
        (orders > 0, 'order_units_mismatch',
         format('orders that have other units than they should: %s, such as %s', orders, example)),
        (hidden > 0, 'hidden_seats', format('rows whose free seats no party would be given: %s', hidden))
    ) AS findings (is_found, problem, detail)
    WHERE is_found
$$;
COMMENT ON FUNCTION seckill.unit_problems IS 'private: a pool''s units, recounted against its lanes and orders';
