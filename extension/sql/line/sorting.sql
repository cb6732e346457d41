-- The two sorts of a draw, in steps of bounded size: of the tickets, and then of their lots.
--
-- Both are random, so their first byte deals them evenly into 256 piles. Each pile is then sorted by
-- itself. All of this needs the lock on the draw's row.

-- A list is tickets of 32 digits, each with a newline. Two pages of it fill a block.
CREATE OR REPLACE FUNCTION seckill.pages_of(list bytea)
RETURNS TABLE (first_number bigint, last_ticket text, tickets bytea)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT n, convert_from(substr(page, length(page) - 32, 32), 'UTF8'), page
    FROM generate_series(1, length(list) / 33, 120) n, substr(list, (n - 1) * 33 + 1, 120 * 33) page;
END;
COMMENT ON FUNCTION seckill.pages_of IS 'private: a list of tickets, cut into pages';

CREATE OR REPLACE FUNCTION seckill.deal_tickets(id bigint, after text, max_rows int,
                                                OUT rows_read int, OUT last_buyer text)
LANGUAGE plpgsql AS $$
BEGIN
    WITH entry AS MATERIALIZED (
        SELECT e.buyer_id, decode(e.listed_ticket || E'\n', 'escape') AS ticket FROM seckill.entry_data e
        WHERE e.line_id = id AND e.buyer_id > after COLLATE "C" ORDER BY e.buyer_id LIMIT max_rows
    ), dealt AS (
        INSERT INTO seckill.draw_piles (line_id, pile, cards, tickets)
        SELECT id, get_byte(e.ticket, 0) * 256 + get_byte(e.ticket, 1), count(*), array_agg(e.ticket)
        FROM entry e WHERE e.ticket IS NOT NULL GROUP BY 2
    )
    SELECT count(*), max(e.buyer_id) INTO rows_read, last_buyer FROM entry e;
END
$$;
COMMENT ON FUNCTION seckill.deal_tickets IS 'private: puts the next entrants'' listed tickets on piles';

-- A ticket has one card, which also carries its wish if that is its only one. Others have a card each.
CREATE OR REPLACE FUNCTION seckill.deal_lots(id bigint, prefix bytea, after text, max_rows int,
                                             OUT rows_read int, OUT last_buyer text)
LANGUAGE plpgsql AS $$
BEGIN
    WITH entry AS MATERIALIZED (
        SELECT e.buyer_id, decode(e.listed_ticket || E'\n', 'escape') AS ticket,
               sha256(prefix || decode(e.listed_ticket, 'escape')) AS lot, e.quantities[1] AS quantity,
               CASE WHEN e.turn IS NULL AND e.states = '{waiting}' THEN e.sale_ids[1] END AS sale_id,
               CASE WHEN e.turn IS NULL AND cardinality(e.sale_ids) > 1 THEN e END AS with_wishes
        FROM seckill.entry_data e
        WHERE e.line_id = id AND e.buyer_id > after COLLATE "C" ORDER BY e.buyer_id LIMIT max_rows
    ), dealt AS (
        INSERT INTO seckill.draw_piles (line_id, pile, cards, lots, tickets, buyer_ids, sale_ids, quantities)
        SELECT id, get_byte(c.lot, 0), count(*), array_agg(c.lot), array_agg(c.ticket),
               array_agg(c.buyer_id), array_agg(c.sale_id), array_agg(c.quantity)
        FROM (SELECT e.lot, e.ticket, e.buyer_id, e.sale_id, e.quantity FROM entry e
              UNION ALL
              SELECT e.lot, NULL, e.buyer_id, w.sale_id, w.quantity
              FROM entry e, seckill.waiting_wishes(e.with_wishes) w
              WHERE e.with_wishes IS DISTINCT FROM NULL) c
        WHERE c.lot IS NOT NULL GROUP BY 2
    )
    SELECT count(*), max(e.buyer_id) INTO rows_read, last_buyer FROM entry e;
END
$$;
COMMENT ON FUNCTION seckill.deal_lots IS 'private: puts the next entrants'' lots and wishes on piles';

CREATE OR REPLACE FUNCTION seckill.take_piles(id bigint, enough int) RETURNS SETOF seckill.draw_piles
LANGUAGE sql
BEGIN ATOMIC
    DELETE FROM seckill.draw_piles p
    WHERE p.line_id = id AND p.pile <= coalesce((
        SELECT s.pile FROM (SELECT n.pile, sum(n.cards) OVER (ORDER BY n.pile) AS cards
                            FROM seckill.draw_piles n WHERE n.line_id = id) s
        WHERE s.cards >= enough ORDER BY s.pile LIMIT 1), 65535)
    RETURNING p.*;
END;
COMMENT ON FUNCTION seckill.take_piles IS 'private: removes the lowest piles, until they have enough cards';

CREATE OR REPLACE FUNCTION seckill.write_list(id bigint, enough int, OUT cards int)
LANGUAGE plpgsql AS $$
BEGIN
    WITH sorted AS (
        SELECT count(*) AS cards, string_agg(c.ticket, '' ORDER BY c.ticket) AS list
        FROM (SELECT unnest(p.tickets) AS ticket FROM seckill.take_piles(id, enough) p) c
    ), paged AS (
        INSERT INTO seckill.ticket_pages
        SELECT id, p.last_ticket, p.tickets FROM sorted s, seckill.pages_of(s.list) p
    )
    SELECT s.cards INTO cards FROM sorted s;
END
$$;
COMMENT ON FUNCTION seckill.write_list IS 'private: adds the lowest piles to the frozen list';

CREATE OR REPLACE FUNCTION seckill.write_places(draw seckill.draw_data, prefix bytea, enough int,
                                                OUT cards int)
LANGUAGE plpgsql AS $$
DECLARE
    placed CONSTANT bigint := coalesce((
        SELECT p.first_place + length(p.tickets) / 33 - 1 FROM seckill.place_pages p
        WHERE p.line_id = draw.line_id ORDER BY p.last_lot DESC LIMIT 1), 0);
BEGIN
    WITH drawn AS MATERIALIZED (
        SELECT placed + dense_rank() OVER (ORDER BY c.lot) AS place, c.ticket, c.buyer_id, c.sale_id,
               c.quantity
        FROM (SELECT unnest(p.lots), unnest(p.tickets), unnest(p.buyer_ids), unnest(p.sale_ids),
                     unnest(p.quantities)
              FROM seckill.take_piles(draw.line_id, enough) p) AS c (lot, ticket, buyer_id, sale_id, quantity)
    ), queued AS (
        INSERT INTO seckill.queue
        SELECT d.sale_id, d.place - draw.entries, d.quantity, d.buyer_id FROM drawn d
        WHERE d.sale_id IS NOT NULL
    ), paged AS (
        -- A materialized query is read in the order in which it was written.
        INSERT INTO seckill.place_pages
        SELECT draw.line_id, placed + p.first_number, sha256(prefix || decode(p.last_ticket, 'escape')),
               p.tickets
        FROM (SELECT string_agg(d.ticket, '') AS list FROM drawn d) l, seckill.pages_of(l.list) p
    )
    SELECT count(*) INTO cards FROM drawn;
END
$$;
COMMENT ON FUNCTION seckill.write_places IS 'private: gives the lowest piles their places, and queues them';
