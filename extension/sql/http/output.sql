-- Rows as JSON, and lists as pages.

CREATE OR REPLACE FUNCTION seckill_http.time_text(moment timestamptz) RETURNS text
LANGUAGE sql STABLE
RETURN CASE WHEN moment >= '0001-01-01 00:00Z' AND moment < '10000-01-01 00:00Z'
            THEN replace(to_char(moment AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"'),
                         '.000000', '')
       END;
COMMENT ON FUNCTION seckill_http.time_text IS 'private: RFC 3339 in UTC, or NULL if it has no such form';

-- A view's JSON has each of its columns, in a form that follows from the type. Ids and prices are
-- strings, because JavaScript would round them.
DO $$
DECLARE
    shown record;
BEGIN
    FOR shown IN
        SELECT function_name, relation, string_agg(
                   format(CASE WHEN atttypid = 'numeric'::regtype
                                    OR (atttypid = 'int8'::regtype AND attname ~ '_id$')
                                   THEN '$1.%1$I::text AS %1$I'
                               WHEN atttypid = 'timestamptz'::regtype
                                   THEN 'seckill_http.time_text($1.%1$I) AS %1$I'
                               WHEN atttypid = 'interval'::regtype
                                   THEN 'trim_scale(extract(epoch FROM $1.%1$I)) AS %1$I'
                               ELSE '$1.%1$I'
                          END, attname), ', ' ORDER BY attnum) AS columns
        FROM (VALUES ('json_of', 'seckill.sales', '{}'::name[]),
                     ('json_of', 'seckill.groups', '{}'),
                     ('json_of', 'seckill.entries', '{line_id}'),
                     ('json_of', 'seckill.draws', '{}'),
                     ('json_of', 'seckill.changes', '{}'),
                     ('json_of', 'seckill.orders', '{}'),
                     ('json_of', 'seckill.payments', '{}'),
                     ('json_of', 'seckill.refunds', '{}'),
                     ('json_of', 'seckill.deliveries', '{}'),
                     -- These two are the shop's business.
                     ('json_for_buyer', 'seckill.orders', '{payment_ref,written_off}')
             ) AS views (function_name, relation, hidden)
        JOIN pg_attribute ON attrelid = relation::regclass AND attnum > 0 AND NOT attisdropped
                             AND attname <> ALL (hidden)
        GROUP BY function_name, relation
    LOOP
        EXECUTE format('CREATE OR REPLACE FUNCTION seckill_http.%I(%s) RETURNS text
                        LANGUAGE sql STABLE RETURN (SELECT row_to_json(t)::text FROM (SELECT %s) t)',
                       shown.function_name, shown.relation, shown.columns);
        EXECUTE format('COMMENT ON FUNCTION seckill_http.%I(%s) IS %L',
                       shown.function_name, shown.relation, 'private: the row as JSON');
    END LOOP;
END
$$;

-- One item always fits, so a page can pass this by the size of its last.
CREATE OR REPLACE FUNCTION seckill_http.page_bytes() RETURNS int
LANGUAGE sql IMMUTABLE RETURN 1000000;
COMMENT ON FUNCTION seckill_http.page_bytes IS 'private: the size at which a page takes no more items';

CREATE OR REPLACE FUNCTION seckill_http.page_limit(query jsonb) RETURNS int
LANGUAGE sql RETURN coalesce(seckill_http.whole(query, 'limit', 1, 1000), 100);
COMMENT ON FUNCTION seckill_http.page_limit IS 'private: how many items the client wants';

CREATE OR REPLACE FUNCTION seckill_http.page_json(list_name text, items text[], next text)
RETURNS text
LANGUAGE sql STABLE
RETURN format('{"%s":[%s],"next":%s}', list_name, array_to_string(items, ','),
              coalesce(to_json(next), 'null'));
COMMENT ON FUNCTION seckill_http.page_json IS 'private: a page as JSON';

-- The cursor gives each item's place in the list and its JSON, and one item more than the limit to
-- show whether a page follows. Items are fetched one by one, so those past the end are never built.
CREATE OR REPLACE FUNCTION seckill_http.page(list_name text, source refcursor, max_items int)
RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    items text[] := '{}';
    bytes int := 0;
    item text;
    place text;
    last_place text;
BEGIN
    LOOP
        FETCH source INTO place, item;
        EXIT WHEN NOT FOUND OR cardinality(items) = max_items OR bytes >= seckill_http.page_bytes();
        items := array_append(items, item);
        bytes := bytes + octet_length(item);
        last_place := place;
    END LOOP;
    CLOSE source;
    RETURN seckill_http.page_json(list_name, items, CASE WHEN FOUND THEN last_place END);
END
$$;
COMMENT ON FUNCTION seckill_http.page IS 'private: the next page of a list, bounded by items and bytes';

-- A place in a list that is sorted by time.

CREATE OR REPLACE FUNCTION seckill_http.place(moment timestamptz, id bigint) RETURNS text
LANGUAGE sql STABLE RETURN (to_json(moment AT TIME ZONE 'UTC') #>> '{}') || '_' || id::text;
COMMENT ON FUNCTION seckill_http.place IS 'private: the "next" of a list that is sorted by time';

CREATE OR REPLACE FUNCTION seckill_http.after_place(query jsonb, is_by_time boolean,
                                                    OUT moment timestamptz, OUT id bigint)
LANGUAGE plpgsql AS $$
BEGIN
    IF is_by_time THEN
        moment := split_part(query ->> 'after', '_', 1)::timestamp AT TIME ZONE 'UTC';
        id := split_part(query ->> 'after', '_', 2);
    ELSE
        id := seckill_http.whole(query, 'after');
    END IF;
EXCEPTION WHEN data_exception THEN
    PERFORM seckill_http.require(false, 'after', '"after" must be the "next" of the page before.');
END
$$;
COMMENT ON FUNCTION seckill_http.after_place IS 'private: the time and id at which a page starts';
