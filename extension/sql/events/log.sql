-- What an event says, and how the rules in SQL write one. The engine writes those of orders' states.
--
-- A row keeps only what may change later. The rest of "data" is read from the order and its sale,
-- until dropping the sale writes it into the row.

CREATE OR REPLACE FUNCTION seckill.order_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{created, confirmed, cancelled, expired, returned, refund_needed}'::text[];
COMMENT ON FUNCTION seckill.order_kinds IS 'private: the kinds that a consumer gets unless it names some';

CREATE OR REPLACE FUNCTION seckill.event_kinds() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN seckill.order_kinds() || '{refund_due, reseated, not_drawn, passed, finished}'::text[];
COMMENT ON FUNCTION seckill.event_kinds IS 'private: every kind of event';

CREATE OR REPLACE FUNCTION seckill.event_time(moment timestamptz) RETURNS text
LANGUAGE sql STABLE RETURN to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"');
COMMENT ON FUNCTION seckill.event_time IS 'private: RFC 3339 in UTC, whatever the reader''s time zone';

CREATE OR REPLACE VIEW seckill.event_log AS
SELECT r.first_id + e.n - 1 AS event_id, r.kind, r.sale_id, e.order_id, e.buyer_id, e.quantity,
       r.occurred_at, nullif(r.state, '') AS state, r.payment_ref, r.last_id,
       jsonb_build_object('sale_id', r.sale_id::text)
       || coalesce((SELECT jsonb_build_object('sale_name', s.name, 'group_id', g.sale_id::text, 'group_name', g.name)
                    FROM seckill.sale_data s
                         LEFT JOIN LATERAL (
                             SELECT g.sale_id, g.name FROM seckill.sale_data g
                             WHERE g.sale_id = CASE WHEN s.is_group THEN s.sale_id ELSE s.group_id END
                             LIMIT 1) g ON true
                    WHERE s.sale_id = r.sale_id),
                   '{"sale_name": null, "group_id": null, "group_name": null}')
       || CASE WHEN e.order_id IS NULL THEN '{}' ELSE (
              SELECT jsonb_build_object(
                  'order_id', e.order_id::text, 'basket_id', o.basket_id::text, 'price', o.price::text,
                  'amount', (o.price * e.quantity)::text, 'currency', o.currency, 'state', r.state,
                  'payment_ref', r.payment_ref, 'units', r.units,
                  'expires_at', seckill.event_time(
                      coalesce(r.expires_at, CASE WHEN r.state IN ('held', 'expired') THEN o.expires_at END)),
                  'offer', coalesce(o.is_offer, (
                      SELECT y.order_id = e.order_id FROM seckill.sale_data s, seckill.entry_data y
                      WHERE s.sale_id = r.sale_id
                        AND (y.line_id, y.buyer_id) = (coalesce(s.group_id, s.sale_id), o.buyer_id)), false))
              FROM (SELECT) AS event
                   LEFT JOIN seckill.order_data o ON (o.sale_id, o.order_id) = (r.sale_id, e.order_id)) END
       || coalesce(r.data[e.n], '{}')
       || CASE WHEN e.buyer_id IS NULL THEN '{}'
               ELSE jsonb_build_object('buyer_id', e.buyer_id, 'quantity', e.quantity) END AS data
FROM seckill.event_runs r,
     unnest(r.order_ids, r.buyer_ids, r.quantities)
         WITH ORDINALITY AS e (order_id, buyer_id, quantity, n);
COMMENT ON VIEW seckill.event_log IS 'private: seckill.event_runs, with a row for each event';

-- In the order of the index, in which an acknowledgement deletes them.
CREATE OR REPLACE FUNCTION seckill.freeze_events(ids bigint[]) RETURNS void
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
BEGIN
    UPDATE seckill.event_runs r
    SET data = ARRAY(SELECT l.data - 'buyer_id' FROM seckill.event_log l
                     WHERE l.last_id = r.last_id ORDER BY l.event_id)
    WHERE r.last_id > 0 AND r.sale_id = ANY (ids);
END
$$;
COMMENT ON FUNCTION seckill.freeze_events IS 'private: makes the waiting events of these sales complete without them';

CREATE OR REPLACE FUNCTION seckill.kinds_lock() RETURNS bigint
LANGUAGE sql IMMUTABLE RETURN x'6b696e6473000000'::bigint;
COMMENT ON FUNCTION seckill.kinds_lock
IS 'private: the advisory lock that is shared by all who have asked what is wanted';

-- A consumer that is choosing its kinds has the lock, or waits for it, so nobody waits here. An old
-- snapshot may lack a consumer.
CREATE OR REPLACE FUNCTION seckill.is_wanted(kind text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock_shared(seckill.kinds_lock())
       OR current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
        RETURN true;
    END IF;
    RETURN EXISTS (SELECT FROM seckill.consumer_data c
                   WHERE kind COLLATE "C" = ANY (coalesce(c.kinds, seckill.order_kinds())));
END
$$;
COMMENT ON FUNCTION seckill.is_wanted IS 'private: whether some consumer may want events of this kind';

-- Erasure does not reach "data", so no buyer's name goes in there.
CREATE OR REPLACE FUNCTION seckill.emit(kind text, sale_id bigint, buyer_ids text[] DEFAULT '{NULL}',
                                        quantities int[] DEFAULT NULL, data jsonb[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    IF seckill.is_wanted(kind) THEN
        PERFORM seckill.record_run(kind, sale_id, array_agg(NULL::bigint), array_agg(e.quantity ORDER BY e.n),
                                   array_agg(e.buyer_id ORDER BY e.n), '', NULL, array_agg(e.more ORDER BY e.n))
        FROM unnest(buyer_ids, quantities, data) WITH ORDINALITY AS e (buyer_id, quantity, more, n)
        GROUP BY (e.n - 1) / 32 ORDER BY (e.n - 1) / 32;
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.emit IS 'private: writes an event about no order for each element';

-- The caller has locked the order. Without a quantity, it is about the units that were not returned.
CREATE OR REPLACE FUNCTION seckill.emit_order(kind text, id bigint, number bigint, quantity int DEFAULT NULL,
                                              data jsonb DEFAULT '{}')
RETURNS void
LANGUAGE plpgsql AS $$
#variable_conflict use_variable
BEGIN
    IF seckill.is_wanted(kind) THEN
        PERFORM seckill.record_run(
            kind, id, ARRAY[number], ARRAY[coalesce(quantity, o.quantity - o.returned)], ARRAY[o.buyer_id], o.state,
            CASE WHEN data ? 'payment_ref' THEN data ->> 'payment_ref' ELSE o.payment_ref END,
            ARRAY[jsonb_build_object('units', o.units, 'expires_at', seckill.event_time(o.expires_at)) || data])
        FROM seckill.order_data o WHERE (o.sale_id, o.order_id) = (id, number);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.emit_order IS 'private: writes an event about an order as it is now';
