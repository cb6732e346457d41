-- The first step of a purchase: what the sale's settings say to each item.

CREATE OR REPLACE VIEW seckill.buying_terms AS
SELECT s.sale_id, g.sale_id AS scope_id, s.xmin AS version, s.supplied,
       CASE WHEN g.is_group AND g.supplied IS NOT NULL THEN g.sale_id END AS cap_id,
       s.per_buyer, CASE WHEN g.is_group THEN g.per_buyer END AS per_buyer_in_group,
       coalesce(s.price, g.price) AS price, coalesce(s.currency, g.currency) AS currency,
       coalesce(g.hold, CASE WHEN g.allocation IN ('waitlist', 'draw') THEN g.offer_hold END) AS hold,
       g.offer_hold, g.allocation, g.invite_only, g.max_attempts,
       g.gate <> 'open' OR g.invite_only OR g.allocation = 'room' AS needs_token,
       greatest(s.starts_at, g.starts_at) AS opens_at, least(s.ends_at, g.ends_at) AS closes_at,
       s.paused OR g.paused AS paused, s.starts_at <= g.starts_at AS opens_with_scope,
       s.starts_at AS own_start, s.units_of IS NOT NULL AS has_units
FROM seckill.sale_data s JOIN seckill.sale_data g ON g.sale_id = coalesce(s.group_id, s.sale_id)
WHERE NOT s.is_group;
COMMENT ON VIEW seckill.buying_terms
IS 'private: what a purchase needs to know of a sale and its group';

