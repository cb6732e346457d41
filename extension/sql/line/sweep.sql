-- What the worker does, for wherever none runs.

CREATE OR REPLACE FUNCTION seckill_sweep() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
DECLARE
    -- A long draw comes first, so that no expired order stays locked while it runs.
    done bigint := seckill.make_draws();
BEGIN
    done := done + @extschema@.seckill_expire(NULL::bigint, NULL::int);
    FOR round IN 1 .. 10 LOOP
        done := done + seckill.serve_lines();
        EXIT WHEN NOT EXISTS (SELECT FROM seckill.current_lines WHERE stopped_by = 'bound');
    END LOOP;
    RETURN done;
END
$$;
COMMENT ON FUNCTION seckill_sweep
IS 'do what is due: expiry, draws, offers and admissions; returns how many';
