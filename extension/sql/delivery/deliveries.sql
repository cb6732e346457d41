-- Events on their way to the shop's webhook, and what an operator can do about them.
--
-- The gateways together are one consumer. An event is moved here from the log shortly before its
-- first try and deleted after its last, so one that is refused holds up neither the log nor any other
-- order. Of an order's events only the oldest has a due_at.

CREATE TABLE IF NOT EXISTS seckill.delivery_data (
    event_id    bigint PRIMARY KEY,
    sale_id     bigint NOT NULL,
    order_id    bigint,
    occurred_at timestamptz NOT NULL,
    due_at      timestamptz,
    attempts    int NOT NULL DEFAULT 0,
    is_leased   boolean NOT NULL DEFAULT false,
    kind        text NOT NULL,
    last_error  text,
    data        jsonb NOT NULL
) USING heap;
CREATE INDEX IF NOT EXISTS delivery_data_by_order ON seckill.delivery_data (order_id, event_id);
CREATE INDEX IF NOT EXISTS delivery_data_by_due ON seckill.delivery_data (due_at) WHERE due_at IS NOT NULL;
COMMENT ON TABLE seckill.delivery_data IS 'private: the rows behind seckill.deliveries';
COMMENT ON COLUMN seckill.delivery_data.due_at IS 'the next try, which for a lease is its end';

CREATE OR REPLACE VIEW seckill.deliveries AS
SELECT sale_id, event_id, order_id, kind, occurred_at,
       CASE WHEN last_error IS NOT NULL THEN 'failing'
            WHEN due_at IS NULL AND EXISTS (SELECT FROM seckill.delivery_data f
                                            WHERE f.order_id = d.order_id AND f.last_error IS NOT NULL)
                THEN 'blocked'
            ELSE 'sending' END AS state,
       attempts, due_at AS next_attempt_at, last_error, data
FROM seckill.delivery_data d;
COMMENT ON VIEW seckill.deliveries IS 'each event that a gateway has taken up and not yet delivered';

CREATE OR REPLACE FUNCTION seckill.webhook_consumer() RETURNS text
LANGUAGE sql IMMUTABLE RETURN 'seckill-gateway';
COMMENT ON FUNCTION seckill.webhook_consumer IS 'private: the consumer that the gateways are';

-- A row's lock would make each idle poll a write, and the table's would keep autovacuum out.
CREATE OR REPLACE VIEW seckill.delivery_lock AS SELECT;
COMMENT ON VIEW seckill.delivery_lock IS 'private: locked by whoever changes deliveries';

CREATE OR REPLACE FUNCTION seckill.lock_deliveries() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    -- An older snapshot could leave an event waiting for one that has gone.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE feature_not_supported USING MESSAGE = 'deliveries can be changed only at READ COMMITTED';
    END IF;
    LOCK TABLE seckill.delivery_lock IN EXCLUSIVE MODE;
END
$$;
COMMENT ON FUNCTION seckill.lock_deliveries IS 'private: admits one transaction at a time';

CREATE OR REPLACE FUNCTION seckill.end_deliveries(sale_ids bigint[], event_ids bigint[]) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    order_ids bigint[];
BEGIN
    WITH ended AS (DELETE FROM seckill.delivery_data d
                   WHERE d.event_id = ANY (event_ids)
                     AND (d.sale_id, d.event_id) IN (SELECT * FROM unnest(sale_ids, event_ids))
                   RETURNING d.order_id)
    SELECT array_agg(order_id) INTO order_ids FROM ended;

    UPDATE seckill.delivery_data d SET due_at = d.occurred_at
    WHERE d.due_at IS NULL
      AND d.event_id = ANY (ARRAY(SELECT min(n.event_id) FROM seckill.delivery_data n
                                  WHERE n.order_id = ANY (order_ids) GROUP BY n.order_id));
    RETURN coalesce(cardinality(order_ids), 0);
END
$$;
COMMENT ON FUNCTION seckill.end_deliveries IS 'private: deletes some, and makes their orders'' next ones due';

CREATE OR REPLACE FUNCTION seckill_skip_delivery(sale_id bigint, event_id bigint) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(event_id IS NOT NULL, 'event_id must not be null'),
            seckill.lock_deliveries();
    RETURN CASE seckill.end_deliveries(ARRAY[sale_id], ARRAY[event_id])
               WHEN 0 THEN 'no_such_delivery' ELSE 'skipped' END;
END
$$;
COMMENT ON FUNCTION seckill_skip_delivery IS 'give up an event''s webhook: skipped or no_such_delivery';

CREATE OR REPLACE FUNCTION seckill_retry_delivery(sale_id bigint, event_id bigint) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
#variable_conflict use_variable
BEGIN
    PERFORM seckill.require(sale_id IS NOT NULL, 'sale_id must not be null'),
            seckill.require(event_id IS NOT NULL, 'event_id must not be null'),
            seckill.lock_deliveries();
    UPDATE seckill.delivery_data d SET due_at = clock_timestamp()
    WHERE d.event_id = event_id AND d.sale_id = sale_id AND d.due_at > clock_timestamp() AND NOT d.is_leased;
    RETURN coalesce((SELECT CASE WHEN d.due_at IS NULL THEN 'blocked' ELSE 'due' END
                     FROM seckill.delivery_data d WHERE d.event_id = event_id AND d.sale_id = sale_id),
                    'no_such_delivery');
END
$$;
COMMENT ON FUNCTION seckill_retry_delivery IS 'send an event''s webhook now: due, blocked or no_such_delivery';

CREATE OR REPLACE FUNCTION seckill_retry_deliveries() RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    moment CONSTANT timestamptz := clock_timestamp();
    hastened bigint;
BEGIN
    PERFORM seckill.lock_deliveries();
    UPDATE seckill.delivery_data SET due_at = moment WHERE due_at > moment AND NOT is_leased;
    GET DIAGNOSTICS hastened = ROW_COUNT;
    RETURN hastened;
END
$$;
COMMENT ON FUNCTION seckill_retry_deliveries IS 'send every webhook that waits for another try now; returns how many';

-- To be called before the log is changed, so that no event is on its way from there to here. The
-- consumer's row raises 40001 if one has moved since an old snapshot.
CREATE OR REPLACE FUNCTION seckill.forget_deliveries(buyer_id text, alias text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    LOCK TABLE seckill.delivery_lock IN ROW EXCLUSIVE MODE;
    PERFORM FROM seckill.consumer_data WHERE consumer = seckill.webhook_consumer() FOR SHARE;
    UPDATE seckill.delivery_data SET data = data || jsonb_build_object('buyer_id', alias)
    WHERE data -> 'buyer_id' = to_jsonb(buyer_id);
END
$$;
COMMENT ON FUNCTION seckill.forget_deliveries IS 'private: renames a buyer in what has yet to be posted';

CREATE OR REPLACE FUNCTION seckill.drop_deliveries() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM seckill.delivery_data;
    RETURN NULL;
END
$$;
COMMENT ON FUNCTION seckill.drop_deliveries IS 'private: deliveries go with their consumer';

CREATE OR REPLACE TRIGGER drop_deliveries AFTER DELETE ON seckill.consumer_data
FOR EACH ROW WHEN (OLD.consumer = 'seckill-gateway') EXECUTE FUNCTION seckill.drop_deliveries();
