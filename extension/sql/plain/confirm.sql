-- What a payment bought: every item of a basket, or none. extension/rules/confirm.c gives the rules.

-- An expired order is taken again if limits, stock and the line allow, even after the sale's end.
CREATE OR REPLACE FUNCTION seckill.has_room_for(items seckill.orders[]) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
    buyer CONSTANT text := (items[1]).buyer_id;
BEGIN
    RETURN NOT EXISTS (
        SELECT FROM (SELECT a.id, sum(l.quantity) AS wanted
                     FROM unnest(items) l, seckill.scope_id_of(l.sale_id) s,
                          LATERAL (SELECT l.sale_id UNION SELECT s.scope_id) AS a (id)
                     GROUP BY a.id) w,
                    LATERAL (SELECT * FROM seckill.sale_data WHERE sale_id = w.id OFFSET 0) s
        WHERE s.per_buyer IS NOT NULL
              AND w.wanted + CASE WHEN s.is_group THEN (seckill.holding_in_group(w.id, buyer)).units
                                  ELSE (seckill.holding(w.id, buyer)).units END > s.per_buyer
           OR s.supplied IS NOT NULL
               AND w.wanted > (SELECT units FROM seckill.units_up_to(w.id, w.wanted))
           OR NOT s.is_group AND (seckill.scope_of(w.id)).allocation IN ('waitlist', 'draw')
              AND seckill.line_comes_first(w.id))
        AND NOT EXISTS (SELECT FROM unnest(items) o WHERE seckill.has_lost_seats(o.sale_id, o.order_id));
END
$$;
COMMENT ON FUNCTION seckill.has_room_for
IS 'private: whether these expired orders could be bought again';

CREATE OR REPLACE FUNCTION seckill.pay_for(items seckill.orders[], payment text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    item seckill.orders;
    live seckill.orders[];
BEGIN
    FOREACH item IN ARRAY items LOOP
        IF item.state <> 'cancelled' THEN
            live := live || item;
        ELSE
            -- One that was cancelled alone is paid for too, and will be refunded.
            UPDATE seckill.order_data o SET payment_ref = payment, paid_at = coalesce(o.paid_at, clock_timestamp())
            WHERE (o.sale_id, o.order_id) = (item.sale_id, item.order_id);
        END IF;
    END LOOP;
    PERFORM seckill.change_orders('confirmed', live, payment => payment) WHERE live IS NOT NULL;
END
$$;
COMMENT ON FUNCTION seckill.pay_for IS 'private: marks orders with a payment, and confirms them';

-- A payment that bought nothing is written down, so that its answer never flips to "keep it".
CREATE OR REPLACE FUNCTION seckill.confirm(named seckill.orders, items seckill.orders[], is_whole boolean,
                                           payment text, amount numeric, currency text)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    item seckill.orders;
    buys boolean := named.state = 'expired';
    is_ordinary boolean := is_whole;
    total numeric := 0;
    outcome text := 'accepted';
BEGIN
    PERFORM FROM seckill.rejected_payments
    WHERE (sale_id, order_id, payment_ref)
          = (named.sale_id, named.order_id, coalesce(payment, '') COLLATE "C");
    IF FOUND THEN
        RETURN 'refund_needed';
    END IF;

    FOREACH item IN ARRAY items LOOP
        -- A notice without a reference stands for whichever payment there was.
        IF item.paid_at IS NOT NULL AND (payment IS NULL OR payment = item.payment_ref) THEN
            RETURN named.state;
        ELSIF item.paid_at IS NOT NULL THEN
            outcome := 'named';
        END IF;
        -- Confirmed at purchase, or by hand: the first payment with a name is its payment.
        buys := buys OR item.state = 'held' OR item.state = 'confirmed' AND item.payment_ref IS NULL;
        is_ordinary := is_ordinary AND item.state IN ('held', 'confirmed') AND item.returned = 0
                       AND item.paid_at IS NULL AND coalesce(currency = item.currency, currency IS NULL);
        total := total + item.price * item.quantity;
    END LOOP;

    is_ordinary := is_ordinary AND buys AND coalesce(amount = total, amount IS NULL);
    IF NOT is_ordinary THEN
        buys := seckill.may_buy(named.sale_id, named.order_id, amount, currency);
    END IF;
    IF buys AND named.state = 'expired' THEN
        IF seckill.has_old_snapshot() THEN
            PERFORM seckill.require_fresh(ARRAY(SELECT l.sale_id FROM unnest(items) l));
        END IF;
        buys := is_whole AND seckill.has_room_for(items);
    END IF;

    IF buys THEN
        PERFORM seckill.pay_for(items, payment);
    ELSE
        outcome := 'rejected';
        INSERT INTO seckill.rejected_payments (sale_id, order_id, rejected_at, payment_ref)
        SELECT l.sale_id, l.order_id, clock_timestamp(), coalesce(payment, '') FROM unnest(items) l;

        -- Nothing in it changes, but a drop with an older snapshot fails on the new version.
        UPDATE seckill.order_data o SET state = o.state WHERE (o.sale_id, o.order_id) = (named.sale_id, named.order_id);
    END IF;
    IF NOT is_ordinary THEN
        PERFORM seckill.book_payment(named.sale_id, named.order_id, amount, currency, payment, outcome);
    END IF;
    RETURN CASE WHEN NOT buys THEN 'refund_needed' WHEN named.state = 'cancelled' THEN 'cancelled'
                ELSE 'confirmed' END;
END
$$;
COMMENT ON FUNCTION seckill.confirm IS 'private: the answer to a payment for a locked order';
