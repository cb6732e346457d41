-- Grants that were written for 0.1.0: in its dumps, in a shop's scripts and in updates/after.sql.

CREATE OR REPLACE FUNCTION seckill.complete_signatures() RETURNS event_trigger
LANGUAGE c AS 'MODULE_PATHNAME', 'seckill_complete_signatures';
COMMENT ON FUNCTION seckill.complete_signatures
IS 'private: lets GRANT and REVOKE name a function by the arguments that it was released with';

CREATE OR REPLACE VIEW seckill.access AS
SELECT true AS sell, true AS settle, true AS manage, true AS accounts;
COMMENT ON VIEW seckill.access IS 'private: what seckill.accesses was called in 0.1.0';

-- The role gains only what 0.1.0 did not have, so that what a shop revoked by hand stays revoked.
CREATE OR REPLACE FUNCTION seckill.complete_accesses() RETURNS event_trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    released CONSTANT text := '(?x) ^seckill$
        | ^seckill\.(sales|orders|consumers|changes|stats|clock\(\)|call_counts\(\))$
        | \.seckill_execute\(bigint,(pg_catalog.text|bigint),
        | \.seckill_(execute_batch|sold_out|result|challenge|expose|release|confirm|cancel|extend
                    |expire|subscribe|unsubscribe|events|acknowledge|create_sale|alter_sale|restock
                    |pause|resume|close|drop_sale|check|reset_cache|grant|revoke
                    |account_(attempt|retract|register|change_password|login|drop)
                    |session_(open|find|close))\(';
    mark record;
    added text;
BEGIN
    FOR mark IN SELECT attname::text AS access, grantee::regrole AS role
                FROM pg_attribute, aclexplode(attacl)
                WHERE attrelid = 'seckill.access'::regclass AND grantee <> 0
    LOOP
        LOCK TABLE seckill.accesses IN SHARE UPDATE EXCLUSIVE MODE; -- as in set_access()
        EXECUTE format('REVOKE SELECT (%1$I) ON seckill.access FROM %2$s;
                        GRANT SELECT (%1$I) ON seckill.accesses TO %2$s', mark.access, mark.role);
        FOR added IN SELECT privilege FROM seckill.privileges
                     WHERE mark.access = ANY (accesses) AND identity !~ released
        LOOP
            EXECUTE format('GRANT %s TO %s', added, mark.role);
        END LOOP;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill.complete_accesses
IS 'private: turns an access that was granted in 0.1.0 into the present one';

CREATE EVENT TRIGGER seckill_complete_signatures ON ddl_command_start
WHEN TAG IN ('GRANT', 'REVOKE') EXECUTE FUNCTION seckill.complete_signatures();
COMMENT ON EVENT TRIGGER seckill_complete_signatures IS 'private: for grants written for 0.1.0';

CREATE EVENT TRIGGER seckill_complete_accesses ON ddl_command_end
WHEN TAG IN ('GRANT') EXECUTE FUNCTION seckill.complete_accesses();
COMMENT ON EVENT TRIGGER seckill_complete_accesses IS 'private: for grants written for 0.1.0';

