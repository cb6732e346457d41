-- Invitations. They end in a token, so no purchase reads them.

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
    WHERE excluded.starts_at IS NOT NULL AND i.starts_at IS DISTINCT FROM excluded.starts_at;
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
