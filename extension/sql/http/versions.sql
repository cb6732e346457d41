-- What an operator saw, and whether it still holds.

-- Purchases, restocks and pauses leave it alone, so an edit during a rush meets no conflict.
CREATE OR REPLACE FUNCTION seckill_http.version(sale text) RETURNS text
LANGUAGE sql STABLE
RETURN (SELECT left(encode(sha256(convert_to(string_agg(value::text, ','), 'UTF8')), 'hex'), 24)
        FROM json_each(sale::json)
        WHERE key = 'created_at'
           OR key IN (SELECT name FROM seckill_http.arguments('seckill_alter_sale')));
COMMENT ON FUNCTION seckill_http.version IS 'private: a digest of a sale''s settings';

CREATE OR REPLACE FUNCTION seckill_http.sale_answer(id bigint, query jsonb DEFAULT '{}')
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    sale CONSTANT text := coalesce(seckill_http.sale_json(id), seckill_http.whole_group_json(id, query));
    version CONSTANT text := to_json(seckill_http.version(sale));
BEGIN
    IF sale IS NULL THEN
        RETURN seckill_http.no_such_sale();
    END IF;
    RETURN seckill_http.reply(seckill_http.joined(sale, '{"version":' || version || '}'), 200,
                              jsonb_build_object('etag', version));
END
$$;
COMMENT ON FUNCTION seckill_http.sale_answer
IS 'private: a sale or a group, with the version of its settings';

CREATE OR REPLACE FUNCTION seckill_http.admin_show_sale(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql RETURN seckill_http.sale_answer(seckill_http.path_id(request), request -> 'query');
COMMENT ON FUNCTION seckill_http.admin_show_sale IS 'private: GET /v1/admin/sales/{sale_id}';

CREATE OR REPLACE FUNCTION seckill_http.changed(id bigint) RETURNS seckill_http.answer
LANGUAGE sql
BEGIN ATOMIC
    SELECT seckill_http.problem(412, 'changed', 'The sale has changed since it was read.',
                                '{"sale":' || sale.body || '}', sale.headers)
    FROM seckill_http.sale_answer(id) AS sale;
END;
COMMENT ON FUNCTION seckill_http.changed IS 'private: the refusal of a control that is out of date';

-- The lock keeps other controls out until this one has committed.
CREATE OR REPLACE FUNCTION seckill_http.lock_and_match(request jsonb) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    tags CONSTANT text := request -> 'headers' ->> 'if-match';
BEGIN
    PERFORM @extschema@.seckill_lock_sale(id);
    IF tags IS NULL OR tags = '*' THEN
        RETURN true;
    END IF;
    -- A proxy that compresses answers marks their tags as weak, which says nothing of the settings.
    RETURN seckill_http.version(coalesce(seckill_http.sale_json(id), seckill_http.group_json(id)))
           = ANY (regexp_split_to_array(tags, '(W/|[", \t])+'));
END
$$;
COMMENT ON FUNCTION seckill_http.lock_and_match
IS 'private: locks the sale in the path, and tells whether it meets If-Match';
