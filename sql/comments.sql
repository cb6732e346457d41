-- Every object is described, and is where it belongs.
\set SHOW_CONTEXT never
\a \t
DROP EXTENSION seckill;
CREATE EXTENSION seckill;

-- Without a comment. Array types and the row types of tables have none of their own.
SELECT pg_describe_object(classid, objid, 0)
FROM seckill.members
WHERE NOT EXISTS (SELECT FROM pg_description WHERE (classoid, objoid, objsubid) = (classid, objid, 0))
  AND NOT EXISTS (SELECT FROM pg_type t LEFT JOIN pg_class c ON c.oid = typrelid
                  WHERE (t.tableoid, t.oid) = (classid, objid) AND (typelem <> 0 OR relkind <> 'c'));

-- Outside our schemas there are only functions with the prefix.
SELECT DISTINCT type, schema, identity ~ '^public\.seckill_'
FROM seckill.members, pg_identify_object(classid, objid, 0) WHERE schema !~ '^seckill';

-- Everything is marked as private but those functions, the views of the manual, and these.
SELECT type, identity
FROM seckill.members, pg_identify_object(classid, objid, 0), pg_description
WHERE (classoid, objoid, objsubid) = (classid, objid, 0) AND description !~ '^private: '
  AND (type, schema) IS DISTINCT FROM ('function', 'public')
  AND (type, schema) IS DISTINCT FROM ('view', 'seckill')
ORDER BY identity COLLATE "C";

-- The sale is part of every unique key of a table about sales.
SELECT indexrelid::regclass FROM pg_index JOIN pg_attribute ON attrelid = indrelid
WHERE indrelid IN (SELECT objid FROM seckill.members) AND attname = 'sale_id' AND indisunique
  AND attnum <> ALL (indkey) AND indrelid::regclass::text NOT IN ('seckill.event_runs', 'seckill.refund_data', 'seckill.delivery_data');
