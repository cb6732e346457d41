-- What the dashboard watches: the check's verdict, the record of changes, and the counters.

CREATE OR REPLACE FUNCTION seckill_http.admin_check(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
BEGIN
    IF coalesce(seckill_http.sale_json(id), seckill_http.group_json(id)) IS NULL THEN
        RETURN seckill_http.no_such_sale();
    END IF;
    RETURN seckill_http.reply(format('{"problems":[%s]}', (
        SELECT string_agg(row_to_json(p)::text, ',')
        FROM (SELECT problem, detail FROM @extschema@.seckill_check(id) LIMIT 1000) p)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_check IS 'private: GET /v1/admin/sales/{sale_id}/check';

CREATE OR REPLACE FUNCTION seckill_http.admin_list_changes(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    query CONSTANT jsonb := seckill_http.parameters(request, 'limit', 'after');
    after CONSTANT bigint := coalesce(seckill_http.whole(query, 'after'), 9223372036854775807);
    max_items CONSTANT int := seckill_http.page_limit(query);
    source refcursor;
BEGIN
    -- Every sale has a record from its creation on, and the record outlives it.
    IF NOT EXISTS (SELECT FROM seckill.changes c WHERE c.sale_id = id) THEN
        RETURN seckill_http.no_such_sale();
    END IF;
    OPEN source FOR SELECT c.change_id::text, seckill_http.json_of(c) FROM seckill.changes c
                    WHERE c.sale_id = id AND c.change_id < after
                    ORDER BY c.change_id DESC LIMIT max_items + 1;
    RETURN seckill_http.reply(seckill_http.page('changes', source, max_items));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_changes IS 'private: GET /v1/admin/sales/{sale_id}/changes';

CREATE OR REPLACE FUNCTION seckill_http.admin_show_stats(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    ids CONSTANT bigint[] := seckill_http.sale_or_members(id);
    figures text;
BEGIN
    SELECT row_to_json(f) INTO figures
    FROM (SELECT seckill_http.time_text(clock_timestamp()) AS now, counts.*,
                 (SELECT coalesce(jsonb_object_agg(result, calls), '{}')
                  FROM (SELECT result, sum(calls) AS calls FROM seckill.stats
                        WHERE sale_id = ANY (ids) GROUP BY result) AS sums) AS calls
          FROM (SELECT available, held, sold, waiting, serving FROM seckill.sales WHERE sale_id = id
                UNION ALL
                SELECT available, held, sold, waiting, serving FROM seckill.groups
                WHERE group_id = id) AS counts) f;
    RETURN seckill_http.found_or(figures, 'no_such_sale');
END
$$;
COMMENT ON FUNCTION seckill_http.admin_show_stats IS 'private: GET /v1/admin/sales/{sale_id}/stats';
