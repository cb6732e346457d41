-- Reading sales and groups.

CREATE OR REPLACE FUNCTION seckill_http.sale_json(id bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT seckill_http.json_of(s) FROM seckill.sales s WHERE s.sale_id = id);
END
$$;
COMMENT ON FUNCTION seckill_http.sale_json IS 'private: a sale as JSON, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.group_json(id bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT seckill_http.json_of(g) FROM seckill.groups g WHERE g.group_id = id);
END
$$;
COMMENT ON FUNCTION seckill_http.group_json IS 'private: a group as JSON, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.whole_group_json(id bigint, query jsonb) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    after CONSTANT bigint := seckill_http.whole(query, 'after');
    source refcursor;
BEGIN
    OPEN source FOR SELECT s.sale_id::text, seckill_http.json_of(s) FROM seckill.sales s
                    WHERE s.group_id = id AND (after IS NULL OR s.sale_id > after) ORDER BY s.sale_id;
    RETURN seckill_http.joined(seckill_http.group_json(id), seckill_http.page('members', source, NULL));
END
$$;
COMMENT ON FUNCTION seckill_http.whole_group_json
IS 'private: a group with a page of its members, or NULL';

CREATE OR REPLACE FUNCTION seckill_http.if_sale_exists(id bigint, answer seckill_http.answer)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE WHEN EXISTS (SELECT FROM seckill.sales WHERE sale_id = id)
                     OR EXISTS (SELECT FROM seckill.groups WHERE group_id = id) THEN answer
                ELSE seckill_http.no_such_sale() END;
END
$$;
COMMENT ON FUNCTION seckill_http.if_sale_exists
IS 'private: the answer, unless the sale or group was never there or went while it was read';

CREATE OR REPLACE FUNCTION seckill_http.sale_or_members(id bigint) RETURNS bigint[]
LANGUAGE plpgsql AS $$
BEGIN
    RETURN id || ARRAY(SELECT sale_id FROM seckill.sales WHERE group_id = id);
END
$$;
COMMENT ON FUNCTION seckill_http.sale_or_members IS 'private: an id, and those of its members if any';

