-- Each has an event trigger, for whose sake it would stay.
DROP FUNCTION IF EXISTS seckill.complete_signatures, seckill.complete_accesses CASCADE;
