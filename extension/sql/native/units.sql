-- How the C calls seckill.follow_orders(). A try of the C is no subtransaction, so this is one.

CREATE OR REPLACE FUNCTION seckill.try_following(change text, restock boolean, sale_ids bigint[],
    order_ids bigint[], basket_ids bigint[], quantities int[], are_held boolean[],
    OUT lists text[], OUT in_the_way tid)
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    lists := seckill.follow_orders(change, restock, sale_ids, order_ids, basket_ids, quantities, are_held);
EXCEPTION WHEN SQLSTATE 'SK001' THEN
    in_the_way := seckill.unit_in_the_way(SQLERRM);
END
$$;
COMMENT ON FUNCTION seckill.try_following IS 'private: the orders'' new units, or else the row that is in the way';
