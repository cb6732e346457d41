-- Creating a sale or a group, and changing its settings.

-- More lanes let more purchases share a flush, and each takes some 350 bytes.
CREATE OR REPLACE FUNCTION seckill.lanes_for(units bigint) RETURNS int
LANGUAGE sql IMMUTABLE RETURN greatest(least(units, greatest(units / 16, 7), 128), 1);
COMMENT ON FUNCTION seckill.lanes_for IS 'private: over how many lanes new units are spread';

CREATE OR REPLACE FUNCTION seckill.join_group(group_id bigint) RETURNS timestamptz
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    ends_at timestamptz;
BEGIN
    -- An update, so that a transaction with an older snapshot of the members cannot miss this one.
    UPDATE seckill.sale_data g SET is_group = true WHERE g.sale_id = group_id AND g.is_group
    RETURNING g.ends_at INTO ends_at;
    IF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = format('group %s does not exist', group_id),
            SCHEMA = 'seckill', CONSTRAINT = 'no_such_group', COLUMN = 'group_id';
    END IF;

    -- Checking the group's limit looks a buyer up in every member.
    PERFORM seckill.require(count(*) < 500, 'group_id names a group that has its 500 members')
    FROM seckill.sale_data m WHERE m.group_id = group_id;
    RETURN ends_at;
END
$$;
COMMENT ON FUNCTION seckill.join_group IS 'private: locks a group that has room; returns its end';

CREATE OR REPLACE FUNCTION seckill.tell_members(group_id bigint, ends_at timestamptz) RETURNS void
LANGUAGE sql
BEGIN ATOMIC
    UPDATE seckill.sale_data m SET group_ends_at = tell_members.ends_at
    WHERE m.group_id = tell_members.group_id AND m.group_ends_at <> tell_members.ends_at;
END;
COMMENT ON FUNCTION seckill.tell_members IS 'private: copies a group''s end to its members';

CREATE OR REPLACE FUNCTION seckill.add_sale(
    sale_id bigint, is_group boolean, group_id bigint, name text, stock bigint,
    starts_at timestamptz, ends_at timestamptz, per_buyer int, hold interval, gate text,
    max_attempts int, attempt_window interval, price numeric, currency text, details jsonb,
    token_ttl interval, allocation text, offer_hold interval, pace int, beacon text,
    invite_only boolean)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    lanes CONSTANT int := seckill.lanes_for(stock);
    sale seckill.sale_data;
BEGIN
    SELECT sale_id, is_group, group_id, name, stock, starts_at, ends_at, per_buyer, per_buyer, hold,
           gate, max_attempts, attempt_window, price, currency, details, token_ttl, allocation,
           offer_hold, pace, beacon, invite_only, false, clock_timestamp()
    INTO sale.sale_id, sale.is_group, sale.group_id, sale.name, sale.supplied, sale.starts_at,
         sale.ends_at, sale.per_buyer, sale.per_buyer_peak, sale.hold, sale.gate, sale.max_attempts,
         sale.attempt_window, sale.price, sale.currency, sale.details, sale.token_ttl,
         sale.allocation, sale.offer_hold, sale.pace, sale.beacon, sale.invite_only, sale.paused,
         sale.created_at;
    IF group_id IS NOT NULL THEN
        sale.group_ends_at := seckill.join_group(group_id);
    END IF;

    sale := seckill.validated(sale);
    PERFORM seckill.require(coalesce(stock >= 0, is_group), 'stock must be 0 or more'),
            seckill.require(sale.starts_at < sale.ends_at, 'ends_at must be later than starts_at');

    INSERT INTO seckill.sale_data SELECT sale.* ON CONFLICT ON CONSTRAINT sale_data_pkey DO NOTHING;
    IF NOT FOUND THEN
        RAISE unique_violation USING MESSAGE = format('sale %s already exists', sale_id),
            SCHEMA = 'seckill', CONSTRAINT = 'sale_exists',
            COLUMN = CASE WHEN is_group THEN 'group_id' ELSE 'sale_id' END;
    END IF;

    -- gen_random_uuid() is the server's one source of strong randomness without pgcrypto.
    INSERT INTO seckill.secrets
    VALUES (sale_id, sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())
                            || uuid_send(gen_random_uuid())));

    -- Those below 0 are ledgers.
    INSERT INTO seckill.lanes
    SELECT sale.sale_id, share, share, 0, 0, lane
    FROM generate_series(-greatest(lanes / 8, 1), lanes - 1) AS lane,
         LATERAL (SELECT CASE WHEN lane < 0 THEN 0
                              ELSE stock / lanes + (lane < stock % lanes)::int
                         END) AS shares (share)
    WHERE stock IS NOT NULL;

    PERFORM seckill.set_up_line(NULL, sale);
    PERFORM seckill.record_change(
        sale_id, 'create', seckill.settings_of(sale) || jsonb_build_object('stock', stock));
    RETURN sale_id;
END
$$;
COMMENT ON FUNCTION seckill.add_sale IS 'private: creates a sale or a group';

