-- The tables of the line and its draw. extension/LINE.md says how they work together.
--
-- A line belongs to a group, or to a sale that is in none, and line_id is the id of that.

CREATE TABLE IF NOT EXISTS seckill.lines (
    line_id       bigint PRIMARY KEY,
    serving       bigint,
    served_at     timestamptz,
    has_entries   boolean NOT NULL DEFAULT false,
    stopped_by    text DEFAULT 'pace',
    announced_ids bigint[],
    passed_ids    bigint[],
    passed_at     timestamptz,
    telling       text,
    telling_ids   bigint[],
    told_through  text COLLATE "C"
) USING heap WITH (fillfactor = 50);
COMMENT ON TABLE seckill.lines IS 'private: how far each line has been served';
COMMENT ON COLUMN seckill.lines.served_at IS 'when the pace allowed the last one to be served';
COMMENT ON COLUMN seckill.lines.stopped_by
IS 'what the last sweep left someone waiting for: pace, its own bound, or a lock';
COMMENT ON COLUMN seckill.lines.announced_ids
IS 'the sales whose draw has made its first offers; NULL until an older version''s line is first swept';
COMMENT ON COLUMN seckill.lines.passed_ids
IS 'the sales that are over, and have had their pass; NULL likewise';
COMMENT ON COLUMN seckill.lines.passed_at IS 'when everybody was last told that the line is over';
COMMENT ON COLUMN seckill.lines.telling
IS 'the event that a pass is writing for telling_ids, which has come as far as the buyer told_through';

CREATE TABLE IF NOT EXISTS seckill.entry_data (
    line_id       bigint NOT NULL,
    entered_at    timestamptz NOT NULL,
    turn          bigint,
    order_id      bigint,
    is_amended    boolean NOT NULL DEFAULT false,
    buyer_id      text COLLATE "C" NOT NULL,
    ticket        text COLLATE "C" NOT NULL,
    listed_ticket text COLLATE "C",
    sale_ids      bigint[] NOT NULL,
    quantities    int[] NOT NULL,
    states        text[] NOT NULL,
    earlier_offers jsonb,
    PRIMARY KEY (line_id, buyer_id) WITH (deduplicate_items = off)
) USING heap;
CREATE INDEX IF NOT EXISTS entry_data_by_buyer ON seckill.entry_data (buyer_id);
CREATE INDEX IF NOT EXISTS entry_data_amended ON seckill.entry_data (line_id) WHERE is_amended;
COMMENT ON TABLE seckill.entry_data
IS 'private: a buyer''s ticket in a line, with a wish for each sale that they entered for';
COMMENT ON COLUMN seckill.entry_data.turn
IS 'the place less the number of tickets drawn; NULL for a drawn ticket until the row next changes';
COMMENT ON COLUMN seckill.entry_data.is_amended
IS 'changed between the opening and the draw, so the queue may lack a wish';
COMMENT ON COLUMN seckill.entry_data.earlier_offers
IS 'the entries of earlier tickets whose offers were unpaid when the buyer entered again';
COMMENT ON COLUMN seckill.entry_data.listed_ticket
IS 'the buyer''s ticket in the draw''s list; it never changes after the opening';

CREATE TABLE IF NOT EXISTS seckill.queue (
    sale_id  bigint NOT NULL,
    turn     bigint NOT NULL,
    quantity int NOT NULL,
    buyer_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, quantity, turn) WITH (deduplicate_items = off)
) USING heap;
COMMENT ON TABLE seckill.queue IS 'private: the wishes that have a turn and wait for it';

CREATE TABLE IF NOT EXISTS seckill.arrivals (
    line_id   bigint NOT NULL,
    last_turn bigint NOT NULL,
    PRIMARY KEY (line_id, last_turn)
) USING heap;
COMMENT ON TABLE seckill.arrivals IS 'private: the turns given out at the back of each line';

