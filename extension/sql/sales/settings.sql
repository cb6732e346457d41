-- What every control shares: the lock, the rules of the settings, and the record of changes.

CREATE OR REPLACE FUNCTION seckill.record_change(sale_id bigint, action text,
                                                 details jsonb DEFAULT '{}')
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- current_user would name the extension's owner here.
    INSERT INTO seckill.change_data
    VALUES (sale_id, seckill.next_id('seckill.change_ids'), clock_timestamp(),
            coalesce(nullif(current_setting('role'), 'none'), session_user), action, details);
END
$$;
COMMENT ON FUNCTION seckill.record_change IS 'private: adds a row to seckill.changes';

CREATE OR REPLACE FUNCTION seckill.settings_of(sale seckill.sale_data) RETURNS jsonb
LANGUAGE sql STABLE
RETURN to_jsonb(sale) - ARRAY['sale_id', 'created_at', 'supplied', 'per_buyer_peak', 'paused',
                              'is_group', 'group_ends_at', 'follows_group', 'units_of', 'unit_kind',
                              'stock_follows_units'];
COMMENT ON FUNCTION seckill.settings_of IS 'private: what seckill.changes shows of a sale';

-- Every control takes this lock first, and no purchase ever does. A member's comes after its
-- group's, so a group has one control at a time.
CREATE OR REPLACE FUNCTION seckill.lock_sale(sale_id bigint) RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    sale seckill.sale_data;
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null');
    PERFORM FROM seckill.sale_data g
    WHERE g.sale_id = (SELECT s.group_id FROM seckill.sale_data s WHERE s.sale_id = sale_id)
    FOR NO KEY UPDATE;

    SELECT * INTO sale FROM seckill.sale_data s WHERE s.sale_id = sale_id FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = format('sale %s does not exist', sale_id),
            SCHEMA = 'seckill', CONSTRAINT = 'no_such_sale';
    END IF;
    RETURN sale;
END
$$;
COMMENT ON FUNCTION seckill.lock_sale IS 'private: a sale''s row, locked against other controls';

