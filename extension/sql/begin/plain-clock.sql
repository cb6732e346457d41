-- The clock.

-- Declared stable, because a volatile column would keep the planner from flattening a view.
CREATE OR REPLACE FUNCTION seckill.clock() RETURNS timestamptz
LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1 AS 'BEGIN RETURN pg_catalog.clock_timestamp(); END';
COMMENT ON FUNCTION seckill.clock IS 'private: the present time, for the views';