CREATE OR REPLACE FUNCTION seckill_create_sale(
    sale_id bigint, name text, stock bigint,
    starts_at timestamptz DEFAULT now(), ends_at timestamptz DEFAULT 'infinity',
    per_buyer int DEFAULT 1, hold interval DEFAULT NULL, gate text DEFAULT 'open',
    max_attempts int DEFAULT NULL, attempt_window interval DEFAULT '5 seconds',
    price numeric DEFAULT NULL, currency text DEFAULT NULL, details jsonb DEFAULT '{}',
    token_ttl interval DEFAULT '5 minutes', group_id bigint DEFAULT NULL,
    allocation text DEFAULT 'first_come',
    offer_hold interval DEFAULT NULL, pace int DEFAULT NULL, beacon text DEFAULT NULL,
    invite_only boolean DEFAULT false)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null');
    RETURN seckill.add_sale(sale_id, false, group_id, name, stock, starts_at, ends_at, per_buyer,
                            hold, gate, max_attempts, attempt_window, price, currency, details,
                            token_ttl, allocation, offer_hold, pace, beacon, invite_only);
END
$$;
COMMENT ON FUNCTION seckill_create_sale IS 'create a sale with its stock, perhaps in a group';

CREATE OR REPLACE FUNCTION seckill_create_group(
    group_id bigint, name text, stock bigint DEFAULT NULL,
    starts_at timestamptz DEFAULT now(), ends_at timestamptz DEFAULT 'infinity',
    per_buyer int DEFAULT 1, hold interval DEFAULT NULL, gate text DEFAULT 'open',
    max_attempts int DEFAULT NULL, attempt_window interval DEFAULT '5 seconds',
    price numeric DEFAULT NULL, currency text DEFAULT NULL, details jsonb DEFAULT '{}',
    token_ttl interval DEFAULT '5 minutes', allocation text DEFAULT 'first_come',
    offer_hold interval DEFAULT NULL, pace int DEFAULT NULL, beacon text DEFAULT NULL,
    invite_only boolean DEFAULT false)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require(group_id IS NOT NULL, 'group_id must not be null');
    RETURN seckill.add_sale(group_id, true, NULL, name, stock, starts_at, ends_at, per_buyer,
                            hold, gate, max_attempts, attempt_window, price, currency, details,
                            token_ttl, allocation, offer_hold, pace, beacon, invite_only);
END
$$;
COMMENT ON FUNCTION seckill_create_group
IS 'create a group, whose members share a limit per buyer and, if it has a stock, a cap';

CREATE OR REPLACE VIEW seckill.settings AS
SELECT a.name, a.type::regtype::text AS type
FROM pg_catalog.pg_proc p, unnest(p.proargnames, p.proargtypes) AS a (name, type)
WHERE p.proname = 'seckill_create_sale'
  AND p.pronamespace = '@extschema@'::regnamespace;
COMMENT ON VIEW seckill.settings IS 'the name and type of each argument of seckill_create_sale()';

-- Where NULL is a setting of its own, the default is a value that no sale can have.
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
    sale seckill.sale_data := before;
    changed jsonb;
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
    sale.hold := CASE hold WHEN '-1000000 years' THEN sale.hold ELSE hold END;
    sale.max_attempts :=
        CASE max_attempts WHEN -2147483647 THEN sale.max_attempts ELSE max_attempts END;
    sale.price := CASE price WHEN -2147483647 THEN sale.price ELSE price END;
    sale.currency := CASE currency WHEN '(leave unchanged)' THEN sale.currency ELSE currency END;
    sale.offer_hold := CASE offer_hold WHEN '-1000000 years' THEN sale.offer_hold ELSE offer_hold END;
    sale.pace := CASE pace WHEN -2147483647 THEN sale.pace ELSE pace END;
    sale.beacon := CASE beacon WHEN '(leave unchanged)' THEN sale.beacon ELSE beacon END;

    sale := seckill.validated(sale);
    PERFORM seckill.require(
        sale.starts_at < sale.ends_at
            OR (sale.starts_at, sale.ends_at) = (before.starts_at, before.ends_at),
        'ends_at must be later than starts_at');

    SELECT jsonb_object_agg(key, jsonb_build_object('from', was.value, 'to', is_now.value))
    INTO changed
    FROM jsonb_each(seckill.settings_of(before)) was
    JOIN jsonb_each(seckill.settings_of(sale)) is_now USING (key)
    WHERE was.value::text <> is_now.value::text;
    IF changed IS NULL THEN
        RETURN;
    END IF;

    UPDATE seckill.sale_data s
    SET (name, starts_at, ends_at, per_buyer, hold, gate, max_attempts, attempt_window, price,
         currency, details, token_ttl, allocation, offer_hold, pace, beacon, invite_only)
      = (sale.name, sale.starts_at, sale.ends_at, sale.per_buyer, sale.hold, sale.gate,
         sale.max_attempts, sale.attempt_window, sale.price, sale.currency, sale.details,
         sale.token_ttl, sale.allocation, sale.offer_hold, sale.pace, sale.beacon,
         sale.invite_only),
        -- Unlike greatest(), this lets NULL, which is no limit, win.
        per_buyer_peak = int4larger(s.per_buyer_peak, sale.per_buyer)
    WHERE s.sale_id = sale.sale_id;
    PERFORM seckill.tell_members(sale.sale_id, sale.ends_at);
    PERFORM seckill.set_up_line(before, sale);
    PERFORM seckill.record_change(sale.sale_id, 'alter', changed);
END
$$;
COMMENT ON FUNCTION seckill_alter_sale IS 'change the named settings of a sale or group, and no others';

