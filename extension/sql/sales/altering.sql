-- Changing the settings of a sale or a group.

-- A sale that 0.2.0 closed before its opening is stored as starting when it ended.
CREATE OR REPLACE FUNCTION seckill.planned_start(sale seckill.sale_data) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce(
        (SELECT coalesce(c.details #>> '{starts_at,to}', c.details ->> 'starts_at')::timestamptz
         FROM seckill.change_data c
         WHERE sale.starts_at = sale.ends_at AND c.sale_id = sale.sale_id
           AND c.action IN ('create', 'alter') AND c.details ? 'starts_at'
         ORDER BY c.change_id DESC LIMIT 1),
        sale.starts_at);
END
$$;
COMMENT ON FUNCTION seckill.planned_start IS 'private: when a sale was last set to start';

-- max_price has no currency, and nobody can tell how old the page is from which a buyer took it.
CREATE OR REPLACE FUNCTION seckill.require_same_currency(sale_id bigint, was text, is_now text)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF was IS NOT NULL AND was IS DISTINCT FROM is_now THEN
        RAISE object_in_use USING MESSAGE = 'currency cannot change once it is set',
            DETAIL = format('Buyers may have been shown sale %s in %s.', sale_id, was),
            HINT = 'Create another sale for the new currency.',
            SCHEMA = 'seckill', CONSTRAINT = 'terms_fixed', COLUMN = 'currency';
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.require_same_currency IS 'private: raises 55006 if a currency would change';

CREATE OR REPLACE FUNCTION seckill_alter_sale(
    sale_id bigint, name text DEFAULT NULL,
    starts_at timestamptz DEFAULT NULL, ends_at timestamptz DEFAULT NULL,
    per_buyer int DEFAULT -2147483647, hold interval DEFAULT '-1000000 years',
    gate text DEFAULT NULL, max_attempts int DEFAULT -2147483647,
    attempt_window interval DEFAULT NULL, price numeric DEFAULT -2147483647,
    currency text DEFAULT '(leave unchanged)', details jsonb DEFAULT NULL,
    token_ttl interval DEFAULT NULL, allocation text DEFAULT NULL,
    offer_hold interval DEFAULT '-1000000 years', pace int DEFAULT -2147483647,
    beacon text DEFAULT '(leave unchanged)', invite_only boolean DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    before CONSTANT seckill.sale_data := seckill.lock_sale(sale_id);
    its_group CONSTANT seckill.sale_data :=
        (SELECT g FROM seckill.sale_data g WHERE g.sale_id = before.group_id);
    sale seckill.sale_data;
    changed jsonb;
BEGIN
    IF ends_at <> before.ends_at THEN
        starts_at := coalesce(starts_at, seckill.planned_start(before));
    END IF;
    sale := seckill.with_settings(seckill.in_group(before, its_group), name, starts_at, ends_at,
                                  per_buyer, hold, gate, max_attempts, attempt_window, price, currency,
                                  details, token_ttl, allocation, offer_hold, pace, beacon, invite_only);
    sale := seckill.as_stored(sale, its_group);

    -- The line's settings go with the line, but orders that had to be paid still have to.
    IF before.allocation IN ('waitlist', 'draw') AND sale.allocation NOT IN ('waitlist', 'draw')
       AND sale.offer_hold = before.offer_hold THEN
        sale.hold := CASE WHEN hold IS NOT NULL THEN coalesce(sale.hold, sale.offer_hold) END;
        sale.offer_hold := NULL;
    END IF;
    IF before.allocation <> 'first_come' AND sale.allocation = 'first_come' THEN
        sale.pace := nullif(sale.pace, before.pace);
    END IF;
    PERFORM seckill.require_sound(before, sale),
            seckill.require_same_currency(
                sale_id, coalesce((seckill.tidied(before)).currency, its_group.currency),
                coalesce(sale.currency, its_group.currency));

    SELECT jsonb_object_agg(key, jsonb_build_object('from', was.value, 'to', is_now.value))
    INTO changed
    FROM jsonb_each(seckill.settings_of(before)) was
    JOIN jsonb_each(seckill.settings_of(sale)) is_now USING (key)
    WHERE was.value::text <> is_now.value::text
       OR key = 'per_buyer' AND before.follows_group AND sale.follows_group IS NULL;
    IF changed IS NULL THEN
        RETURN;
    END IF;

    UPDATE seckill.sale_data s
    SET (name, starts_at, ends_at, per_buyer, hold, gate, max_attempts, attempt_window, price,
         currency, details, token_ttl, allocation, offer_hold, pace, beacon, invite_only, follows_group)
      = (sale.name, sale.starts_at, sale.ends_at, sale.per_buyer, sale.hold, sale.gate,
         sale.max_attempts, sale.attempt_window, sale.price, sale.currency, sale.details,
         sale.token_ttl, sale.allocation, sale.offer_hold, sale.pace, sale.beacon,
         sale.invite_only, sale.follows_group),
        -- Unlike greatest(), this lets NULL, which is no limit, win.
        per_buyer_peak = int4larger(s.per_buyer_peak, sale.per_buyer)
    WHERE s.sale_id = sale.sale_id;
    PERFORM seckill.require_own_price(sale_id) WHERE changed ?| '{price,currency}';
    PERFORM seckill.tell_members(sale);
    PERFORM seckill.set_up_line(before, sale);
    PERFORM seckill.record_change(sale.sale_id, 'alter', changed);
END
$$;
COMMENT ON FUNCTION seckill_alter_sale IS 'change the named settings of a sale or group, and no others';
