-- Creating a sale or a group.

-- More lanes let more purchases share a flush, and each takes some 350 bytes.
CREATE OR REPLACE FUNCTION seckill.lanes_for(units bigint) RETURNS int
LANGUAGE sql IMMUTABLE RETURN greatest(least(units, greatest(units / 16, 7), 128), 1);
COMMENT ON FUNCTION seckill.lanes_for IS 'private: over how many lanes new units are spread';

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
    its_group seckill.sale_data;
BEGIN
    IF group_id IS NOT NULL THEN
        its_group := seckill.join_group(group_id);
        sale.group_ends_at := its_group.ends_at;
        sale.follows_group := true;
    END IF;
    SELECT sale_id, is_group, group_id, stock, coalesce(its_group.per_buyer, 1), false, clock_timestamp()
    INTO sale.sale_id, sale.is_group, sale.group_id, sale.supplied, sale.per_buyer, sale.paused,
         sale.created_at;

    sale := seckill.with_settings(seckill.in_group(sale, its_group), name, starts_at, ends_at, per_buyer,
                                  hold, gate, max_attempts, attempt_window, price, currency, details,
                                  token_ttl, allocation, offer_hold, pace, beacon, invite_only);
    sale := seckill.as_stored(sale, its_group);
    sale.per_buyer_peak := sale.per_buyer;
    PERFORM seckill.require(coalesce(stock >= 0, is_group), 'stock must be 0 or more'),
            seckill.require_sound(NULL, sale);

    INSERT INTO seckill.sale_data SELECT sale.* ON CONFLICT ON CONSTRAINT sale_data_pkey DO NOTHING;
    IF NOT FOUND THEN
        RAISE unique_violation USING MESSAGE = format('sale %s already exists', sale_id),
            SCHEMA = 'seckill', CONSTRAINT = 'sale_exists',
            COLUMN = CASE WHEN is_group THEN 'group_id' ELSE 'sale_id' END;
    END IF;

    PERFORM seckill.require_own_price(sale_id) WHERE group_id IS NOT NULL;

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
    PERFORM seckill.share_units(sale, its_group) WHERE its_group.units_of IS NOT NULL;
    RETURN sale_id;
END
$$;
COMMENT ON FUNCTION seckill.add_sale IS 'private: creates a sale or a group';

-- What a member leaves out is its group's, so these defaults mean "left out" to with_settings().
CREATE OR REPLACE FUNCTION seckill_create_sale(
    sale_id bigint, name text, stock bigint,
    starts_at timestamptz DEFAULT now(), ends_at timestamptz DEFAULT 'infinity',
    per_buyer int DEFAULT -2147483647, hold interval DEFAULT '-1000000 years', gate text DEFAULT NULL,
    max_attempts int DEFAULT -2147483647, attempt_window interval DEFAULT NULL,
    price numeric DEFAULT NULL, currency text DEFAULT NULL, details jsonb DEFAULT '{}',
    token_ttl interval DEFAULT NULL, group_id bigint DEFAULT NULL, allocation text DEFAULT NULL,
    offer_hold interval DEFAULT '-1000000 years', pace int DEFAULT -2147483647,
    beacon text DEFAULT '(leave unchanged)', invite_only boolean DEFAULT NULL)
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
