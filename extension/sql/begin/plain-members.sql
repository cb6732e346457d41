-- What belongs to this edition. No catalog records it, so it goes by schema and name.

CREATE OR REPLACE VIEW seckill.edition AS SELECT '@version@' AS version, '@extschema@' AS schema;
COMMENT ON VIEW seckill.edition IS 'private: which script installed the plain edition';

CREATE OR REPLACE VIEW seckill.members (classid, objid) AS
WITH ours AS (SELECT tableoid, oid FROM pg_namespace
              WHERE nspname IN ('seckill', 'seckill_http', 'seckill_definer'))
SELECT tableoid, oid FROM ours
UNION ALL
SELECT tableoid, oid FROM pg_class
WHERE relnamespace IN (SELECT oid FROM ours) AND relkind IN ('r', 'v', 'S')
UNION ALL
SELECT tableoid, oid FROM pg_type WHERE typnamespace IN (SELECT oid FROM ours)
UNION ALL
SELECT tableoid, oid FROM pg_proc WHERE pronamespace IN (SELECT oid FROM ours)
UNION ALL
SELECT tableoid, oid FROM pg_proc
WHERE pronamespace = '@extschema@'::regnamespace
  AND proowner = (SELECT nspowner FROM pg_namespace WHERE nspname = 'seckill')
  AND proname = ANY (string_to_array('@functions@', ' ')::name[]);
COMMENT ON VIEW seckill.members IS 'private: the edition''s objects';
