-- What DROP EXTENSION seckill CASCADE does for the other edition.

CREATE OR REPLACE PROCEDURE seckill.uninstall()
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET client_min_messages = warning AS $$
BEGIN
    EXECUTE (SELECT format('DROP ROUTINE %s CASCADE', string_agg(objid::regprocedure::text, ', '))
             FROM seckill.members WHERE classid = 'pg_proc'::regclass);
    DROP SCHEMA seckill, seckill_http, seckill_definer CASCADE;
END
$$;
COMMENT ON PROCEDURE seckill.uninstall
IS 'private: removes the plain edition, with every sale and order';