CREATE OR REPLACE FUNCTION seckill.terms_for(sale_ids bigint[]) RETURNS seckill.buying_terms[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(SELECT t FROM seckill.buying_terms t
                 WHERE t.sale_id = ANY (sale_ids) ORDER BY t.sale_id);
END
$$;
COMMENT ON FUNCTION seckill.terms_for IS 'private: the terms of those of these sales that exist';

CREATE OR REPLACE FUNCTION seckill.standing(terms seckill.buying_terms, moment timestamptz) RETURNS text
LANGUAGE sql IMMUTABLE
RETURN CASE WHEN moment >= (terms).closes_at THEN 'ended' WHEN (terms).paused THEN 'paused'
            WHEN moment < (terms).opens_at THEN 'not_started' END;
COMMENT ON FUNCTION seckill.standing IS 'private: why a sale is not on, or NULL';

-- An invitation opens a group early, but not a member that opens later.
CREATE OR REPLACE FUNCTION seckill.refusal_of_token(terms seckill.buying_terms, keys bytea[],
    buyer_id text, token text, called_at timestamptz, tried_at timestamptz)
RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
    kind CONSTANT text := coalesce(seckill.read_token(keys, buyer_id, token, called_at),
                                   CASE WHEN token IS NULL THEN 'none' ELSE 'bad' END);
BEGIN
    RETURN CASE
        WHEN tried_at < terms.opens_at THEN
            CASE WHEN kind <> 'invited' OR NOT (terms.opens_with_scope OR terms.own_start <= tried_at)
                 THEN 'not_started' END
        WHEN kind = 'admitted' THEN NULL
        WHEN kind = 'bad' THEN 'bad_token'
        WHEN terms.invite_only AND kind NOT IN ('invited', 'entry') THEN 'not_invited'
        WHEN terms.allocation = 'room' THEN 'entry_required'
        WHEN kind NOT IN ('ordinary', 'invited') THEN 'bad_token'
    END;
END
$$;
COMMENT ON FUNCTION seckill.refusal_of_token IS 'private: why a token does not buy now, or NULL';

-- A request is one plain purchase, or the items "first" to "last" of a basket. The first_ fields
-- name the earliest item with the same buyer and sale, scope or key, whose counts this one shares.
DROP TYPE IF EXISTS seckill.item CASCADE;
CREATE TYPE seckill.item AS (
    n int, first int, last int, first_in_sale int, first_in_scope int, first_with_key int,
    sale_id bigint, scope_id bigint, cap_id bigint, quantity int, per_buyer int, per_buyer_in_group int,
    has_line boolean, is_drawn boolean, hold interval,
    buyer_id text, request_id text, price numeric, currency text, refusal text);
COMMENT ON TYPE seckill.item IS 'private: some units of one sale that a buyer asks for';

DROP TYPE IF EXISTS seckill.batch CASCADE;
CREATE TYPE seckill.batch AS (
    way text, requests int[], sale_ids bigint[], buyer_ids text[], request_ids text[], quantities int[],
    tokens text[], max_prices numeric[], refusals text[]);
COMMENT ON TYPE seckill.batch IS 'private: orders, baskets or offers, with an element for each item';

CREATE OR REPLACE FUNCTION seckill.screen(batch seckill.batch, terms seckill.buying_terms[],
                                          called_at timestamptz, tried_at timestamptz)
RETURNS seckill.item[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
    way CONSTANT text := batch.way;
BEGIN
    RETURN ARRAY(
        WITH sale AS MATERIALIZED (
            SELECT t.*, t AS all_terms, seckill.standing(t, tried_at) AS standing,
                   seckill.exact(CASE way WHEN 'offers' THEN coalesce(t.offer_hold, t.hold)
                                          ELSE t.hold END) AS exact_hold,
                   CASE WHEN way <> 'offers' AND batch.tokens IS NOT NULL
                             AND (t.needs_token OR tried_at < t.opens_at)
                        THEN seckill.token_keys(t.scope_id) END AS keys
            FROM unnest(terms) t
        ), asked AS (
            SELECT a.n::int, coalesce(a.request, a.n::int) AS request, a.sale_id, s.scope_id, s.cap_id,
                   a.quantity, s.per_buyer, s.per_buyer_in_group, s.allocation, s.exact_hold,
                   a.buyer_id COLLATE "C", a.request_id COLLATE "C", s.price, s.currency,
                   coalesce(
                       a.refusal,
                       CASE WHEN s.sale_id IS NULL THEN 'no_such_sale'
                            WHEN way = 'offers' OR s.standing <> 'not_started' THEN s.standing
                            WHEN s.needs_token OR s.standing = 'not_started'
                                THEN seckill.refusal_of_token(s.all_terms, s.keys, a.buyer_id, a.token,
                                                              called_at, tried_at)
                       END,
                       CASE WHEN s.price > a.max_price THEN 'price_changed' END,
                       -- A basket is paid as one, in the currency of its first item that has any.
                       CASE WHEN way = 'baskets' AND s.currency <> first_value(s.currency) OVER (
                                     PARTITION BY a.request ORDER BY s.currency IS NULL, a.n)
                            THEN 'mixed_currencies' END) AS refusal
            FROM unnest(batch.requests, batch.sale_ids, batch.buyer_ids, batch.request_ids,
                        batch.quantities, batch.tokens, batch.max_prices, batch.refusals)
                     WITH ORDINALITY
                     AS a (request, sale_id, buyer_id, request_id, quantity, token, max_price, refusal, n)
                 LEFT JOIN sale s USING (sale_id))
        SELECT (n, min(n) OVER in_request, max(n) OVER in_request,
                min(n) OVER (PARTITION BY buyer_id, refusal IS NULL, scope_id, sale_id),
                min(n) OVER (PARTITION BY buyer_id, refusal IS NULL, scope_id),
                -- A basket's key is the buyer's own in all sales, and a plain purchase's in that sale.
                min(n) OVER (PARTITION BY buyer_id, request_id,
                             CASE WHEN way <> 'baskets' THEN sale_id END),
                sale_id, scope_id, cap_id, quantity, per_buyer, per_buyer_in_group,
                way <> 'offers' AND allocation IN ('waitlist', 'draw'),
                way <> 'offers' AND allocation = 'draw',
                -- A basket is paid as one, so if any item has a hold, all have the shortest.
                min(exact_hold) OVER in_request,
                buyer_id, request_id, price, currency, refusal)::seckill.item
        FROM asked WINDOW in_request AS (PARTITION BY request) ORDER BY n);
END
$$;
COMMENT ON FUNCTION seckill.screen
IS 'private: a batch''s items, each with its sale''s refusal if there is one';

-- A basket is one attempt in each of its scopes.
CREATE OR REPLACE FUNCTION seckill.refusals_by_rate(batch seckill.batch, terms seckill.buying_terms[])
RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    refusals text[] :=
        coalesce(batch.refusals, array_fill(NULL::text, ARRAY[cardinality(batch.sale_ids)]));
    attempt record;
    i int;
BEGIN
    FOR attempt IN
        SELECT t.scope_id, a.buyer_id, array_agg(a.n::int) AS positions
        FROM unnest(batch.requests, batch.sale_ids, batch.buyer_ids, refusals) WITH ORDINALITY
                 AS a (request, sale_id, buyer_id, refusal, n)
             JOIN unnest(terms) t USING (sale_id)
        WHERE t.max_attempts IS NOT NULL AND a.refusal IS NULL
        GROUP BY coalesce(a.request, a.n), 1, 2 ORDER BY min(a.n)
    LOOP
        CONTINUE WHEN seckill.allows_attempt(attempt.scope_id, attempt.buyer_id, 'buying');
        FOREACH i IN ARRAY attempt.positions LOOP
            refusals[i] := 'rate_limited';
        END LOOP;
    END LOOP;
    RETURN refusals;
END
$$;
COMMENT ON FUNCTION seckill.refusals_by_rate
IS 'private: counts a batch''s attempts, and adds to its refusals';

