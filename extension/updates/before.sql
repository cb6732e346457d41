-- An update is this file, the old version's changes to the tables, the parts of the install script,
-- its changes to the rows, after.sql and grants.sql. So a function is written once, and may change its
-- arguments or go. Both editions update in this way.
--
-- Here the old functions and private views are moved out of the parts' way, into a scratch schema.
-- They cannot be dropped yet, since views and functions of the shop's may depend on them.

-- So that every name that is written down here has its schema.
SELECT set_config('seckill_update.path', current_setting('search_path'), true);
SET LOCAL search_path = pg_catalog, pg_temp;

-- New objects get the owner of the old ones, whichever superuser runs the update.
SELECT set_config('seckill_update.role', current_setting('role'), true);
SELECT set_config('role', rolname, true)
FROM pg_namespace JOIN pg_roles r ON r.oid = nspowner
WHERE nspname = 'seckill' AND rolsuper AND rolname <> current_user;

CREATE SCHEMA seckill_update;

CREATE PROCEDURE seckill_update.alter_extension(action text, object text) LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_extension WHERE extname = 'seckill') THEN
        EXECUTE format('ALTER EXTENSION seckill %s %s', action, object);
    END IF;
END
$$;

-- The parts make those of our triggers that are still wanted.
DO $$
DECLARE
    ours record;
BEGIN
    FOR ours IN SELECT tgname, tgrelid::regclass FROM pg_trigger
                WHERE ('pg_proc'::regclass, tgfoid) IN (TABLE seckill.members)
                  AND ('pg_class'::regclass, tgrelid) IN (TABLE seckill.members)
    LOOP
        EXECUTE format('DROP TRIGGER %I ON %s', ours.tgname, ours.tgrelid);
    END LOOP;
END
$$;

CREATE TABLE seckill_update.objects AS
SELECT classid, objid, o.identity, upper(o.type) AS kind,
       o.type IN ('function', 'procedure')
           OR o.type = 'view' AND obj_description(objid, 'pg_class') ~ '^private' AS is_replaced
FROM seckill.members, pg_identify_object(classid, objid, 0) o
WHERE o.identity !~ '^seckill_update';

-- A grant goes by its object's name, without the arguments. They are in the order of each list, where
-- whoever was given a grant option precedes their grants.
CREATE TABLE seckill_update.grants AS
SELECT row_number() OVER (ORDER BY kind <> 'SCHEMA', objid, column_name NULLS FIRST, n) AS n,
       kind, split_part(identity, '(', 1) AS name, column_name, privilege_type, grantee, is_grantable,
       nullif(grantor, owner) AS grantor,
       identity ~ '^seckill[.]access(es)?$' AND column_name IS NOT NULL AS is_access
FROM seckill_update.objects
     JOIN (SELECT tableoid, oid, proowner, proacl, NULL FROM pg_proc
           UNION ALL
           SELECT tableoid, oid, nspowner, nspacl, NULL FROM pg_namespace
           UNION ALL
           SELECT tableoid, oid, relowner, relacl, NULL FROM pg_class
           UNION ALL
           SELECT c.tableoid, c.oid, relowner, attacl, attname::text
           FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND NOT attisdropped
     ) AS lists (classid, objid, owner, list, column_name) USING (classid, objid),
     aclexplode(list) WITH ORDINALITY AS item (grantor, grantee, privilege_type, is_grantable, n)
WHERE grantee <> owner;

-- What the shop has revoked by hand from a role with an access.
CREATE TABLE seckill_update.withheld AS
SELECT grantee, substring(p.privilege FROM ' ([^ (]+)(?:[(]|$)') AS name
FROM seckill_update.grants JOIN seckill.privileges p ON is_access AND column_name = ANY (p.accesses)
EXCEPT
SELECT grantee, name FROM seckill_update.grants;

-- Whatever uses those objects, with the definition that will turn it to their successors.
CREATE TABLE seckill_update.users AS
SELECT d.refclassid, d.refobjid, u.*,
       (u.classid, u.objid) IN (SELECT classid, objid FROM seckill_update.objects) AS is_ours,
       EXISTS (SELECT FROM pg_depend m
               WHERE (m.classid, m.objid, m.deptype) = (u.classid, u.objid, 'e')) AS is_in_extension
