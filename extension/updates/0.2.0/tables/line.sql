-- The line's news, draws in steps, and offers that outlive their ticket.

ALTER TABLE IF EXISTS seckill.lines
    ADD announced_ids bigint[], ADD passed_ids bigint[], ADD passed_at timestamptz, ADD telling text,
    ADD telling_ids bigint[], ADD told_through text COLLATE "C";
ALTER TABLE IF EXISTS seckill.entry_data ADD earlier_offers jsonb;
ALTER TABLE IF EXISTS seckill.draw_data ADD stage text, ADD read_through text COLLATE "C";
DROP INDEX IF EXISTS seckill.sale_data_lines, seckill.draw_data_due;