CREATE OR REPLACE FUNCTION seckill_http.show_sale(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.found_or(seckill_http.sale_json(seckill_http.path_id(request)), 'no_such_sale');
COMMENT ON FUNCTION seckill_http.show_sale IS 'private: GET /v1/sales/{sale_id}';

CREATE OR REPLACE FUNCTION seckill_http.show_group(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.found_or(
    seckill_http.whole_group_json(seckill_http.path_id(request, 'group_id'),
                                  seckill_http.parameters(request, 'after')), 'no_such_sale');
COMMENT ON FUNCTION seckill_http.show_group IS 'private: GET /v1/groups/{group_id}';

-- Lists

CREATE OR REPLACE FUNCTION seckill_http.sale_states() RETURNS text[]
LANGUAGE sql IMMUTABLE RETURN '{scheduled,open,all_held,sold_out,paused,ended}'::text[];
COMMENT ON FUNCTION seckill_http.sale_states IS 'private: the states of a sale';

-- Its rows are each item's place, its JSON and its group_id.
CREATE OR REPLACE FUNCTION seckill_http.open_list(list_name text, id_column text, query jsonb,
                                                  max_items int)
RETURNS refcursor
LANGUAGE plpgsql AS $$
DECLARE
    states CONSTANT text[] := seckill_http.choices(query, 'state', VARIADIC seckill_http.sale_states());
    sort CONSTANT text := coalesce(seckill_http.choice(
        query, 'sort', id_column, 'starts_at', '-starts_at', 'ends_at', '-ends_at'), id_column);
    time_column CONSTANT text := replace(nullif(ltrim(sort, '-'), id_column), 'ends_at', 'closes_at');
    direction CONSTANT text := CASE WHEN sort ^@ '-' THEN ' DESC' ELSE '' END;
    after CONSTANT record := seckill_http.after_place(query, time_column IS NOT NULL);
    is_ungrouped CONSTANT boolean := query @> '{"group_id": "none"}';
    source refcursor;
BEGIN
    OPEN source FOR EXECUTE format(
        'SELECT %3$s, seckill_http.json_of(s::seckill.%1$I), group_id
         FROM (SELECT * FROM seckill.%1$I
               WHERE ($1 IS NULL OR state = ANY ($1)) AND ($3 IS NULL OR (%4$s) %5$s (%6$s))
                 AND ($4 IS NULL OR group_id = $4) AND (NOT $5 OR group_id IS NULL)
                 AND ($6 IS NULL OR %2$I = seckill_http.as_bigint($6) OR strpos(lower(name), $6) > 0
                      OR group_id IN (SELECT group_id FROM seckill.groups
                                      WHERE strpos(lower(name), $6) > 0))
                 %7$s) s
         ORDER BY %8$s LIMIT $7',
        list_name, id_column,
        coalesce('seckill_http.place(' || time_column || ', ' || id_column || ')', id_column || '::text'),
        concat(time_column || ', ', id_column), CASE direction WHEN '' THEN '>' ELSE '<' END,
        CASE WHEN time_column IS NULL THEN '$3' ELSE '$2, $3' END,
        -- The planner expects current sales all along the sort's index, but they are the last few
        -- of years. OFFSET 0 has it find them by their end first.
        CASE WHEN 'ended' <> ALL (states) THEN 'AND closes_at > now() OFFSET 0' END,
        concat(time_column || direction || ', ', 's.', id_column, direction))
    USING states, after.moment, after.id,
          CASE WHEN NOT is_ungrouped THEN seckill_http.whole(query, 'group_id') END, is_ungrouped,
          lower(seckill_http.trimmed(query ->> 'q')), max_items + 1;
    RETURN source;
END
$$;
COMMENT ON FUNCTION seckill_http.open_list IS 'private: a cursor over sales or groups, filtered and sorted';

-- As seckill_http.page(), but the sales' groups come along, and count towards the size.
CREATE OR REPLACE FUNCTION seckill_http.sales_page(query jsonb, max_items int) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    source CONSTANT refcursor := seckill_http.open_list('sales', 'sale_id', query, max_items);
    sales text[] := '{}';
    groups text[] := '{}';
    group_ids bigint[] := '{}';
    bytes int := 0;
    sale text;
    group_id bigint;
    place text;
    last_place text;
BEGIN
    LOOP
        FETCH source INTO place, sale, group_id;
        EXIT WHEN NOT FOUND OR cardinality(sales) = max_items OR bytes >= seckill_http.page_bytes();
        sales := array_append(sales, sale);
        bytes := bytes + octet_length(sale);
        last_place := place;
        IF group_id IS NOT NULL AND group_id <> ALL (group_ids) THEN
            group_ids := array_append(group_ids, group_id);
            groups := array_append(groups, seckill_http.group_json(group_id));
            bytes := bytes + coalesce(octet_length(groups[cardinality(groups)]), 0);
        END IF;
    END LOOP;
    CLOSE source;
    RETURN seckill_http.joined(seckill_http.page_json('sales', sales, CASE WHEN FOUND THEN last_place END),
                               format('{"groups":[%s]}', array_to_string(groups, ',')));
END
$$;
COMMENT ON FUNCTION seckill_http.sales_page IS 'private: a page of sales, with their groups';

CREATE OR REPLACE FUNCTION seckill_http.list_sales(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    query CONSTANT jsonb :=
        seckill_http.parameters(request, 'state', 'group_id', 'q', 'sort', 'limit', 'after');
    max_limit CONSTANT int := CASE WHEN query ? 'state' THEN 1000 ELSE 200 END;
BEGIN
    RETURN seckill_http.reply(seckill_http.sales_page(
        query, coalesce(seckill_http.whole(query, 'limit', 1, max_limit), 50)::int));
END
$$;
COMMENT ON FUNCTION seckill_http.list_sales IS 'private: GET /v1/sales';

CREATE OR REPLACE FUNCTION seckill_http.admin_list_sales(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    query CONSTANT jsonb :=
        seckill_http.parameters(request, 'state', 'group_id', 'q', 'sort', 'limit', 'after');
BEGIN
    RETURN seckill_http.reply(seckill_http.sales_page(query, seckill_http.page_limit(query)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_sales IS 'private: GET /v1/admin/sales';

CREATE OR REPLACE FUNCTION seckill_http.admin_list_groups(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    query CONSTANT jsonb := seckill_http.parameters(request, 'state', 'q', 'sort', 'limit', 'after');
    max_items CONSTANT int := seckill_http.page_limit(query);
BEGIN
    RETURN seckill_http.reply(seckill_http.page(
        'groups', seckill_http.open_list('groups', 'group_id', query, max_items), max_items));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_groups IS 'private: GET /v1/admin/groups';
