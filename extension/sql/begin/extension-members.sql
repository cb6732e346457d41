-- What belongs to the extension.

CREATE OR REPLACE VIEW seckill.members AS
SELECT d.classid, d.objid
FROM pg_depend d JOIN pg_extension e ON e.oid = d.refobjid
WHERE d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND e.extname = 'seckill';
COMMENT ON VIEW seckill.members IS 'private: the extension''s objects';

