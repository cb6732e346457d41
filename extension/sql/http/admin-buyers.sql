-- Finding a customer from what they can tell support, and acting on what is found.

CREATE OR REPLACE FUNCTION seckill_http.named(object text, id bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    RETURN seckill_http.joined(object, (
        SELECT row_to_json(names)::text
        FROM (SELECT s.name AS sale_name,
                     (SELECT g.name FROM seckill.groups g WHERE g.group_id = s.group_id) AS group_name
              FROM seckill.sales s WHERE s.sale_id = id
              UNION ALL
              SELECT g.name, NULL FROM seckill.groups g WHERE g.group_id = id
              LIMIT 1) names));
END
$$;
COMMENT ON FUNCTION seckill_http.named IS 'private: a JSON object, with the names of its sale and group';

-- A shop's own ids are often e-mail addresses, which it keeps in lower case and a phone capitalises.
CREATE OR REPLACE FUNCTION seckill_http.buyers_meant(typed text) RETURNS text[]
LANGUAGE plpgsql AS $$
DECLARE
    sought CONSTANT text := seckill_http.trimmed(typed);
BEGIN
    RETURN ARRAY(SELECT DISTINCT buyer
                 FROM unnest(ARRAY[typed, sought, CASE WHEN sought LIKE '%@%' THEN lower(sought) END,
                                   @extschema@.seckill_account_buyer(sought)]) AS buyer
                 WHERE buyer <> '' ORDER BY 1);
END
$$;
COMMENT ON FUNCTION seckill_http.buyers_meant IS 'private: the ids that a buyer''s id or login can mean';

-- Every index starts with the sale, so an order's number is looked up in each.
CREATE OR REPLACE FUNCTION seckill_http.orders_meant(typed text, sale_ids bigint[])
RETURNS SETOF seckill.orders
LANGUAGE plpgsql AS $$
DECLARE
    sought CONSTANT text := seckill_http.trimmed(typed);
    number CONSTANT bigint := seckill_http.as_bigint(ltrim(sought, '#'));
    payment record;
BEGIN
    RETURN QUERY SELECT * FROM seckill.orders WHERE sale_id = ANY (sale_ids) AND order_id = number;
    FOR payment IN SELECT sale_id, order_id FROM seckill.payments WHERE payment_ref = sought LIMIT 100 LOOP
        RETURN QUERY
        SELECT item.* FROM seckill.orders paid, @extschema@.seckill_orders_of(paid.buyer_id) item
        WHERE paid.sale_id = payment.sale_id AND paid.order_id = payment.order_id
          AND (item.order_id = paid.order_id OR item.basket_id = paid.basket_id)
          AND item.order_id IS DISTINCT FROM number;
    END LOOP;
END
$$;
COMMENT ON FUNCTION seckill_http.orders_meant
IS 'private: the order with this number, and those for which a payment with this reference came';

CREATE OR REPLACE FUNCTION seckill_http.invitation_json(i seckill.invitations) RETURNS text
LANGUAGE sql STABLE
RETURN json_build_object('sale_id', i.sale_id::text, 'buyer_id', i.buyer_id,
                         'starts_at', seckill_http.time_text(i.starts_at));
COMMENT ON FUNCTION seckill_http.invitation_json IS 'private: the row as JSON';

CREATE OR REPLACE FUNCTION seckill_http.buyer_json(buyer text, sale_ids bigint[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    login CONSTANT text := @extschema@.seckill_account_login(buyer);
    orders CONSTANT text := (seckill_http.orders_of(buyer, '{}', true)).body;
    entries text;
    invitations text;
BEGIN
    SELECT string_agg(seckill_http.named(seckill_http.json_of(e::seckill.entries), sale_id), ',') INTO entries
    FROM (SELECT * FROM seckill.entries WHERE line_id = ANY (sale_ids) AND buyer_id = buyer
          ORDER BY entered_at DESC, sale_id LIMIT 100) e;
    SELECT string_agg(seckill_http.named(seckill_http.invitation_json(i::seckill.invitations), sale_id), ',')
    INTO invitations
    FROM (SELECT * FROM seckill.invitations WHERE sale_id = ANY (sale_ids) AND buyer_id = buyer
          ORDER BY starts_at DESC, sale_id LIMIT 100) i;

    IF coalesce(login, entries, invitations, orders::json -> 'orders' ->> 0) IS NULL THEN
        RETURN NULL;
    END IF;
    RETURN seckill_http.joined(format('{"buyer_id":%s,"login":%s,"entries":[%s],"invitations":[%s]}',
                                      to_json(buyer), coalesce(to_json(login), 'null'), entries, invitations),
                               orders);
END
$$;
COMMENT ON FUNCTION seckill_http.buyer_json IS 'private: all that is known of a buyer, or NULL if nothing is';

CREATE OR REPLACE FUNCTION seckill_http.admin_search(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    typed CONSTANT text := seckill_http.parameters(request, 'q') ->> 'q';
    ids CONSTANT bigint[] := ARRAY(SELECT sale_id FROM seckill.sales UNION ALL SELECT group_id FROM seckill.groups);
BEGIN
    PERFORM seckill_http.require(seckill_http.trimmed(typed) <> '', 'q', '"q" is required.');
    RETURN seckill_http.reply(format(
        '{"buyers":[%s],"orders":[%s]}',
        (SELECT string_agg(seckill_http.buyer_json(buyer, ids), ',')
         FROM unnest(seckill_http.buyers_meant(typed)) AS buyer),
        (SELECT string_agg(seckill_http.named(seckill_http.order_json(o::seckill.orders, true), o.sale_id), ',')
         FROM (SELECT DISTINCT * FROM seckill_http.orders_meant(typed, ids) ORDER BY sale_id, order_id) o)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_search IS 'private: GET /v1/admin/search';

-- The buyer is named in the body, which no access log keeps.
CREATE OR REPLACE FUNCTION seckill_http.admin_forget(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE sql
RETURN seckill_http.reply(format('{"orders":%s}',
                                 seckill_http.call('seckill_forget', seckill_http.members(body))));
COMMENT ON FUNCTION seckill_http.admin_forget IS 'private: POST /v1/admin/buyers/forget';

CREATE OR REPLACE FUNCTION seckill_http.admin_remove_entry(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    members CONSTANT jsonb := seckill_http.members(body);
BEGIN
    PERFORM seckill_http.require(jsonb_typeof(members -> 'buyer_id') = 'string' AND members - 'buyer_id' = '{}',
                                 'buyer_id', 'The body must have a buyer_id, as a string, and nothing else.');
    RETURN seckill_http.result(@extschema@.seckill_leave(seckill_http.path_id(request), members ->> 'buyer_id'));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_remove_entry
IS 'private: POST /v1/admin/sales/{sale_id}/entries/remove';

CREATE OR REPLACE FUNCTION seckill_http.admin_list_invitations(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.line_id(seckill_http.path_id(request));
    query CONSTANT jsonb := seckill_http.parameters(request, 'q', 'limit', 'after');
    buyers CONSTANT text[] := CASE WHEN query ? 'q' THEN seckill_http.buyers_meant(query ->> 'q') END;
    max_items CONSTANT int := seckill_http.page_limit(query);
    source refcursor;
BEGIN
    OPEN source FOR SELECT i.buyer_id, seckill_http.invitation_json(i) FROM seckill.invitations i
                    WHERE i.sale_id = id AND i.buyer_id > coalesce(query ->> 'after', '')
                      AND (buyers IS NULL OR i.buyer_id = ANY (buyers))
                    ORDER BY i.buyer_id LIMIT max_items + 1;
    RETURN seckill_http.if_sale_exists(id, seckill_http.reply(seckill_http.page('invitations', source, max_items)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_invitations
IS 'private: GET /v1/admin/sales/{sale_id}/invitations';

CREATE OR REPLACE FUNCTION seckill_http.admin_list_codes(request jsonb, body text)
RETURNS seckill_http.answer
LANGUAGE plpgsql AS $$
DECLARE
    id CONSTANT bigint := seckill_http.line_id(seckill_http.path_id(request));
    query CONSTANT jsonb := seckill_http.parameters(request, 'q', 'limit', 'after');
    part CONSTANT text := upper(translate(coalesce(query ->> 'q', ''), ' -', ''));
    max_items CONSTANT int := seckill_http.page_limit(query);
    source refcursor;
BEGIN
    OPEN source FOR SELECT c.code, json_build_object('code', c.code, 'uses', c.uses, 'used', c.used,
                                                     'starts_at', seckill_http.time_text(c.starts_at))::text
                    FROM seckill.codes c
                    WHERE c.sale_id = id AND c.code > coalesce(query ->> 'after', '')
                      AND strpos(upper(c.code COLLATE "default"), part) > 0
                    ORDER BY c.code LIMIT max_items + 1;
    RETURN seckill_http.if_sale_exists(id, seckill_http.reply(seckill_http.page('codes', source, max_items)));
END
$$;
COMMENT ON FUNCTION seckill_http.admin_list_codes IS 'private: GET /v1/admin/sales/{sale_id}/codes';
