-- Steering a sale while it runs.

CREATE OR REPLACE FUNCTION seckill_restock(sale_id bigint, delta bigint,
                                           request_id text DEFAULT NULL)
RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sale CONSTANT seckill.sale_data := seckill.lock_sale(sale_id);
    earlier bigint;
    available bigint;
BEGIN
    PERFORM seckill.require(delta IS NOT NULL, 'delta must not be null'),
            seckill.require(sale.supplied IS NOT NULL, 'delta cannot apply to a group without a cap'),
            seckill.require(sale.stock_follows_units IS NOT TRUE,
                            format('delta cannot apply to a sale of %s: add or remove those', sale.unit_kind)),
            seckill.require(coalesce(octet_length(request_id) BETWEEN 1 AND 128, true),
                            'request_id must be 1 to 128 bytes long');

    SELECT c.details ->> 'delta' INTO earlier FROM seckill.change_data c
    WHERE request_id IS NOT NULL AND c.sale_id = sale.sale_id AND c.changed_at >= sale.created_at
      AND c.action = 'restock' AND c.details ->> 'request_id' = request_id;
    IF earlier <> delta THEN
        RAISE invalid_parameter_value USING
            MESSAGE = format('request_id has been used for a delta of %s', earlier),
            SCHEMA = 'seckill', CONSTRAINT = 'request_conflict', COLUMN = 'delta';
    ELSIF earlier = delta THEN
        PERFORM @extschema@.seckill_await_standby();
        delta := 0;
    END IF;
    PERFORM seckill.require(abs(sale.supplied::numeric + delta) <= 9223372036854775807
                                AND delta >= -9223372036854775807,
                            'delta would take the stock out of the range of bigint');

    available := seckill.change_stock(sale_id, delta, seckill.lanes_for(delta));
    IF delta <> 0 THEN
        UPDATE seckill.sale_data s SET supplied = s.supplied + delta WHERE s.sale_id = sale.sale_id;
        PERFORM seckill.record_change(
            sale_id, 'restock',
            jsonb_strip_nulls(jsonb_build_object('delta', delta, 'request_id', request_id)));
    END IF;
    RETURN available;
END
$$;
COMMENT ON FUNCTION seckill_restock
IS 'add units, or withdraw unsold ones; returns the units available afterwards';

CREATE OR REPLACE FUNCTION seckill.set_paused(sale_id bigint, paused boolean, action text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    sale CONSTANT seckill.sale_data := seckill.lock_sale(sale_id);
BEGIN
    IF sale.paused <> paused THEN
        UPDATE seckill.sale_data s SET paused = NOT sale.paused WHERE s.sale_id = sale.sale_id;
        PERFORM seckill.record_change(sale_id, action);
    END IF;
END
$$;
COMMENT ON FUNCTION seckill.set_paused IS 'private: pauses or resumes a sale';

CREATE OR REPLACE FUNCTION seckill_pause(sale_id bigint) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN seckill.set_paused(sale_id, true, 'pause');
COMMENT ON FUNCTION seckill_pause IS 'refuse new purchases until seckill_resume()';

CREATE OR REPLACE FUNCTION seckill_resume(sale_id bigint) RETURNS void
LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
RETURN seckill.set_paused(sale_id, false, 'resume');
COMMENT ON FUNCTION seckill_resume IS 'undo seckill_pause()';

CREATE OR REPLACE FUNCTION seckill_close(sale_id bigint) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    sale seckill.sale_data := seckill.lock_sale(sale_id);
    closed_at CONSTANT timestamptz := clock_timestamp();
BEGIN
    -- starts_at stays, even if it is later, so that reopening brings the schedule back.
    IF sale.ends_at > closed_at THEN
        sale.ends_at := closed_at;
        UPDATE seckill.sale_data s SET ends_at = closed_at WHERE s.sale_id = sale.sale_id;
        PERFORM seckill.tell_members(sale);
        PERFORM seckill.record_change(sale_id, 'close');
    END IF;
END
$$;
COMMENT ON FUNCTION seckill_close IS 'end a sale now; its holds can still be paid';

