DROP EVENT TRIGGER IF EXISTS seckill_complete_signatures;
DROP EVENT TRIGGER IF EXISTS seckill_complete_accesses;
