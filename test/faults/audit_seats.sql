-- check: every live order has its own seats
-- Read from the orders alone, since seckill_check() compares them with the units.
SELECT sale_id, min(order_id) FROM orders, unnest(units) AS label
WHERE state IN ('held', 'confirmed') GROUP BY sale_id, label HAVING count(*) > 1
UNION ALL
SELECT sale_id, order_id FROM orders JOIN seckill.sales s USING (sale_id)
WHERE unit_kind = 'seats' AND cardinality(units) IS DISTINCT FROM quantity - returned;

-- check: an order kept the seats of its last acknowledged move, also through a late payment
SELECT * FROM (SELECT sale_id, order_id, (array_agg(key ORDER BY at DESC))[1] AS seats
               FROM told WHERE what = 'move' AND answer IN ('reseated', 'unknown')
               GROUP BY sale_id, order_id HAVING bool_and(answer = 'reseated')) t
LEFT JOIN orders o USING (sale_id, order_id) WHERE (o.units <@ t.seats::text[]) IS NOT TRUE;