CREATE OR REPLACE FUNCTION seckill_lock_sale(sale_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.lock_sale(sale_id);
END
$$;
COMMENT ON FUNCTION seckill_lock_sale
IS 'keep other controls from a sale until commit, so that what you read of it stays true';

CREATE OR REPLACE FUNCTION seckill.tidied(sale seckill.sale_data) RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
BEGIN
    sale.starts_at := coalesce(sale.starts_at, now());
    sale.ends_at := coalesce(sale.ends_at, 'infinity');
    sale.attempt_window := coalesce(sale.attempt_window, '5 seconds');
    sale.token_ttl := coalesce(sale.token_ttl, '5 minutes');
    sale.details := coalesce(sale.details, '{}');
    sale.gate := coalesce(lower(seckill.trimmed(sale.gate) COLLATE "C"), 'open');
    sale.currency := nullif(upper(seckill.plainly_typed(sale.currency) COLLATE "C"), '');
    sale.allocation := coalesce(lower(seckill.trimmed(sale.allocation) COLLATE "C"), 'first_come');
    sale.beacon := nullif(seckill.trimmed(sale.beacon), '');
    sale.invite_only := coalesce(sale.invite_only, false);
    RETURN sale;
END
$$;
COMMENT ON FUNCTION seckill.tidied IS 'private: the settings with their defaults, as they are kept';

-- Where NULL is a setting of its own, an argument that was left out has a value that no sale can have.
CREATE OR REPLACE FUNCTION seckill.with_settings(
    sale seckill.sale_data, name text, starts_at timestamptz, ends_at timestamptz, per_buyer int,
    hold interval, gate text, max_attempts int, attempt_window interval, price numeric, currency text,
    details jsonb, token_ttl interval, allocation text, offer_hold interval, pace int, beacon text,
    invite_only boolean)
RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
BEGIN
    sale.name := coalesce(name, sale.name);
    sale.starts_at := coalesce(starts_at, sale.starts_at);
    sale.ends_at := coalesce(ends_at, sale.ends_at);
    sale.gate := coalesce(gate, sale.gate);
    sale.attempt_window := coalesce(attempt_window, sale.attempt_window);
    sale.details := coalesce(details, sale.details);
    sale.token_ttl := coalesce(token_ttl, sale.token_ttl);
    sale.allocation := coalesce(allocation, sale.allocation);
    sale.invite_only := coalesce(invite_only, sale.invite_only);
    sale.per_buyer := CASE per_buyer WHEN -2147483647 THEN sale.per_buyer ELSE per_buyer END;
    sale.follows_group := CASE per_buyer WHEN -2147483647 THEN sale.follows_group END;
    sale.hold := CASE hold WHEN '-1000000 years' THEN sale.hold ELSE hold END;
    sale.max_attempts :=
        CASE max_attempts WHEN -2147483647 THEN sale.max_attempts ELSE max_attempts END;
    sale.price := CASE price WHEN -2147483647 THEN sale.price ELSE price END;
    sale.currency := CASE currency WHEN '(leave unchanged)' THEN sale.currency ELSE currency END;
    sale.offer_hold := CASE offer_hold WHEN '-1000000 years' THEN sale.offer_hold ELSE offer_hold END;
    sale.pace := CASE pace WHEN -2147483647 THEN sale.pace ELSE pace END;
    sale.beacon := CASE beacon WHEN '(leave unchanged)' THEN sale.beacon ELSE beacon END;
    RETURN seckill.tidied(sale);
END
$$;
COMMENT ON FUNCTION seckill.with_settings IS 'private: a sale with those settings that were named';

-- A stored sale may have offer_hold or pace where they do nothing, so only new values are refused.
CREATE OR REPLACE FUNCTION seckill.require_sound(before seckill.sale_data, sale seckill.sale_data)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.require(condition, message)
    FROM (VALUES
        (seckill.trimmed(sale.name) <> '', 'name must not be empty'),
        (octet_length(sale.name) <= 1024, 'name must be at most 1024 bytes long'),
        (coalesce(sale.per_buyer >= 1, true), 'per_buyer must be at least 1, or null for no limit'),
        (coalesce(sale.hold > '0' AND sale.hold <= '366 days', true),
         'hold must be positive and at most 366 days, or null to confirm at once'),
        (sale.gate IN ('open', 'token', 'captcha'), 'gate must be open, token or captcha'),
        (coalesce(sale.max_attempts >= 1, true),
         'max_attempts must be at least 1, or null for no limit'),
        (sale.attempt_window > '0' AND sale.attempt_window <= '366 days',
         'attempt_window must be positive and at most 366 days'),
        (sale.token_ttl > '0' AND sale.token_ttl <= '366 days',
         'token_ttl must be positive and at most 366 days'),
        (coalesce(sale.price >= 0 AND sale.price < 1e30 AND scale(sale.price) <= 30, true),
         'price must not be negative, and may have 30 digits on either side of the point'),
        (coalesce(octet_length(sale.currency) <= 16, true),
         'currency must be at most 16 bytes long'),
        (jsonb_typeof(sale.details) = 'object', 'details must be a JSON object'),
        (octet_length(sale.details::text) <= 1048576, 'details must be at most 1 MB long'),
        (sale.allocation IN ('first_come', 'waitlist', 'draw', 'room'),
         'allocation must be first_come, waitlist, draw or room'),
        (coalesce(sale.offer_hold > '0' AND sale.offer_hold <= '366 days', true),
         'offer_hold must be positive and at most 366 days, or null to use hold'),
        (sale.allocation NOT IN ('waitlist', 'draw') OR coalesce(sale.offer_hold, sale.hold) IS NOT NULL,
         'offer_hold or hold must be set, since a waitlist or a draw makes offers'),
        (sale.pace IS NOT NULL OR sale.allocation <> 'room', 'pace must be set in a room'),
        (coalesce(sale.pace BETWEEN 1 AND 1000000, true), 'pace must be 1 to 1000000 entries a minute'),
        (sale.beacon IS NULL OR sale.allocation IN ('draw', 'room'),
         'beacon must be null unless allocation is draw or room'),
        (coalesce(octet_length(sale.beacon) <= 1024, true), 'beacon must be at most 1024 bytes long'),
        (sale.offer_hold IS NULL OR sale.allocation IN ('waitlist', 'draw')
             OR sale.offer_hold = before.offer_hold,
         'offer_hold must be null unless allocation is waitlist or draw'),
        (sale.pace IS NULL OR sale.allocation <> 'first_come' OR sale.pace = before.pace,
         'pace must be null unless allocation is waitlist, draw or room'),
        -- A sale that was closed before its opening ends before it starts.
        (sale.starts_at < sale.ends_at
             OR (sale.starts_at, sale.ends_at) = (before.starts_at, before.ends_at),
         'ends_at must be later than starts_at')
    ) AS rules (condition, message);
END
$$;
COMMENT ON FUNCTION seckill.require_sound IS 'private: raises 22023 for a setting that cannot take effect';
