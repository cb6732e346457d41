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
              AND seckill.line_comes_first(w.id));
END
$$;
COMMENT ON FUNCTION seckill.has_room_for
IS 'private: whether these expired orders could be bought again';

CREATE OR REPLACE FUNCTION seckill.keeps_payment(named seckill.orders, items seckill.orders[],
                                                 is_whole boolean, payment text)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    item seckill.orders;
    unpaid seckill.orders[];
BEGIN
    FOREACH item IN ARRAY items LOOP
        -- A notice without a reference stands for whichever payment there was.
        IF item.paid_at IS NOT NULL AND (payment IS NULL OR payment = item.payment_ref) THEN
            RETURN true;
        -- Confirmed at purchase, or by hand: the first payment with a name is its payment.
        ELSIF item.state = 'held' OR item.state = 'confirmed' AND item.payment_ref IS NULL THEN
            unpaid := unpaid || item;
        END IF;
    END LOOP;

    IF named.state = 'expired' THEN
        IF seckill.has_old_snapshot() THEN
            PERFORM seckill.require_fresh(ARRAY(SELECT l.sale_id FROM unnest(items) l));
        END IF;
        unpaid := CASE WHEN is_whole AND seckill.has_room_for(items) THEN items END;
    END IF;
    IF unpaid IS NOT NULL THEN
        PERFORM seckill.change_orders('confirmed', unpaid, payment => payment);
    END IF;
    RETURN unpaid IS NOT NULL;
END
$$;
COMMENT ON FUNCTION seckill.keeps_payment IS 'private: applies a payment; false if it pays for nothing';

-- A payment that bought nothing is written down, so that its answer never flips to "keep it".
CREATE OR REPLACE FUNCTION seckill.confirm(named seckill.orders, items seckill.orders[], is_whole boolean,
                                           payment text)
RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM seckill.rejected_payments
    WHERE (sale_id, order_id, payment_ref)
          = (named.sale_id, named.order_id, coalesce(payment, '') COLLATE "C");
    IF FOUND THEN
        RETURN 'refund_needed';
    ELSIF seckill.keeps_payment(named, items, is_whole, payment) THEN
        RETURN (SELECT state FROM seckill.order_named(named.sale_id, named.order_id));
    END IF;

    INSERT INTO seckill.rejected_payments (sale_id, order_id, rejected_at, payment_ref)
    SELECT l.sale_id, l.order_id, clock_timestamp(), coalesce(payment, '') FROM unnest(items) l;
    IF seckill.has_consumers() THEN
        PERFORM seckill.record_events('refund_needed', ARRAY[
            (named.sale_id, named.order_id, named.buyer_id, named.quantity - named.returned, named.state,
             payment)::seckill.event]);
    END IF;
    RETURN 'refund_needed';
END
$$;
COMMENT ON FUNCTION seckill.confirm IS 'private: the answer to a payment for a locked order';

