-- The usual way to sell numbered seats, after schema.sql: each buyer locks the best seat that nobody
-- else has locked. Vouchers are sold the same way.
CREATE TABLE peer.seats (
    sale_id  bigint NOT NULL,
    seat_id  int NOT NULL,
    rank     int NOT NULL,
    order_id bigint,
    label    text COLLATE "C" NOT NULL,
    PRIMARY KEY (sale_id, seat_id)
);
CREATE INDEX ON peer.seats (sale_id, rank, seat_id) WHERE order_id IS NULL;

CREATE FUNCTION peer.buy_seat(sale bigint, buyer text, OUT result text, OUT seat text)
LANGUAGE plpgsql AS $$
DECLARE
    id bigint;
BEGIN
    INSERT INTO peer.orders (sale_id, buyer_id) VALUES (sale, buyer)
    ON CONFLICT (sale_id, buyer_id) DO NOTHING RETURNING order_id INTO id;
    IF NOT FOUND THEN
        result := 'limit_reached';
        RETURN;
    END IF;

    UPDATE peer.seats SET order_id = id
    WHERE ctid = (SELECT ctid FROM peer.seats WHERE sale_id = sale AND order_id IS NULL
                  ORDER BY rank, seat_id LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING 'ok', label INTO result, seat;
    IF NOT FOUND THEN
        result := 'sold_out';
        DELETE FROM peer.orders WHERE sale_id = sale AND order_id = id;
    END IF;
END $$;
