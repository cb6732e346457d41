
-- Puts the new objects in the place of the old. before.sql describes an update.

SET LOCAL search_path = pg_catalog, pg_temp;

-- The shop's views and functions turn to the new objects. A script may replace only what belongs to
-- its extension, so each does for a moment.
DO $$
DECLARE
    shops record;
BEGIN
    FOR shops IN
        SELECT DISTINCT u.name, u.definition
        FROM seckill_update.users u
             JOIN seckill_update.objects o ON (o.classid, o.objid) = (u.refclassid, u.refobjid)
        WHERE o.is_replaced AND NOT u.is_ours
    LOOP
        CALL seckill_update.alter_extension('ADD', shops.name);
        EXECUTE shops.definition;
        CALL seckill_update.alter_extension('DROP', shops.name);
    END LOOP;
END
$$;

-- The old objects go, each once its users have. CASCADE could take something of the shop's along.
DO $$
DECLARE
    old record;
    dropped int;
BEGIN
    LOOP
        dropped := 0;
        FOR old IN SELECT kind, o.identity
                   FROM seckill_update.objects, pg_identify_object(classid, objid, 0) o
                   WHERE is_replaced AND o.identity IS NOT NULL
        LOOP
            BEGIN
                EXECUTE format('DROP %s %s', old.kind, old.identity);
                dropped := dropped + 1;
            EXCEPTION WHEN dependent_objects_still_exist THEN
                NULL;
            END;
        END LOOP;
        EXIT WHEN dropped = 0;
    END LOOP;
END
$$;

CALL seckill_update.refuse_rivals();