-- Entering only inserts here, and the sweep folds the rows into one. The key is random so that new
-- index entries take the room of dead ones.
CREATE TABLE IF NOT EXISTS seckill.line_counts (
    line_id bigint NOT NULL,
    sale_id bigint NOT NULL,
    waiting bigint NOT NULL,
    part    uuid NOT NULL DEFAULT gen_random_uuid(),
    PRIMARY KEY (line_id, sale_id, part)
) USING heap;
COMMENT ON TABLE seckill.line_counts IS 'private: how many wait, as the sum of a few rows';

CREATE TABLE IF NOT EXISTS seckill.draw_data (
    line_id        bigint PRIMARY KEY,
    due_at         timestamptz NOT NULL,
    drawn_at       timestamptz,
    entries        bigint,
    written_by     xid8,
    is_closed      boolean NOT NULL DEFAULT false,
    secret         text NOT NULL,
    beacon         text,
    entries_digest text,
    beacon_value   text,
    seed           text,
    stage          text,
    read_through   text COLLATE "C"
) USING heap;
CREATE INDEX IF NOT EXISTS draw_data_undrawn ON seckill.draw_data (due_at) WHERE seed IS NULL;
COMMENT ON TABLE seckill.draw_data IS 'private: the rows behind seckill.draws';
COMMENT ON COLUMN seckill.draw_data.due_at IS 'starts_at as the entrants were told it';
COMMENT ON COLUMN seckill.draw_data.stage
IS 'of a draw that is under way: tickets, list, lots or places. The first and third go by read_through.';
COMMENT ON COLUMN seckill.draw_data.written_by IS 'the transaction that took the draw''s last step';

CREATE TABLE IF NOT EXISTS seckill.draw_piles (
    line_id    bigint NOT NULL,
    pile       int NOT NULL,
    cards      int NOT NULL,
    part       uuid NOT NULL DEFAULT gen_random_uuid(),
    lots       bytea[],
    tickets    bytea[] NOT NULL,
    buyer_ids  text[],
    sale_ids   bigint[],
    quantities int[],
    PRIMARY KEY (line_id, pile, part)
) USING heap WITH (toast_tuple_target = 8160);
-- Random bytes do not compress.
ALTER TABLE seckill.draw_piles ALTER lots SET STORAGE EXTERNAL, ALTER tickets SET STORAGE EXTERNAL;
COMMENT ON TABLE seckill.draw_piles IS 'private: what a draw that is under way has yet to sort';

CREATE TABLE IF NOT EXISTS seckill.ticket_pages (
    line_id     bigint NOT NULL,
    last_ticket text COLLATE "C" NOT NULL,
    tickets     bytea NOT NULL,
    PRIMARY KEY (line_id, last_ticket)
) USING heap WITH (toast_tuple_target = 8160);
COMMENT ON TABLE seckill.ticket_pages IS 'private: the text of a frozen list, in pieces';

CREATE TABLE IF NOT EXISTS seckill.place_pages (
    line_id     bigint NOT NULL,
    first_place bigint NOT NULL,
    last_lot    bytea NOT NULL,
    tickets     bytea NOT NULL,
    PRIMARY KEY (line_id, last_lot)
) USING heap WITH (toast_tuple_target = 8160);
COMMENT ON TABLE seckill.place_pages IS 'private: the drawn tickets in order of place, in pieces';
COMMENT ON COLUMN seckill.place_pages.last_lot IS 'the digest that gave the last ticket its place';

-- Rows are only inserted and deleted, so nobody waits here, and a chore may have many.
CREATE TABLE IF NOT EXISTS seckill.chores (
    due_at      timestamptz NOT NULL,
    sale_id     bigint NOT NULL,
    stuck_since timestamptz,
    part        uuid NOT NULL DEFAULT gen_random_uuid(),
    kind        text NOT NULL,
    error       text,
    PRIMARY KEY (due_at, sale_id, part)
) USING heap;
CREATE INDEX IF NOT EXISTS chores_by_sale ON seckill.chores (sale_id);
COMMENT ON TABLE seckill.chores IS 'private: what the sweep must look at, and when';
COMMENT ON COLUMN seckill.chores.kind IS 'line: tend this line; end: see whether this sale has finished';
COMMENT ON COLUMN seckill.chores.stuck_since
IS 'when an open transaction or an error first kept the sweep from it';
