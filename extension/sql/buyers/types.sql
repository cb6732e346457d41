-- Wherever a public function needs a buyer_id, that may be a bigint or a uuid too, and stands for its
-- text. seckill_execute() is hot, and has these forms in the engine.
--
-- Lists of buyers stay text[]: beside a second array type, '{ann,bob}' would be ambiguous.

DO $$
DECLARE
    f record;
BEGIN
    FOR f IN
        SELECT p.*, type, obj_description(p.oid, 'pg_proc') AS comment,
               regexp_replace(pg_get_function_arguments(p.oid), buyer, 'buyer_id ' || type) AS parameters,
               regexp_replace(pg_get_function_identity_arguments(p.oid), buyer, 'buyer_id ' || type)
                   AS identity,
               (SELECT string_agg('$' || n || CASE proargnames[n] WHEN 'buyer_id' THEN '::text' ELSE '' END,
                                  ', ' ORDER BY n)
                FROM generate_series(1, pronargs) n) AS passed
        FROM pg_proc p JOIN seckill.members ON (classid, objid) = (p.tableoid, p.oid),
             (VALUES ($re$\mbuyer_id text(?=,|$)$re$)) AS pattern (buyer),
             unnest('{bigint,uuid}'::text[]) type
        WHERE pronamespace = '@extschema@'::regnamespace AND prokind = 'f'
          AND proname <> 'seckill_execute' AND 'buyer_id' = ANY (proargnames[:pronargs - pronargdefaults])
          AND pg_get_function_arguments(p.oid) ~ buyer
        ORDER BY p.oid, type
    LOOP
        EXECUTE format(
            'CREATE OR REPLACE FUNCTION %1$s.%2$I(%3$s) RETURNS %4$s LANGUAGE sql %5$s %6$s
             BEGIN ATOMIC SELECT * FROM %1$s.%2$I(%7$s); END',
            f.pronamespace::regnamespace, f.proname, f.parameters, pg_get_function_result(f.oid),
            CASE f.provolatile WHEN 's' THEN 'STABLE' END,
            CASE WHEN f.proretset THEN 'ROWS ' || f.prorows END, f.passed);
        EXECUTE format('COMMENT ON FUNCTION %s.%I(%s) IS %L', f.pronamespace::regnamespace, f.proname,
                       f.identity, f.comment);
    END LOOP;
END
$$;
