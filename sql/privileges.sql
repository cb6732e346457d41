-- Who may do what.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

CREATE ROLE regress_stranger;
CREATE ROLE regress_seller;
CREATE ROLE regress_settler;
CREATE ROLE "regress_Manager's";

-- Default privileges do not reach into the extension.
DROP EXTENSION seckill;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_stranger;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO regress_stranger;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO regress_stranger;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO regress_stranger;
CREATE EXTENSION seckill;

-- All that a role can call, read or write, but for built-in accounts and the routes.
PREPARE rights (name) AS
SELECT DISTINCT ('call ' || proname) COLLATE "C"
FROM pg_proc JOIN seckill.members ON (classid, objid) = (tableoid, oid)
WHERE has_function_privilege($1, oid, 'EXECUTE') AND proname !~ '^(seckill_)?(account|session)_'
  AND pronamespace <> 'seckill_http'::regnamespace
UNION
SELECT lower(privilege) || ' ' || relname
FROM pg_class JOIN seckill.members ON (classid, objid) = (tableoid, oid),
     unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE,TRIGGER}'::text[]) privilege
WHERE has_table_privilege($1, oid, privilege)
UNION
SELECT 'create in ' || nspname FROM pg_namespace
WHERE nspname ~ '^seckill' AND has_schema_privilege($1, oid, 'CREATE')
ORDER BY 1;
EXECUTE rights('public');
EXECUTE rights('regress_stranger');

-- Access to accounts gives none to sales.
SELECT seckill_grant('regress_stranger', 'accounts');
EXECUTE rights('regress_stranger');

SELECT seckill_grant('regress_seller', 'sell'), seckill_grant('regress_settler', ' Settle '),
       seckill_grant($$"regress_Manager's"$$, 'manage');
EXECUTE rights('regress_seller');
EXECUTE rights('regress_settler');

-- A manager has all that is public, and of the rest only what a view or the router calls.
SELECT identity, description ~ '^private' AS is_private
FROM seckill.members, pg_identify_object(classid, objid, 0), pg_description
WHERE (classoid, objoid, objsubid) = (classid, objid, 0) AND schema <> 'seckill_http'
  AND (description ~ '^private' AND schema = 'seckill')
      = CASE type WHEN 'function' THEN has_function_privilege($$regress_Manager's$$, objid, 'EXECUTE')
                  WHEN 'view' THEN has_table_privilege($$regress_Manager's$$, objid, 'SELECT')
                  WHEN 'table' THEN has_table_privilege($$regress_Manager's$$, objid, 'SELECT') END
ORDER BY identity COLLATE "C";

-- Every access may call the routes, and none of them runs as its owner.
SELECT role, bool_and(has_schema_privilege(role, pronamespace, 'USAGE')
                      AND has_function_privilege(role, oid, 'EXECUTE')) AS calls_all,
       bool_or(has_function_privilege(role, oid, 'EXECUTE')) AS calls_any, bool_or(prosecdef)
FROM pg_proc, unnest('{public,regress_seller,regress_settler,regress_stranger}'::name[]) role
WHERE pronamespace = 'seckill_http'::regnamespace GROUP BY role ORDER BY role;

-- Each access is enough for its work, and a change is recorded under the role that made it.
SET ROLE "regress_Manager's";
SELECT seckill_create_sale(1, 'Kettle', 5, hold => '1 hour', gate => 'token');
SELECT seckill_restock(1, 1), seckill_pause(1), seckill_resume(1), seckill_alter_sale(1, price => 1);
SELECT DISTINCT changed_by FROM seckill.changes;
SELECT count(*) FROM seckill.stats;
SELECT * FROM seckill_check();
SELECT * FROM seckill.secrets;
SELECT seckill.sign_token(1, 'ann');

SET ROLE regress_settler;
SELECT seckill_subscribe('mail');
SELECT seckill_execute(1, 'ann');

SET ROLE regress_seller;
SELECT state, seckill_sold_out(1) FROM seckill.sales;
SELECT result FROM seckill_challenge(1, 'ann');
SELECT e.result FROM unnest('{ann,bob}'::text[]) buyer, seckill_expose(1, buyer),
                     seckill_execute(1, buyer, token) e;
SELECT state FROM seckill_result(1, 'ann');
SELECT seckill_release(1, 2, 'bob');
SELECT seckill_confirm(1, 1);
SELECT * FROM seckill.orders;
SELECT seckill_grant('regress_seller', 'manage');

SET ROLE regress_settler;
SELECT seckill_extend(1, 1, '2100-01-01'), seckill_confirm(1, 1), seckill_cancel(1, 1),
       seckill_expire();
SELECT count(*) FROM seckill.orders;
SELECT seckill_acknowledge('mail', max(event_id)) FROM seckill_events('mail');
SELECT lag FROM seckill.consumers;
UPDATE seckill.orders SET state = 'confirmed';

SET ROLE regress_stranger;
SELECT seckill_execute(1, 'ann');
SELECT seckill_sold_out(1);
RESET ROLE;

-- Revoking one access leaves another whole, and revoking the last leaves nothing.
SELECT seckill_grant('regress_seller', 'manage'), seckill_revoke('regress_seller', 'manage'),
       seckill_revoke('regress_seller', 'settle');
EXECUTE rights('regress_seller');
SELECT seckill_revoke('regress_seller', 'sell');
EXECUTE rights('regress_seller');
DROP ROLE regress_seller;

SELECT seckill_grant('regress_stranger', 'everything');
SELECT seckill_grant('regress_stranger', NULL);
SELECT seckill_grant(NULL, 'sell');
SELECT seckill_grant('-', 'sell');

-- Every function that runs as the owner fixes its search path.
SELECT proname FROM pg_proc JOIN seckill.members ON (classid, objid) = (tableoid, oid)
WHERE prosecdef AND ('search_path=pg_catalog, pg_temp' = ANY (proconfig)) IS NOT TRUE;

DROP OWNED BY regress_stranger, regress_settler, "regress_Manager's";
DROP ROLE regress_stranger, regress_settler, "regress_Manager's";
