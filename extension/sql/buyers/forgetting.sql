-- Erasing a buyer's name, while every total and every draw stays as it was.

CREATE OR REPLACE FUNCTION seckill.forget_at_gates(buyer_id text, alias text) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    UPDATE seckill.invitation_data i SET buyer_id = alias
    WHERE i.buyer_id = buyer_id COLLATE "C" AND i.sale_id = ANY (ARRAY(
        WITH RECURSIVE inviting (id) AS (
            SELECT min(f.sale_id) FROM seckill.invitation_data f
            UNION ALL
            SELECT (SELECT min(n.sale_id) FROM seckill.invitation_data n WHERE n.sale_id > id)
            FROM inviting WHERE id IS NOT NULL)
        SELECT id FROM inviting));
    DELETE FROM seckill.challenges c WHERE c.buyer_id = buyer_id COLLATE "C";
    DELETE FROM seckill.wrong_guesses g WHERE g.buyer_id = buyer_id COLLATE "C";
END
$$;
COMMENT ON FUNCTION seckill.forget_at_gates IS 'private: renames invitations, and deletes guesses';

-- The rows are locked in the order in which an acknowledgement deletes them. An order that was bought
-- during the erasure has kept its buyer, and so does its event.
CREATE OR REPLACE FUNCTION seckill.forget_in_events(buyer_id text, alias text) RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    UPDATE seckill.event_runs r
    SET buyer_ids = ARRAY(
        SELECT CASE WHEN e.name = buyer_id COLLATE "C" AND NOT EXISTS (
                        SELECT FROM seckill.order_data o
                        WHERE (o.sale_id, o.order_id) = (r.sale_id, e.order_id) AND o.buyer_id = buyer_id COLLATE "C")
                    THEN alias ELSE e.name END
        FROM unnest(r.buyer_ids, r.order_ids) WITH ORDINALITY AS e (name, order_id, n) ORDER BY e.n)
    WHERE r.last_id = ANY (ARRAY(SELECT w.last_id FROM seckill.event_runs w
                                 WHERE buyer_id COLLATE "C" = ANY (w.buyer_ids) ORDER BY 1 FOR NO KEY UPDATE));
END
$$;
COMMENT ON FUNCTION seckill.forget_in_events IS 'private: renames a buyer in the events that wait';

CREATE OR REPLACE FUNCTION seckill.is_forgotten(buyer_id text) RETURNS boolean
LANGUAGE sql IMMUTABLE RETURN buyer_id COLLATE "C" ~ '^forgotten-[0-9a-f-]{36}$';
COMMENT ON FUNCTION seckill.is_forgotten IS 'private: whether this is a name that seckill_forget() gave';

CREATE OR REPLACE FUNCTION seckill_forget(buyer_id text) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    alias CONSTANT text := 'forgotten-' || gen_random_uuid();
    orders bigint;
    holds bigint;
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    PERFORM seckill.forget_deliveries(buyer_id, alias);
    -- First, so that no offer is made after the orders have been renamed.
    PERFORM seckill.forget_account(buyer_id), seckill.forget_entries(buyer_id, alias),
            seckill.forget_at_gates(buyer_id, alias);

    -- In the order in which a drop and a refund take them, and before any lane, which a refund may need.
    PERFORM FROM seckill.order_data o WHERE o.buyer_id = buyer_id COLLATE "C"
    ORDER BY o.sale_id, o.order_id FOR NO KEY UPDATE;
    PERFORM @extschema@.seckill_expire(lapsed.sale_id, NULL::int)
    FROM (SELECT DISTINCT o.sale_id FROM seckill.order_data o
          WHERE o.buyer_id = buyer_id COLLATE "C" AND o.state = 'held'
            AND o.expires_at <= clock_timestamp()) lapsed;

    -- One statement, or a basket that is bought meanwhile would get another name than its orders.
    WITH renamed AS (UPDATE seckill.order_data o SET buyer_id = alias
                     WHERE o.buyer_id = buyer_id COLLATE "C" RETURNING o.state),
         baskets AS (UPDATE seckill.baskets b SET buyer_id = alias WHERE b.buyer_id = buyer_id COLLATE "C")
    SELECT count(*), count(*) FILTER (WHERE r.state = 'held') INTO orders, holds FROM renamed r;
    IF holds > 0 THEN
        RAISE object_in_use USING
            MESSAGE = 'cannot forget a buyer who has a live hold',
            DETAIL = format('Orders waiting for payment: %s.', holds),
            HINT = 'Cancel those orders, or let them lapse.',
            SCHEMA = 'seckill', CONSTRAINT = 'live_holds';
    END IF;

    DELETE FROM seckill.tallies t WHERE t.buyer_id = buyer_id COLLATE "C";
    PERFORM seckill.forget_in_events(buyer_id, alias);
    RETURN orders;
END
$$;
COMMENT ON FUNCTION seckill_forget
IS 'put a random name in place of a buyer''s everywhere; returns the orders changed';
