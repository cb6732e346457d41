-- seckill_health() and seckill_report(), for the dashboard and for /metrics.

CREATE OR REPLACE FUNCTION seckill_http.admin_show_health(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN seckill_http.reply(format('{"problems":[%s]}', (
        SELECT string_agg(row_to_json(p)::text, ',')
        FROM (SELECT severity, sale_id::text, problem, detail, remedy
              FROM @extschema@.seckill_health() LIMIT 1000) p)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_show_health IS 'private: GET /v1/admin/health';

-- The labels are our own words and numbers, so they need no escaping.
CREATE OR REPLACE FUNCTION seckill_http.health_metrics() RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN concat(E'# HELP seckill_health_problems Rows of seckill_health().\n',
                  E'# TYPE seckill_health_problems gauge\n', (
        SELECT string_agg(format(E'seckill_health_problems{severity="%s",problem="%s",sale_id="%s"} %s\n',
                                 severity, problem, sale_id, count), '')
        FROM (SELECT severity, problem, sale_id, count(*) FROM @extschema@.seckill_health()
              GROUP BY 1, 2, 3 ORDER BY 1, 2, 3 LIMIT 1000) p));
END
$$;
COMMENT ON FUNCTION seckill_http.health_metrics IS 'private: the database''s part of GET /metrics';

CREATE OR REPLACE FUNCTION seckill_http.report_rows(id bigint) RETURNS SETOF json
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    SELECT row_to_json(r)
    FROM (SELECT sale_id::text, name, supplied, withdrawn, sold, returned, lapsed, cancelled, held, available,
                 buyers, entries, paid::text, refunded::text, currency,
                 seckill_http.time_text(opened_at) AS opened_at,
                 seckill_http.time_text(first_order_at) AS first_order_at,
                 seckill_http.time_text(sold_out_at) AS sold_out_at
          FROM @extschema@.seckill_report(id)) r;
END
$$;
COMMENT ON FUNCTION seckill_http.report_rows IS 'private: seckill_report() as JSON';

CREATE OR REPLACE FUNCTION seckill_http.admin_show_report(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
BEGIN
    RETURN seckill_http.reply((
        SELECT json_build_object(
                   'rows', ARRAY(SELECT seckill_http.report_rows(id)),
                   'step_seconds', coalesce(extract(epoch FROM min(step))::bigint, 1),
                   'timeline', coalesce(json_agg(json_build_object(
                       'at', seckill_http.time_text(at), 'orders', orders, 'units', units, 'offers', offers)), '[]'))
        FROM @extschema@.seckill_timeline(id))::text);
END
$$;
COMMENT ON FUNCTION seckill_http.admin_show_report IS 'private: GET /v1/admin/sales/{sale_id}/report';

-- A cell in an array is a number, and any other is text that a spreadsheet must leave alone.
CREATE OR REPLACE FUNCTION seckill_http.admin_export_report(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    report CONSTANT json[] := ARRAY(SELECT seckill_http.report_rows(id));
BEGIN
    RETURN seckill_http.reply(
        to_json(to_json(ARRAY(SELECT json_object_keys(report[1]))) || ARRAY(
            SELECT (SELECT json_agg(CASE WHEN key IN ('paid', 'refunded') AND value IS NOT NULL
                                         THEN json_build_array(value) ELSE to_json(value) END)
                    FROM json_each_text(cells))
            FROM unnest(report) AS cells))::text,
        200, jsonb_build_object('content-type', 'text/csv; charset=utf-8', 'content-disposition',
                                format('attachment; filename="sale-%s-report.csv"', id)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_export_report IS 'private: GET /v1/admin/sales/{sale_id}/report.csv';
