-- The clock.

-- Declared stable, because a volatile column would keep the planner from flattening a view.
CREATE OR REPLACE FUNCTION seckill.clock() RETURNS timestamptz
LANGUAGE internal STABLE PARALLEL SAFE AS 'clock_timestamp';
COMMENT ON FUNCTION seckill.clock IS 'private: the present time, for the views';

