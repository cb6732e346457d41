-- What a shop has built on the released version. It must also load into a new installation.

SELECT seckill_grant(('may_' || access)::regrole, access)
FROM unnest('{sell,settle,manage,accounts}'::text[]) access;
SELECT seckill_grant('gateway', 'sell'), seckill_grant('gateway', 'accounts'), seckill_grant('operator', 'manage');

-- Grants made by hand: passed on by their holder, on columns, to everyone, and one taken away. Each
-- is for all functions of a name, since their arguments differ between versions.
CREATE PROCEDURE pg_temp.for_each(function_name name, statement text) LANGUAGE plpgsql AS $$
DECLARE
    f record;
BEGIN
    FOR f IN SELECT oid::regprocedure, pronamespace::regnamespace::text AS schema
             FROM pg_proc WHERE proname = function_name
    LOOP
        EXECUTE format(statement, 'EXECUTE ON FUNCTION ' || f.oid);
        IF f.schema = 'seckill_definer' AND statement ~ '^GRANT' AND current_user = session_user THEN
            EXECUTE replace(format(statement, 'USAGE ON SCHEMA seckill_definer'), 'WITH GRANT OPTION', '');
        END IF;
    END LOOP;
END
$$;
GRANT USAGE ON SCHEMA seckill TO "shop's app", kiosk, analyst;
SELECT 'GRANT USAGE ON SCHEMA seckill_definer TO kiosk' WHERE to_regnamespace('seckill_definer') IS NOT NULL \gexec
CALL pg_temp.for_each('seckill_execute', $$GRANT %s TO "shop's app" WITH GRANT OPTION$$);
SET ROLE "shop's app";
CALL pg_temp.for_each('seckill_execute', 'GRANT %s TO kiosk');
RESET ROLE;
CALL pg_temp.for_each('seckill_restock', $$GRANT %s TO "shop's app"$$);
GRANT SELECT (sale_id, quantity) ON seckill.orders TO analyst;
GRANT SELECT ON seckill.change_data TO analyst;
CALL pg_temp.for_each('seckill_sold_out', 'GRANT %s TO PUBLIC');
SELECT seckill_grant('webhook', 'settle');
CALL pg_temp.for_each('seckill_cancel', 'REVOKE %s FROM webhook');

-- None of ours may fall under these.
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO stranger;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO stranger;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO stranger;

CREATE SCHEMA shop;
GRANT USAGE ON SCHEMA shop TO PUBLIC;
GRANT CREATE ON SCHEMA shop TO may_sell;

CREATE VIEW shop.takings AS
SELECT name, sum(o.price * quantity) AS takings
FROM seckill.sales JOIN seckill.orders o USING (sale_id) WHERE o.state = 'confirmed' GROUP BY name;

CREATE VIEW shop.shelf WITH (security_barrier) AS
SELECT sale_id, seckill_sold_out(sale_id) AS is_gone FROM seckill.sales;
CREATE VIEW shop.gift AS SELECT result FROM seckill_execute(4, 'the mayor');
GRANT SELECT ON shop.gift TO kiosk;
CREATE MATERIALIZED VIEW shop.last_audit AS SELECT * FROM seckill_check() WITH NO DATA;

CREATE FUNCTION shop.buy(buyer text) RETURNS seckill.outcome
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog
BEGIN ATOMIC
    SELECT * FROM seckill_execute(4, buyer, request_id => 'till');
END;
ALTER FUNCTION shop.buy OWNER TO may_sell;
COMMENT ON FUNCTION shop.buy IS 'the till';

CREATE FUNCTION shop.buy_later(buyer text) RETURNS seckill.outcome
LANGUAGE plpgsql AS 'BEGIN RETURN public.seckill_execute(4, buyer, NULL, 1, NULL); END';

CREATE PROCEDURE shop.deliver(units int)
BEGIN ATOMIC
    SELECT seckill_restock(4, units);
END;

CREATE TABLE shop.receipts (outcome seckill.outcome);
