-- What a member of a group has from the group.
--
--     shared settings    are the group's alone. The member's row keeps the defaults.
--     price, currency    are the group's where the member's row has NULL.
--     ends_at, per_buyer are copied to group_ends_at, and to a member that follows its group.

CREATE OR REPLACE FUNCTION seckill.shared_settings(sale seckill.sale_data) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT jsonb_object_agg(key, value) FROM jsonb_each(to_jsonb(sale))
            WHERE key = ANY ('{gate, token_ttl, hold, max_attempts, attempt_window, allocation,
                               offer_hold, pace, beacon, invite_only}'));
END
$$;
COMMENT ON FUNCTION seckill.shared_settings IS 'private: those settings that a group has for all members';

CREATE OR REPLACE FUNCTION seckill.join_group(group_id bigint) RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    its_group seckill.sale_data;
BEGIN
    -- An update, so that a transaction with an older snapshot of the members cannot miss this one.
    UPDATE seckill.sale_data g SET is_group = true WHERE g.sale_id = group_id AND g.is_group
    RETURNING g.* INTO its_group;
    IF NOT FOUND THEN
        RAISE no_data_found USING MESSAGE = format('group %s does not exist', group_id),
            SCHEMA = 'seckill', CONSTRAINT = 'no_such_group', COLUMN = 'group_id';
    END IF;

    -- Checking the group's limit looks a buyer up in every member.
    PERFORM seckill.require(count(*) < 500, 'group_id names a group that has its 500 members')
    FROM seckill.sale_data m WHERE m.group_id = group_id;
    RETURN its_group;
END
$$;
COMMENT ON FUNCTION seckill.join_group IS 'private: the row of a group that has room, locked';

CREATE OR REPLACE FUNCTION seckill.in_group(sale seckill.sale_data, its_group seckill.sale_data)
RETURNS seckill.sale_data
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN CASE WHEN sale.group_id IS NULL THEN sale
                ELSE jsonb_populate_record(sale, seckill.shared_settings(its_group)) END;
END
$$;
COMMENT ON FUNCTION seckill.in_group IS 'private: a member with the shared settings of that group';

-- A member may be given its group's value of a shared setting, so that a row can be copied whole.
CREATE OR REPLACE FUNCTION seckill.as_stored(sale seckill.sale_data, its_group seckill.sale_data)
RETURNS seckill.sale_data
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.require(jsonb_populate_record(sale, jsonb_build_object(key, value)) = sale, format(
                '%s must be set on group %s, not on its members', key, sale.group_id))
    FROM jsonb_each(seckill.shared_settings(its_group)) WHERE sale.group_id IS NOT NULL
    ORDER BY key COLLATE "C";
    RETURN seckill.in_group(sale, seckill.tidied(NULL));
END
$$;
COMMENT ON FUNCTION seckill.as_stored IS 'private: a member without the settings that are its group''s';

CREATE OR REPLACE FUNCTION seckill.tell_members(its_group seckill.sale_data) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    its_limit CONSTANT int := coalesce(its_group.per_buyer, 1);
BEGIN
    UPDATE seckill.sale_data m SET group_ends_at = its_group.ends_at
    WHERE m.group_id = its_group.sale_id AND m.group_ends_at <> its_group.ends_at;
    UPDATE seckill.sale_data m
    SET per_buyer = its_limit, per_buyer_peak = int4larger(m.per_buyer_peak, its_limit)
    WHERE m.group_id = its_group.sale_id AND m.follows_group AND m.per_buyer <> its_limit;
END
$$;
COMMENT ON FUNCTION seckill.tell_members IS 'private: copies a group''s end and limit to its members';

CREATE OR REPLACE FUNCTION seckill.require_own_price(id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill.require(false, format(
                'price must be set on member %s, which is in %s while that of group %s is in %s',
                m.sale_id, m.currency, g.sale_id, g.currency))
    FROM seckill.sale_data m JOIN seckill.sale_data g ON g.sale_id = m.group_id
    WHERE (m.sale_id = id OR m.group_id = id)
      AND m.price IS NULL AND g.price IS NOT NULL AND m.currency <> g.currency;
END
$$;
COMMENT ON FUNCTION seckill.require_own_price
IS 'private: raises 22023 if a member would have its group''s price in another currency';
