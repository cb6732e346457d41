-- What the parts of seckill_health() share. None reads more than is overdue or scheduled.

CREATE OR REPLACE VIEW seckill.finding AS
SELECT NULL::text AS severity, NULL::bigint AS sale_id, NULL::text AS problem, NULL::text AS detail,
       NULL::text AS remedy;
COMMENT ON VIEW seckill.finding IS 'private: the type of a row of seckill_health()';

CREATE OR REPLACE FUNCTION seckill.patience() RETURNS interval
LANGUAGE sql IMMUTABLE RETURN interval '5 seconds';
COMMENT ON FUNCTION seckill.patience IS 'private: how late the database''s own work may be';

CREATE OR REPLACE FUNCTION seckill.since(moment timestamptz) RETURNS text
LANGUAGE sql STABLE RETURN round(extract(epoch FROM seckill.clock() - moment)) || ' s';
COMMENT ON FUNCTION seckill.since IS 'private: how long ago that was, for a message';
