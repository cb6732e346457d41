-- Codes, which make invitations.
--
-- The first buyer to redeem a code with many uses left spreads them over lanes, so that the rest do not
-- queue for its row. Whoever has the row or a lane keeps the code's terms as they are.
--
-- Lock order: a code's row, its lanes, the buyer's invitation.
--
-- Stored codes may share a key, since 0.2.0 folded them by the locale. Each keeps its own uses.

CREATE OR REPLACE FUNCTION seckill.plain_code(typed text) RETURNS text
LANGUAGE sql STABLE
RETURN upper(upper(translate(seckill.plainly_typed(typed), ' -', '') COLLATE "C") COLLATE "default");
COMMENT ON FUNCTION seckill.plain_code IS 'private: a code as it is shown: in capitals, and in one word';

CREATE OR REPLACE FUNCTION seckill.codes_with(sale_id bigint, key text) RETURNS TABLE (code text)
LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT c.code FROM seckill.code_data c
    WHERE c.sale_id = codes_with.sale_id AND seckill.code_key(c.code) = key COLLATE "C" OFFSET 0;
END;
COMMENT ON FUNCTION seckill.codes_with IS 'private: the codes of a sale or group that have this key';

-- It waits for those who are redeeming, and the caller has locked the codes' rows.
CREATE OR REPLACE FUNCTION seckill.gather_uses(owner_id bigint, codes text[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    WITH gathered AS (DELETE FROM seckill.code_lanes l
                      WHERE l.sale_id = owner_id AND l.code = ANY (codes) RETURNING l.code, l.free)
    UPDATE seckill.code_data c SET used = c.used - g.free
    FROM (SELECT code, sum(free) AS free FROM gathered GROUP BY code) g
    WHERE c.sale_id = owner_id AND c.code = g.code;
END
$$;
COMMENT ON FUNCTION seckill.gather_uses IS 'private: takes free uses out of their lanes';

CREATE OR REPLACE FUNCTION seckill_add_codes(sale_id bigint, codes text[], uses int DEFAULT NULL,
                                             starts_at timestamptz DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    owner_id CONSTANT bigint := seckill.lock_line_owner(sale_id);
    keys text[];
    altered text[];
    changed bigint;
BEGIN
    PERFORM seckill.require(coalesce(uses, 1) >= 1, 'uses must be at least 1'),
            seckill.require(codes IS NOT NULL, 'codes must not be null');
    codes := ARRAY(SELECT seckill.plain_code(typed) FROM unnest(codes) typed);
    PERFORM seckill.require_list('codes', codes, 64);
    keys := ARRAY(SELECT seckill.code_key(code) FROM unnest(codes) code);
    PERFORM seckill.require('' <> ALL (keys), format(
        'codes must each have a visible character, and number %s has none', array_position(keys, '')));

    WITH updated AS (
        UPDATE seckill.code_data c
        SET uses = coalesce(uses, c.uses), starts_at = coalesce(starts_at, c.starts_at)
        WHERE num_nonnulls(uses, starts_at) > 0 AND c.sale_id = owner_id
          AND c.code = ANY (ARRAY(SELECT k.code FROM unnest(keys) key, seckill.codes_with(owner_id, key) k))
          AND (c.uses <> uses OR starts_at IS NOT NULL AND c.starts_at IS DISTINCT FROM starts_at)
        RETURNING c.code)
    SELECT array_agg(code) INTO altered FROM updated;
    PERFORM seckill.gather_uses(owner_id, altered);

    INSERT INTO seckill.code_data
    SELECT owner_id, starts_at, coalesce(uses, 1), 0, n.code
    FROM (SELECT DISTINCT ON (1) a.key COLLATE "C", a.code FROM unnest(keys, codes) AS a (key, code)) n
    WHERE NOT EXISTS (SELECT FROM seckill.codes_with(owner_id, n.key) OFFSET 0)
    ON CONFLICT DO NOTHING;
    GET DIAGNOSTICS changed = ROW_COUNT;

    changed := changed + coalesce(cardinality(altered), 0);
    IF changed > 0 THEN
        PERFORM seckill.record_change(owner_id, 'add_codes', jsonb_build_object(
            'codes', changed, 'uses', uses, 'starts_at', starts_at));
    END IF;
    RETURN changed;
END
$$;
COMMENT ON FUNCTION seckill_add_codes IS 'add presale codes; returns the codes made or changed';

CREATE OR REPLACE FUNCTION seckill_remove_codes(sale_id bigint, codes text[]) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
DECLARE
    owner_id CONSTANT bigint := seckill.lock_line_owner(sale_id);
    removed bigint;
BEGIN
    PERFORM seckill.require_list('codes', codes, 256);
    codes := ARRAY(SELECT k.code
                   FROM (SELECT seckill.code_key(unnest(codes))) AS typed (key),
                        seckill.codes_with(owner_id, key) k);

    DELETE FROM seckill.code_data c WHERE c.sale_id = owner_id AND c.code = ANY (codes);
    GET DIAGNOSTICS removed = ROW_COUNT;
    PERFORM seckill.gather_uses(owner_id, codes);

    IF removed > 0 THEN
        PERFORM seckill.record_change(owner_id, 'remove_codes', jsonb_build_object('codes', removed));
    END IF;
    RETURN removed;
END
$$;
COMMENT ON FUNCTION seckill_remove_codes IS 'remove presale codes; returns how many there were';

CREATE OR REPLACE FUNCTION seckill.lock_use(owner_id bigint, code text) RETURNS int
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    lane int;
    lanes int;
    uses_left int;
BEGIN
    -- A lane that was emptied since the snapshot is not returned, but stays locked until a rollback.
    BEGIN
        SELECT l.lane INTO STRICT lane FROM seckill.code_lanes l
        WHERE l.sale_id = owner_id AND l.code = code AND l.free > 0
        ORDER BY random() LIMIT 1 FOR UPDATE SKIP LOCKED;
        RETURN lane;
    EXCEPTION WHEN no_data_found THEN
    END;

    -- Those who come too late lock nothing.
    IF (SELECT c.used >= c.uses FROM seckill.codes c WHERE c.sale_id = owner_id AND c.code = code) THEN
        RETURN NULL;
    END IF;

    SELECT c.uses - c.used INTO uses_left FROM seckill.code_data c
    WHERE c.sale_id = owner_id AND c.code = code FOR UPDATE;
    lanes := least(coalesce(uses_left, 0) / 16, 128);
    IF lanes > 1 THEN
        INSERT INTO seckill.code_lanes
        SELECT owner_id, n, uses_left / lanes + (n <= uses_left % lanes)::int, code
        FROM generate_series(1, lanes) n;
        UPDATE seckill.code_data c SET used = c.uses WHERE c.sale_id = owner_id AND c.code = code;
    ELSIF uses_left > 0 THEN
        RETURN 0;
    END IF;

    -- An open transaction may yet give a use back.
    SELECT l.lane INTO lane FROM seckill.code_lanes l
    WHERE l.sale_id = owner_id AND l.code = code AND l.free > 0
    ORDER BY random() LIMIT 1 FOR UPDATE;
    RETURN lane;
END
$$;
COMMENT ON FUNCTION seckill.lock_use
IS 'private: locks a free use; returns its lane, 0 for the code''s own row, or NULL if there is none';

CREATE OR REPLACE FUNCTION seckill.gain_from(owner_id bigint, code text, buyer_id text,
                                             OUT is_earlier boolean, OUT starts_at timestamptz)
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    SELECT greatest(coalesce(c.starts_at, p.starts_at), clock_timestamp())
               < least((SELECT i.starts_at FROM seckill.invitations i
                        WHERE i.sale_id = owner_id AND i.buyer_id = buyer_id COLLATE "C"),
                       p.public_start),
           c.starts_at
    INTO is_earlier, starts_at
    FROM seckill.code_data c, seckill.presale_starts p
    WHERE c.sale_id = owner_id AND c.code = code AND p.sale_id = owner_id;
END
$$;
COMMENT ON FUNCTION seckill.gain_from
IS 'private: whether a code lets a buyer in sooner than they can come already; NULL if it is gone';

CREATE OR REPLACE FUNCTION seckill.redeem(owner_id bigint, code text, buyer_id text) RETURNS text
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
    gain record := seckill.gain_from(owner_id, code, buyer_id);
    lane int;
BEGIN
    IF gain.is_earlier THEN
        lane := seckill.lock_use(owner_id, code);
        -- That may have waited for a change of the code, or for the same buyer.
        gain := seckill.gain_from(owner_id, code, buyer_id);
    END IF;
    IF gain.is_earlier IS NOT TRUE OR lane IS NULL THEN
        RETURN CASE gain.is_earlier WHEN true THEN 'code_used_up' WHEN false THEN 'ok' ELSE 'bad_code' END;
    END IF;

    INSERT INTO seckill.invitation_data AS i VALUES (owner_id, gain.starts_at, buyer_id)
    ON CONFLICT ON CONSTRAINT invitation_data_pkey DO UPDATE SET starts_at = excluded.starts_at
    WHERE (SELECT greatest(coalesce(excluded.starts_at, p.starts_at), clock_timestamp())
                      < coalesce(i.starts_at, p.starts_at)
           FROM seckill.presale_starts p WHERE p.sale_id = owner_id);
    IF FOUND AND lane = 0 THEN
        UPDATE seckill.code_data c SET used = c.used + 1 WHERE c.sale_id = owner_id AND c.code = code;
    ELSIF FOUND THEN
        UPDATE seckill.code_lanes l SET free = l.free - 1
        WHERE l.sale_id = owner_id AND l.code = code AND l.lane = lane;
    END IF;
    RETURN 'ok';
END
$$;
COMMENT ON FUNCTION seckill.redeem IS 'private: spends a use of a code, if that gains the buyer anything';

CREATE OR REPLACE FUNCTION seckill_redeem(sale_id bigint, buyer_id text, code text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off SET plan_cache_mode = force_generic_plan AS $$
#variable_conflict use_variable
DECLARE
    owner_id CONSTANT bigint := (seckill.terms_of(sale_id)).line_id;
    key text;
    known text;
    result text := 'bad_code';
BEGIN
    PERFORM seckill.require_buyer(buyer_id),
            seckill.require(code IS NOT NULL, 'code must not be null'),
            seckill.require(octet_length(code) <= 256, 'code must be at most 256 bytes long');
    IF owner_id IS NULL THEN
        RETURN 'no_such_sale';
    ELSIF seckill.wait_to_guess(owner_id, buyer_id) > '0' THEN
        RETURN 'rate_limited';
    END IF;

    key := seckill.code_key(code);
    FOR known IN SELECT k.code FROM seckill.codes_with(owner_id, key) k
                 ORDER BY k.code <> seckill.plain_code(code) COLLATE "C", k.code LOOP
        result := seckill.redeem(owner_id, known, buyer_id);
        EXIT WHEN result = 'ok';
    END LOOP;
    IF result = 'bad_code' THEN
        PERFORM seckill.count_wrong_guess(owner_id, buyer_id);
    END IF;
    RETURN result;
END
$$;
COMMENT ON FUNCTION seckill_redeem IS 'turn a code into an invitation for a buyer';

-- Codes first: that waits for whoever is making an invitation of one.
CREATE OR REPLACE FUNCTION seckill.drop_presale(owner_id bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM seckill.code_data WHERE sale_id = owner_id;
    DELETE FROM seckill.code_lanes WHERE sale_id = owner_id;
    DELETE FROM seckill.invitation_data WHERE sale_id = owner_id;
END
$$;
COMMENT ON FUNCTION seckill.drop_presale IS 'private: deletes the codes and invitations of a sale or group';