FROM pg_depend d
     JOIN seckill_update.objects o ON (o.classid, o.objid) = (d.refclassid, d.refobjid)
     LEFT JOIN LATERAL (
         SELECT c.tableoid, c.oid, relowner, 'VIEW ' || c.oid::regclass,
                format('CREATE OR REPLACE VIEW %s %s AS %s', c.oid::regclass,
                       'WITH (' || array_to_string(reloptions, ', ') || ')',
                       pg_get_viewdef(c.oid))
         FROM pg_rewrite r JOIN pg_class c ON c.oid = ev_class
         WHERE (r.tableoid, r.oid) = (d.classid, d.objid) AND ev_type = '1' AND relkind = 'v'
         UNION ALL
         SELECT tableoid, oid, proowner, 'ROUTINE ' || oid::regprocedure, pg_get_functiondef(oid)
         FROM pg_proc WHERE (tableoid, oid) = (d.classid, d.objid) AND prokind <> 'a'
     ) AS u (classid, objid, owner, name, definition) ON true
WHERE is_replaced AND d.deptype = 'n';

-- A materialized view, an index, another extension or what we may not change cannot be turned to a
-- new object. What they use stays where it is, and the parts replace it in place.
UPDATE seckill_update.objects SET is_replaced = false
WHERE (classid, objid) IN (SELECT refclassid, refobjid FROM seckill_update.users
                           WHERE definition IS NULL
                              OR NOT is_ours AND (is_in_extension OR NOT pg_has_role(owner, 'USAGE')));

-- A function that stayed for the sake of its users must not gain a rival. Make also calls this before
-- each comment on a public function, which would fail with no word of the cause.
CREATE PROCEDURE seckill_update.refuse_rivals() LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    old record;
BEGIN
    FOR old IN
        SELECT o.identity, pg_describe_object(d.classid, d.objid, d.objsubid) AS used_by
        FROM seckill_update.objects o
             JOIN pg_proc p ON (p.tableoid, p.oid) = (o.classid, o.objid)
             JOIN pg_proc rival USING (proname, pronamespace)
             JOIN pg_depend d ON (d.refclassid, d.refobjid) = (o.classid, o.objid)
        WHERE NOT o.is_replaced AND d.deptype = 'n'
          AND rival.proargtypes::text LIKE p.proargtypes::text || ' %'
          AND rival.pronargs - rival.pronargdefaults <= p.pronargs
    LOOP
        RAISE dependent_objects_still_exist USING
            MESSAGE = format('cannot update function %s because %s depends on it',
                                        old.identity, old.used_by),
            HINT = 'Drop that object, and create it again after the update.';
    END LOOP;
END
$$;

-- Functions first, since a view may be the type of an argument. Namesakes cannot share a schema.
DO $$
DECLARE
    old record;
BEGIN
    FOR old IN SELECT * FROM seckill_update.objects WHERE is_replaced ORDER BY kind LOOP
        CALL seckill_update.alter_extension('DROP', old.kind || ' ' || old.identity);
        IF old.identity ~ '^seckill_(http|definer)[.]' THEN
            EXECUTE format('ALTER %s %s RENAME TO %I', old.kind, old.identity, 'old_' || old.objid);
        END IF;
        EXECUTE format('ALTER %s %s SET SCHEMA seckill_update', old.kind,
                       (pg_identify_object(old.classid, old.objid, 0)).identity);
    END LOOP;
END
$$;

-- Or the parts would seal them and mark them for pg_dump.
CALL seckill_update.alter_extension('DROP', 'TABLE seckill_update.objects');
CALL seckill_update.alter_extension('DROP', 'TABLE seckill_update.grants');
CALL seckill_update.alter_extension('DROP', 'TABLE seckill_update.withheld');
CALL seckill_update.alter_extension('DROP', 'TABLE seckill_update.users');
CALL seckill_update.alter_extension('DROP', 'PROCEDURE seckill_update.alter_extension');
CALL seckill_update.alter_extension('DROP', 'PROCEDURE seckill_update.refuse_rivals');
CALL seckill_update.alter_extension('DROP', 'SCHEMA seckill_update');

SELECT set_config('search_path', current_setting('seckill_update.path'), true);

