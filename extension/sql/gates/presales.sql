-- Invitations, and the codes that make them. They end in a token, so no purchase reads them.

CREATE OR REPLACE FUNCTION seckill.lock_line_owner(sale_id bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (seckill.lock_sale(coalesce((seckill.terms_of(sale_id)).line_id, sale_id))).sale_id;
END
$$;
COMMENT ON FUNCTION seckill.lock_line_owner
IS 'private: locks a sale''s group, or else the sale, against other controls; returns its id';

CREATE OR REPLACE FUNCTION seckill.require_list(name text, list text[], max_bytes int) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    bad CONSTANT bigint := (SELECT min(n) FROM unnest(list) WITH ORDINALITY AS l (item, n)
                            WHERE (octet_length(item) BETWEEN 1 AND max_bytes) IS NOT TRUE);
BEGIN
    PERFORM seckill.require(list IS NOT NULL, name || ' must not be null'),
            seckill.require(bad IS NULL, format(
                '%s must each be 1 to %s bytes long, and number %s is not', name, max_bytes, bad));
END
$$;
COMMENT ON FUNCTION seckill.require_list IS 'private: raises 22023 for the first unfit element';

CREATE OR REPLACE FUNCTION seckill_invite(sale_id bigint, buyer_ids text[],
                                          starts_at timestamptz DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owner_id CONSTANT bigint := seckill.lock_line_owner(sale_id);
    changed bigint;
BEGIN
    PERFORM seckill.require_list('buyer_ids', buyer_ids, 128);

    INSERT INTO seckill.invitation_data AS i
    SELECT owner_id, seckill_invite.starts_at, buyer
    FROM (SELECT DISTINCT unnest(buyer_ids) COLLATE "C" AS buyer ORDER BY 1) b
    ON CONFLICT ON CONSTRAINT invitation_data_pkey DO UPDATE SET starts_at = excluded.starts_at
    WHERE i.starts_at IS DISTINCT FROM excluded.starts_at;
    GET DIAGNOSTICS changed = ROW_COUNT;

    IF changed > 0 THEN
        PERFORM seckill.record_change(
            owner_id, 'invite', jsonb_build_object('buyers', changed, 'starts_at', starts_at));
    END IF;
    RETURN changed;
END
$$;
COMMENT ON FUNCTION seckill_invite IS 'invite buyers; returns the invitations made or changed';

CREATE OR REPLACE FUNCTION seckill_uninvite(sale_id bigint, buyer_ids text[]) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owner_id CONSTANT bigint := seckill.lock_line_owner(sale_id);
    removed bigint;
BEGIN
    PERFORM seckill.require_list('buyer_ids', buyer_ids, 128);

    DELETE FROM seckill.invitation_data i
    WHERE i.sale_id = owner_id AND i.buyer_id IN (SELECT unnest(buyer_ids) COLLATE "C");
    GET DIAGNOSTICS removed = ROW_COUNT;

    IF removed > 0 THEN
        PERFORM seckill.record_change(owner_id, 'uninvite', jsonb_build_object('buyers', removed));
    END IF;
    RETURN removed;
END
$$;
COMMENT ON FUNCTION seckill_uninvite IS 'take invitations back; returns how many there were';

CREATE OR REPLACE FUNCTION seckill_invitation(sale_id bigint, buyer_id text)
RETURNS SETOF seckill.invitations
LANGUAGE plpgsql ROWS 1 SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
DECLARE
    terms CONSTANT seckill.line_terms := seckill.terms_of(sale_id);
BEGIN
    PERFORM seckill.require_buyer(buyer_id);
    RETURN QUERY SELECT * FROM seckill.invitations i
                 WHERE i.sale_id = terms.line_id AND i.buyer_id = buyer_id COLLATE "C";
END
$$;
COMMENT ON FUNCTION seckill_invitation IS 'a buyer''s invitation, if they have one';

-- ASCII goes first, so that a Turkish locale does not give its "i" a dot.
CREATE OR REPLACE FUNCTION seckill.plain_code(typed text) RETURNS text
LANGUAGE sql STABLE
RETURN upper(upper(translate(
    CASE WHEN typed COLLATE "C" ~ '^[ -~]*$' THEN typed ELSE seckill.plainly_typed(typed) END,
    ' -', '') COLLATE "C") COLLATE "default");
COMMENT ON FUNCTION seckill.plain_code IS 'private: a code in capitals, without spaces or hyphens';

CREATE OR REPLACE FUNCTION seckill_add_codes(sale_id bigint, codes text[], uses int DEFAULT 1,
                                             starts_at timestamptz DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
DECLARE
    owner_id CONSTANT bigint := seckill.lock_line_owner(sale_id);
    changed bigint;
BEGIN
    PERFORM seckill.require(uses >= 1, 'uses must be at least 1'),
            seckill.require(codes IS NOT NULL, 'codes must not be null');
    codes := ARRAY(SELECT seckill.plain_code(typed) FROM unnest(codes) typed);
    PERFORM seckill.require_list('codes', codes, 64);

    INSERT INTO seckill.code_data AS c
    SELECT owner_id, seckill_add_codes.starts_at, seckill_add_codes.uses, 0, plain
    FROM (SELECT DISTINCT unnest(codes) COLLATE "C" AS plain ORDER BY 1) p
    ON CONFLICT ON CONSTRAINT code_data_pkey
    DO UPDATE SET uses = excluded.uses, starts_at = excluded.starts_at
    WHERE (c.uses, c.starts_at) IS DISTINCT FROM (excluded.uses, excluded.starts_at);
    GET DIAGNOSTICS changed = ROW_COUNT;

    IF changed > 0 THEN
        PERFORM seckill.record_change(owner_id, 'add_codes', jsonb_build_object(
            'codes', changed, 'uses', uses, 'starts_at', starts_at));
    END IF;
    RETURN changed;
END
$$;
COMMENT ON FUNCTION seckill_add_codes IS 'add presale codes; returns the codes made or changed';

CREATE OR REPLACE FUNCTION seckill_redeem(sale_id bigint, buyer_id text, code text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off
SET jit = off AS $$
#variable_conflict use_variable
DECLARE
    owner_id CONSTANT bigint := (seckill.terms_of(sale_id)).line_id;
    known seckill.code_data;
    code_start timestamptz;
BEGIN
    PERFORM seckill.require_buyer(buyer_id),
            seckill.require(code IS NOT NULL, 'code must not be null'),
            seckill.require(octet_length(code) <= 256, 'code must be at most 256 bytes long');
    IF owner_id IS NULL THEN
        RETURN 'no_such_sale';
    ELSIF seckill.wait_to_guess(owner_id, buyer_id) > '0' THEN
        RETURN 'rate_limited';
    END IF;

    SELECT * INTO known FROM seckill.code_data c
    WHERE c.sale_id = owner_id AND c.code = seckill.plain_code(code) COLLATE "C" FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM seckill.count_wrong_guess(owner_id, buyer_id);
        RETURN 'bad_code';
    END IF;

    -- A use is spent only for an earlier start than the buyer has, so a repeat spends none.
    SELECT c.starts_at INTO code_start FROM seckill.codes c
    WHERE c.sale_id = owner_id AND c.code = known.code;
    IF known.used >= known.uses THEN
        PERFORM FROM seckill.invitations i
        WHERE i.sale_id = owner_id AND i.buyer_id = buyer_id COLLATE "C" AND i.starts_at <= code_start;
        RETURN CASE WHEN FOUND THEN 'ok' ELSE 'code_used_up' END;
    END IF;

    INSERT INTO seckill.invitation_data AS i VALUES (owner_id, known.starts_at, buyer_id)
    ON CONFLICT ON CONSTRAINT invitation_data_pkey DO UPDATE SET starts_at = excluded.starts_at
    WHERE code_start < coalesce(i.starts_at, (SELECT s.starts_at FROM seckill.presale_starts s
                                              WHERE s.sale_id = owner_id));
    IF FOUND THEN
        UPDATE seckill.code_data c SET used = c.used + 1
        WHERE c.sale_id = owner_id AND c.code = known.code;
    END IF;
    RETURN 'ok';
END
$$;
COMMENT ON FUNCTION seckill_redeem IS 'turn a code into an invitation for a buyer';
