-- The line, its draw and presales. Entering is hot, so the gateway batches it.

CREATE OR REPLACE FUNCTION seckill_http.line_id(id bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
    RETURN coalesce((SELECT group_id FROM seckill.sales WHERE sale_id = id), id);
END
$$;
COMMENT ON FUNCTION seckill_http.line_id IS 'private: the id of a sale''s group, or else the id itself';

CREATE OR REPLACE FUNCTION seckill_http.call_for_sale(request jsonb, function_name name, body text,
                                                      given jsonb DEFAULT '{}')
RETURNS text
LANGUAGE sql
RETURN seckill_http.call(function_name, jsonb_strip_nulls(seckill_http.members(body)),
                         given || jsonb_build_object('sale_id', seckill_http.path_id(request)));
COMMENT ON FUNCTION seckill_http.call_for_sale IS 'private: calls a function for the sale in the path';

-- Buyers

CREATE OR REPLACE FUNCTION seckill_http.entry_json(entry seckill.entries) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN seckill_http.joined(seckill_http.json_of(entry), format('{"ahead":%s,"order":%s}',
        coalesce(CASE WHEN entry.state = 'waiting' AND entry.place IS NOT NULL
                      THEN @extschema@.seckill_ahead(entry.sale_id, entry.buyer_id)::text END, 'null'),
        coalesce(CASE WHEN entry.order_id IS NOT NULL
                      THEN seckill_http.own_order(entry.sale_id, entry.buyer_id, entry.order_id)
                 END, 'null')));
END
$$;
COMMENT ON FUNCTION seckill_http.entry_json IS 'private: an entry as its buyer sees it';

CREATE OR REPLACE FUNCTION seckill_http.list_entries(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    max_entries CONSTANT int := 100;
    buyer CONSTANT text := request ->> 'buyer_id';
BEGIN
    RETURN seckill_http.reply(format('{"entries":[%s]}', (
        SELECT string_agg(seckill_http.joined(seckill_http.entry_json(e), (
                   SELECT row_to_json(names)::text
                   FROM (SELECT (SELECT s.name FROM seckill.sales s
                                 WHERE s.sale_id = (e).sale_id) AS sale_name,
                                (SELECT g.name FROM seckill.groups g
                                 WHERE g.group_id = (e).group_id) AS group_name) names)), ',')
        FROM (SELECT e FROM @extschema@.seckill_entries_of(buyer) e
              ORDER BY e.order_id IS NULL OR NOT EXISTS (
                           SELECT FROM @extschema@.seckill_result(e.sale_id, buyer) o
                           WHERE o.order_id = e.order_id AND o.state = 'held'),
                       e.state NOT IN ('waiting', 'admitted'), e.entered_at DESC, e.sale_id
              LIMIT max_entries) AS listed)));
END
$$;
COMMENT ON FUNCTION seckill_http.list_entries IS 'private: GET /v1/entries';

CREATE OR REPLACE FUNCTION seckill_http.show_entry(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    buyer CONSTANT text := request ->> 'buyer_id';
    entries text;
    invitation text;
    answer seckill_http.answer;
BEGIN
    SELECT string_agg(seckill_http.entry_json(e), ',')
    INTO entries FROM @extschema@.seckill_entry(id, buyer) e;
    SELECT json_build_object('starts_at', seckill_http.time_text(i.starts_at))
    INTO invitation FROM @extschema@.seckill_invitation(id, buyer) i;

    answer := seckill_http.reply(
        format('{"entries":[%s],"invitation":%s}', entries, coalesce(invitation, 'null')));
    RETURN CASE WHEN entries IS NULL THEN seckill_http.if_sale_exists(id, answer) ELSE answer END;
END
$$;
COMMENT ON FUNCTION seckill_http.show_entry IS 'private: GET /v1/sales/{sale_id}/entry';

CREATE OR REPLACE FUNCTION seckill_http.leave(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN seckill_http.result(
        @extschema@.seckill_leave(seckill_http.path_id(request), request ->> 'buyer_id'));
END
$$;
COMMENT ON FUNCTION seckill_http.leave IS 'private: DELETE /v1/sales/{sale_id}/entry';

-- A refusal is returned and not raised, because the count of wrong guesses must commit.
CREATE OR REPLACE FUNCTION seckill_http.redeem(request jsonb, body text) RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    buyer CONSTANT text := request ->> 'buyer_id';
    result CONSTANT text := seckill_http.call_for_sale(request, 'seckill_redeem', body,
                                                       jsonb_build_object('buyer_id', buyer));
    answer seckill_http.answer := seckill_http.result(result);
BEGIN
    IF result = 'rate_limited' THEN
        answer.headers := jsonb_build_object('retry-after', greatest(1, ceil(extract(
            epoch FROM @extschema@.seckill_gate_wait(seckill_http.path_id(request), buyer))))::text);
    END IF;
    RETURN answer;
END
$$;
COMMENT ON FUNCTION seckill_http.redeem IS 'private: POST /v1/sales/{sale_id}/redeem';

-- Anyone

CREATE OR REPLACE FUNCTION seckill_http.show_draw(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.line_id(seckill_http.path_id(request));
BEGIN
    RETURN seckill_http.if_sale_exists(id, seckill_http.found_or(
        (SELECT seckill_http.json_of(d) FROM seckill.draws d WHERE d.sale_id = id), 'no_draw'));
END
$$;
COMMENT ON FUNCTION seckill_http.show_draw IS 'private: GET /v1/sales/{sale_id}/draw';

CREATE OR REPLACE FUNCTION seckill_http.list_tickets(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    piece_tickets CONSTANT int := 8000;
    id CONSTANT bigint := seckill_http.line_id(seckill_http.path_id(request));
    tickets CONSTANT text[] :=
        ARRAY(SELECT @extschema@.seckill_tickets(id, request -> 'query' ->> 'after', piece_tickets));
BEGIN
    RETURN seckill_http.reply(
        array_to_string(array_append(tickets, ''), E'\n'), 200,
        jsonb_strip_nulls(jsonb_build_object('content-type', 'text/plain', 'next', tickets[piece_tickets])));
END
$$;
COMMENT ON FUNCTION seckill_http.list_tickets IS 'private: GET /v1/sales/{sale_id}/draw/tickets';

-- Operators

CREATE OR REPLACE FUNCTION seckill_http.admin_draw(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM seckill_http.call_for_sale(request, 'seckill_draw', body);
    RETURN seckill_http.show_draw(request, NULL);
END
$$;
COMMENT ON FUNCTION seckill_http.admin_draw IS 'private: POST /v1/admin/sales/{sale_id}/draw';

CREATE OR REPLACE FUNCTION seckill_http.admin_list_entries(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.path_id(request);
    query CONSTANT jsonb := seckill_http.parameters(request, 'state', 'buyer_id', 'limit', 'after');
    after CONSTANT text[] := regexp_match(query ->> 'after', '^(-?[0-9]+)_(.*)$');
    max_items CONSTANT int := seckill_http.page_limit(query);
    source refcursor;
BEGIN
    PERFORM seckill_http.require(NOT query ? 'after' OR seckill_http.as_bigint(after[1]) IS NOT NULL,
                                 'after', '"after" must be the "next" of the page before.');
    -- As for orders, subqueries keep statistics from before the rush out of the plan.
    OPEN source FOR EXECUTE
        'SELECT concat(sale_id, ''_'', buyer_id), seckill_http.json_of(e::seckill.entries)
         FROM (SELECT * FROM seckill.entries
               WHERE line_id = (SELECT $1) AND ($1 = $2 OR sale_id = $2)
                 AND ($3 IS NULL OR (buyer_id >= (SELECT $3) AND (buyer_id > $3 OR sale_id > $4)))
                 AND ($5 IS NULL OR state = ANY ($5)) AND ($6 IS NULL OR buyer_id = $6)
               ORDER BY buyer_id, sale_id LIMIT (SELECT $7)) e'
    USING seckill_http.line_id(id), id, after[2], after[1]::bigint,
          seckill_http.choices(query, 'state', 'waiting', 'offered', 'admitted', 'left', 'passed'),
          query ->> 'buyer_id', max_items + 1;
    RETURN seckill_http.if_sale_exists(
        id, seckill_http.reply(seckill_http.page('entries', source, max_items)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_entries IS 'private: GET /v1/admin/sales/{sale_id}/entries';

CREATE OR REPLACE FUNCTION seckill_http.admin_invite(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.reply(
    format('{"invited":%s}', seckill_http.call_for_sale(request, 'seckill_invite', body)));
COMMENT ON FUNCTION seckill_http.admin_invite IS 'private: POST /v1/admin/sales/{sale_id}/invitations';

CREATE OR REPLACE FUNCTION seckill_http.admin_uninvite(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.reply(
    format('{"uninvited":%s}', seckill_http.call_for_sale(request, 'seckill_uninvite', body)));
COMMENT ON FUNCTION seckill_http.admin_uninvite
IS 'private: POST /v1/admin/sales/{sale_id}/invitations/remove';

CREATE OR REPLACE FUNCTION seckill_http.admin_add_codes(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.reply(
    format('{"added":%s}', seckill_http.call_for_sale(request, 'seckill_add_codes', body)));
COMMENT ON FUNCTION seckill_http.admin_add_codes IS 'private: POST /v1/admin/sales/{sale_id}/codes';

CREATE OR REPLACE FUNCTION seckill_http.admin_remove_codes(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.reply(
    format('{"removed":%s}', seckill_http.call_for_sale(request, 'seckill_remove_codes', body)));
COMMENT ON FUNCTION seckill_http.admin_remove_codes
IS 'private: POST /v1/admin/sales/{sale_id}/codes/remove';

CREATE OR REPLACE FUNCTION seckill_http.admin_show_presale(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.line_id(seckill_http.path_id(request));
BEGIN
    RETURN seckill_http.if_sale_exists(id, seckill_http.reply((
        SELECT row_to_json(counts)::text
        FROM (SELECT (SELECT count(*) FROM seckill.invitations WHERE sale_id = id) AS invitations,
                     count(*) AS codes, coalesce(sum(uses), 0) AS uses, coalesce(sum(used), 0) AS used
              FROM seckill.codes WHERE sale_id = id) counts)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_show_presale IS 'private: GET /v1/admin/sales/{sale_id}/presale';
