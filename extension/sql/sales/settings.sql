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
                              'is_group', 'group_ends_at'];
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

-- An empty cell of a loaded table means the default, where NULL has no meaning of its own.
CREATE OR REPLACE FUNCTION seckill.tidied(sale seckill.sale_data) RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
BEGIN
    sale.starts_at := coalesce(sale.starts_at, now());
    sale.ends_at := coalesce(sale.ends_at, 'infinity');
    sale.attempt_window := coalesce(sale.attempt_window, '5 seconds');
    sale.token_ttl := coalesce(sale.token_ttl, '5 minutes');
    sale.details := coalesce(sale.details, '{}');
    sale.gate := coalesce(lower(seckill.trimmed(sale.gate) COLLATE "C"), 'open');
    sale.currency := nullif(upper(seckill.trimmed(sale.currency) COLLATE "C"), '');
    sale.allocation := coalesce(lower(seckill.trimmed(sale.allocation) COLLATE "C"), 'first_come');
    sale.beacon := nullif(seckill.trimmed(sale.beacon), '');
    sale.invite_only := coalesce(sale.invite_only, false);
    RETURN sale;
END
$$;
COMMENT ON FUNCTION seckill.tidied IS 'private: the settings with their defaults, as they are kept';

-- A member may be given its group's value for one of these, so that a row can be copied whole.
-- It keeps the default, and the group's applies.
CREATE OR REPLACE FUNCTION seckill.as_member(sale seckill.sale_data) RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
DECLARE
    shared CONSTANT text[] := '{gate, token_ttl, hold, max_attempts, attempt_window, allocation,
                                offer_hold, pace, beacon, invite_only}';
    defaults CONSTANT jsonb := to_jsonb(seckill.tidied(NULL));
    given CONSTANT jsonb := to_jsonb(sale);
    its_group CONSTANT jsonb :=
        (SELECT to_jsonb(g) FROM seckill.sale_data g WHERE g.sale_id = sale.group_id);
BEGIN
    PERFORM seckill.require(given -> name IN (defaults -> name, its_group -> name),
                            format('%s must be set on group %s, not on its members', name,
                                   sale.group_id))
    FROM unnest(shared) AS name;
    RETURN jsonb_populate_record(
        sale, (SELECT jsonb_object_agg(name, defaults -> name) FROM unnest(shared) AS name));
END
$$;
COMMENT ON FUNCTION seckill.as_member IS 'private: the settings without those that are the group''s';

CREATE OR REPLACE FUNCTION seckill.validated(sale seckill.sale_data) RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
BEGIN
    sale := seckill.tidied(sale);
    IF sale.group_id IS NOT NULL THEN
        sale := seckill.as_member(sale);
    END IF;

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
        (coalesce(octet_length(sale.beacon) <= 1024, true), 'beacon must be at most 1024 bytes long')
    ) AS rules (condition, message);
    RETURN sale;
END
$$;
COMMENT ON FUNCTION seckill.validated IS 'private: the settings tidied, or an error that names one';

