-- The last step of an update. The seal has revoked everything, so the shop's grants are made again, by
-- whoever made them, and a role with an access gains what is new in it.

-- A restore of the plain edition may have opened it to everyone, or to the roles of default privileges.
-- They show by being able to call seckill_grant() with no right to. They keep only their accesses.
DELETE FROM seckill_update.grants
WHERE NOT is_access AND grantee IN (
    SELECT grantee FROM seckill_update.grants
    WHERE name LIKE '%.seckill\_grant'
      AND (grantee = 0 OR grantee IN (SELECT (aclexplode(defaclacl)).grantee FROM pg_default_acl))
    EXCEPT
    SELECT grantee FROM seckill_update.grants WHERE is_access AND column_name = 'manage');

CREATE TABLE seckill_update.statements AS
WITH objects AS MATERIALIZED (
    SELECT o.identity, CASE WHEN o.type IN ('view', 'table') THEN 'TABLE' ELSE upper(o.type) END AS kind,
           split_part(o.identity, '(', 1) AS name, objid
    FROM seckill.members, pg_identify_object(classid, objid, 0) o WHERE o.type <> 'type'
), by_hand AS (
    -- In the plain edition, a public function is of no use without its namesake.
    SELECT g.*, o.kind || ' ' || o.identity AS object, o.name ~ '^seckill_definer' AS needs_schema
    FROM seckill_update.grants g
         JOIN objects o ON o.name IN (CASE WHEN is_access THEN 'seckill.accesses' ELSE g.name END,
                                      'seckill_definer.' || split_part(g.name, '.', 2))
    WHERE (g.kind IN ('FUNCTION', 'PROCEDURE')) = (o.kind IN ('FUNCTION', 'PROCEDURE'))
      AND (column_name IS NULL OR EXISTS (SELECT FROM pg_attribute
                                          WHERE (attrelid, attname) = (o.objid, column_name)))
), all_grants (n, grantor, privilege, grantee, is_grantable) AS (
    SELECT 0, NULL::oid, p.privilege, grantee, false
    FROM seckill_update.grants g JOIN seckill.privileges p ON is_access AND column_name = ANY (p.accesses)
    WHERE NOT EXISTS (SELECT FROM seckill_update.withheld w
                      WHERE w.grantee = g.grantee
                        AND split_part(p.identity, '(', 1)
                            IN (w.name, 'seckill_definer.' || split_part(w.name, '.', 2)))
    UNION
    SELECT 0, NULL, 'USAGE ON SCHEMA seckill_definer', grantee, false FROM by_hand WHERE needs_schema
    UNION
    SELECT n, grantor, concat(privilege_type, ' (' || quote_ident(column_name) || ')', ' ON ', object),
           grantee, is_grantable
    FROM by_hand
)
SELECT n, CASE WHEN pg_has_role(grantor, 'MEMBER') THEN pg_get_userbyid(grantor) ELSE current_user END AS grantor,
       format('GRANT %s TO %s %s', privilege,
              CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
              CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END) AS statement
FROM all_grants;

CREATE PROCEDURE seckill_update.finish() LANGUAGE plpgsql SET client_min_messages = warning AS $$
DECLARE
    updater CONSTANT text := current_setting('role');
    granted record;
BEGIN
    FOR granted IN SELECT * FROM unnest(ARRAY(SELECT s FROM seckill_update.statements s ORDER BY n)) LOOP
        PERFORM set_config('role', granted.grantor, true);
        EXECUTE granted.statement;
    END LOOP;
    PERFORM set_config('role', updater, true);
    DROP TABLE seckill_update.objects, seckill_update.grants, seckill_update.withheld,
               seckill_update.users, seckill_update.statements;
    DROP PROCEDURE seckill_update.alter_extension, seckill_update.refuse_rivals, seckill_update.finish;
    DROP SCHEMA seckill_update;
END
$$;
CALL seckill_update.alter_extension('DROP', 'TABLE seckill_update.statements');
CALL seckill_update.alter_extension('DROP', 'PROCEDURE seckill_update.finish');

-- PostgreSQL takes what an extension's script grants to be part of the extension, and pg_dump would
-- leave it out from then on. So there a deferred trigger makes the grants, once the script has ended.
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'seckill') THEN
        CALL seckill_update.finish();
        RETURN;
    END IF;
    CREATE OR REPLACE FUNCTION pg_temp.seckill_finish() RETURNS trigger LANGUAGE plpgsql
    SET search_path = pg_catalog, pg_temp AS 'BEGIN CALL seckill_update.finish(); RETURN NULL; END';
    CREATE TEMP TABLE seckill_updated () ON COMMIT DROP;
    ALTER EXTENSION seckill DROP FUNCTION pg_temp.seckill_finish;
    ALTER EXTENSION seckill DROP TABLE pg_temp.seckill_updated;
    CREATE CONSTRAINT TRIGGER seckill_finish AFTER INSERT ON pg_temp.seckill_updated
    INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pg_temp.seckill_finish();
    ALTER TABLE pg_temp.seckill_updated ENABLE ALWAYS TRIGGER seckill_finish;
    SET CONSTRAINTS pg_temp.seckill_finish DEFERRED;
    INSERT INTO pg_temp.seckill_updated DEFAULT VALUES;
END
$$;

SELECT set_config('role', current_setting('seckill_update.role'), true);
