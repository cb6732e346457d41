-- An operator's controls. Each takes a sale or a group, and answers with it as its own transaction
-- left it.

CREATE OR REPLACE FUNCTION seckill_http.settings(body text) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    settings jsonb := seckill_http.members(body);
BEGIN
    IF jsonb_typeof(settings -> 'name') = 'string' THEN
        settings['name'] := to_jsonb(seckill_http.trimmed(settings ->> 'name'));
    END IF;
    RETURN settings;
END
$$;
COMMENT ON FUNCTION seckill_http.settings IS 'private: the body''s members, with the name trimmed';

CREATE OR REPLACE FUNCTION seckill_http.created(function_name name, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.call(function_name, seckill_http.settings(body));
    sale CONSTANT seckill_http.answer := seckill_http.sale_answer(id);
BEGIN
    RETURN seckill_http.reply(
        sale.body, 201, sale.headers || jsonb_build_object('location', format('/v1/admin/sales/%s', id)));
END
$$;
COMMENT ON FUNCTION seckill_http.created IS 'private: creates what the body describes';

CREATE OR REPLACE FUNCTION seckill_http.admin_create_sale(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.created('seckill_create_sale', body);
COMMENT ON FUNCTION seckill_http.admin_create_sale IS 'private: POST /v1/admin/sales';

CREATE OR REPLACE FUNCTION seckill_http.admin_create_group(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.created('seckill_create_group', body);
COMMENT ON FUNCTION seckill_http.admin_create_group IS 'private: POST /v1/admin/groups';

CREATE OR REPLACE FUNCTION seckill_http.control(request jsonb, function_name name, members jsonb,
                                                given jsonb DEFAULT '{}')
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
BEGIN
    IF NOT seckill_http.lock_and_match(request) THEN
        RETURN seckill_http.changed(id);
    END IF;
    PERFORM seckill_http.call(function_name, members, given || jsonb_build_object('sale_id', id));
    RETURN seckill_http.sale_answer(id);
END
$$;
COMMENT ON FUNCTION seckill_http.control IS 'private: calls a control for the sale in the path';

CREATE OR REPLACE FUNCTION seckill_http.merged_details(id bigint, changes jsonb) RETURNS jsonb
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill_http.require(jsonb_typeof(changes) = 'object', 'merge_details',
                                 'merge_details must be an object.'),
            @extschema@.seckill_lock_sale(id);
    RETURN (SELECT (details || changes) - ARRAY(SELECT key FROM jsonb_each(changes) WHERE value = 'null')
            FROM (SELECT details FROM seckill.sales WHERE sale_id = id
                  UNION ALL
                  SELECT details FROM seckill.groups WHERE group_id = id) AS present);
END
$$;
COMMENT ON FUNCTION seckill_http.merged_details
IS 'private: locks a sale, and gives its details with these members set, or removed if null';

CREATE OR REPLACE FUNCTION seckill_http.admin_alter_sale(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    settings jsonb := seckill_http.settings(body);
    unset CONSTANT jsonb := '{"starts_at": "-infinity", "ends_at": "infinity", "details": {}}';
    given jsonb := '{}';
    cleared text;
BEGIN
    PERFORM seckill_http.require(NOT settings ? 'sale_id', 'sale_id', 'sale_id cannot be changed.'),
            seckill_http.require(NOT settings ? 'group_id', 'group_id', 'group_id cannot be changed.'),
            seckill_http.require(NOT settings ? 'stock', 'stock',
                'stock changes only by a delta, so that no sale made meanwhile is lost: use restock.'),
            seckill_http.require(NOT settings ?& '{details,merge_details}', 'merge_details',
                                 'merge_details cannot be sent together with details.');

    IF settings ? 'merge_details' THEN
        settings['details'] :=
            seckill_http.merged_details(seckill_http.path_id(request), settings -> 'merge_details');
        settings := settings - 'merge_details';
    END IF;

    -- Where SQL takes NULL for "leave it", null must clear the setting in another way, or cannot.
    FOR cleared IN SELECT name FROM seckill_http.arguments('seckill_alter_sale')
                   WHERE settings -> name = 'null' AND default_value ^@ 'NULL' LOOP
        PERFORM seckill_http.require(unset ? cleared, cleared, cleared || ' must not be null.');
        given[cleared] := unset -> cleared;
        settings := settings - cleared;
    END LOOP;
    RETURN seckill_http.control(request, 'seckill_alter_sale', settings, given);
END
$$;
COMMENT ON FUNCTION seckill_http.admin_alter_sale IS 'private: PATCH /v1/admin/sales/{sale_id}';

CREATE OR REPLACE FUNCTION seckill_http.admin_restock(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.control(
    request, 'seckill_restock', seckill_http.members(body),
    jsonb_build_object('request_id',
                       regexp_replace(request -> 'headers' ->> 'idempotency-key', '^"(.*)"$', '\1')));
COMMENT ON FUNCTION seckill_http.admin_restock IS 'private: POST /v1/admin/sales/{sale_id}/restock';

CREATE OR REPLACE FUNCTION seckill_http.admin_pause(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.control(request, 'seckill_pause', seckill_http.members(body));
COMMENT ON FUNCTION seckill_http.admin_pause IS 'private: POST /v1/admin/sales/{sale_id}/pause';

CREATE OR REPLACE FUNCTION seckill_http.admin_resume(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.control(request, 'seckill_resume', seckill_http.members(body));
COMMENT ON FUNCTION seckill_http.admin_resume IS 'private: POST /v1/admin/sales/{sale_id}/resume';

CREATE OR REPLACE FUNCTION seckill_http.admin_close(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.control(request, 'seckill_close', seckill_http.members(body));
COMMENT ON FUNCTION seckill_http.admin_close IS 'private: POST /v1/admin/sales/{sale_id}/close';

CREATE OR REPLACE FUNCTION seckill_http.admin_drop_sale(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    query CONSTANT jsonb := seckill_http.parameters(request, 'if_state', 'if_held', 'if_sold', 'if_waiting');
    seen CONSTANT jsonb := jsonb_strip_nulls(jsonb_build_object(
        'state', seckill_http.choice(query, 'if_state', VARIADIC seckill_http.sale_states()),
        'held', seckill_http.whole(query, 'if_held', 0), 'sold', seckill_http.whole(query, 'if_sold', 0),
        'waiting', seckill_http.whole(query, 'if_waiting', 0)));
    is_same CONSTANT boolean := seckill_http.lock_and_match(request);
    sale CONSTANT jsonb := coalesce(seckill_http.sale_json(id), seckill_http.group_json(id));
    code text;
BEGIN
    IF NOT (is_same AND sale @> seen) THEN
        RETURN seckill_http.changed(id);
    END IF;
    -- That lock stops no purchase, so the units sold are compared again when none can be in flight.
    -- Only the caller's own if_sold lets paid orders go.
    PERFORM @extschema@.seckill_drop_sale(
        id, if_sold => CASE WHEN seen ? 'sold' OR seen <> '{}' AND sale -> 'sold' = '0'
                            THEN (sale -> 'sold')::bigint END);
    RETURN seckill_http.reply(NULL, 204);
EXCEPTION WHEN object_in_use THEN
    GET STACKED DIAGNOSTICS code = CONSTRAINT_NAME;
    IF code = 'changed' THEN
        RETURN seckill_http.changed(id);
    END IF;
    RAISE;
END
$$;
COMMENT ON FUNCTION seckill_http.admin_drop_sale IS 'private: DELETE /v1/admin/sales/{sale_id}';
