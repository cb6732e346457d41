/* A request's path, query parameters and body. */
#include "http/input.h"

#include <inttypes.h>

#include "http/reply.h"
#include "http/route.h"

bool
request_check_key(Request *request, Text key)
{
    if (key.len >= 1 && key.len <= MAX_ID_BYTES && text_is_printable(key))
        return true;
    reply_problem(request, 400, "invalid",
                  "An Idempotency-Key must be 1 to %d printable ASCII characters.", MAX_ID_BYTES);
    return false;
}

/* A new JSON string, or NULL unless the text is percent-encoded UTF-8 without NUL. */
static json_t *
decode(Request *request, Text encoded, bool plus_is_space)
{
    return json_string(
        percent_decode(encoded, plus_is_space, request_alloc(request, encoded.len + 1)).base);
}

bool
request_read_path(Request *request)
{
    for (PathPart *part = request->path.parts; part < request->path.parts + request->path.count;
         part++)
    {
        Text *value = &part->value;

        if (!request->route->function && text_equal(part->name, TEXT("sale_id")))
        {
            if (text_to_int64(*value, &request->sale_id))
                continue;
            reply_problem(request, 400, "invalid",
                          "The sale id must be a whole number that fits in 64 bits.");
            return false;
        }
        if (text_is_printable(*value) && !memchr(value->base, '%', value->len))
            continue;
        *value = text_of(json_string_value(request_keep(request, decode(request, *value, false))));
        if (!value->base)
        {
            reply_problem(request, 400, "invalid",
                          "The path must be percent-encoded UTF-8 without NUL.");
            return false;
        }
    }
    return true;
}

json_t *
request_query(Request *request, Text query)
{
    json_t *parameters = request_keep(request, json_object());

    while (query.base)
    {
        Text value = text_split(&query, '&');
        Text encoded_name = text_split(&value, '=');
        const char *name =
            json_string_value(request_keep(request, decode(request, encoded_name, true)));

        if (encoded_name.len == 0)
            continue;
        if (name && json_object_get(parameters, name))
            reply_problem(request, 400, "invalid", "\"%s\" must be given only once.", name);
        else if (!name || json_object_set_new(parameters, name, decode(request, value, true)) != 0)
            reply_problem(request, 400, "invalid",
                          "\"%s\" must be percent-encoded UTF-8 without NUL.",
                          name ? name : "name");
        else
            continue;
        return NULL;
    }
    return parameters;
}

static Text
body_of(const Request *request)
{
    Text body = request_body(request);

    text_skip_nocase(&body, TEXT(BYTE_ORDER_MARK));
    return text_trim(body).len > 0 ? body : NO_TEXT;
}

bool
request_text(Request *request, const char **text)
{
    Text body = body_of(request);

    *text = json_string_value(request_keep(request, json_stringn(body.base, body.len)));
    if (!body.base || (*text && strlen(*text) == body.len))
        return true;
    reply_problem(request, 400, "bad_json", "The body is not text in UTF-8.");
    return false;
}

bool
request_check_depth(Request *request)
{
    if (!json_nests_too_deeply(request_body(request)))
        return true;
    reply_problem(request, 400, "bad_json", "The body nests deeper than %d levels.",
                  MAX_JSON_DEPTH);
    return false;
}

bool
request_check_members(Request *request, json_t *object, const char *const *members)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
    {
        const char *name = json_object_iter_key(at);
        const char *const *known = members;

        while (*known && strcmp(*known, name) != 0)
            known++;
        if (!*known)
        {
            reply_problem(request, 400, "invalid", "The body has an unknown member, \"%s\".", name);
            return false;
        }
    }
    return true;
}

json_t *
request_json(Request *request, const char *const *members)
{
    Text text = body_of(request);
    json_error_t error;
    json_t *body;

    if (!text.base)
        text = TEXT("{}");
    if (!request_check_depth(request))
        return NULL;
    body = request_keep(
        request, json_loadb(text.base, text.len, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error));
    if (!body)
    {
        /* What follows " near " is the client's own text, which may be a password. */
        const char *near = strstr(error.text, " near ");

        reply_problem(request, 400, "bad_json",
                      "The body is not JSON in UTF-8: %.*s at line %d, column %d.",
                      (int) (near ? (size_t) (near - error.text) : strlen(error.text)), error.text,
                      error.line, error.column);
    }
    else if (!json_is_object(body))
        reply_problem(request, 400, "bad_json", "The body must be a JSON object.");
    else if (request_check_members(request, body, members))
        return body;
    return NULL;
}

bool
request_string_member(Request *request, json_t *body, const char *name, const char **value)
{
    json_t *member = json_object_get(body, name);

    if (json_is_string(member))
        *value = json_string_value(member);
    else if (member && !json_is_null(member))
    {
        reply_problem(request, 400, "invalid", "\"%s\" must be a string.", name);
        return false;
    }
    return true;
}

bool
request_int_member(Request *request, json_t *body, const char *name, int64_t min, int64_t max,
                   int64_t *value)
{
    json_t *member = json_object_get(body, name);
    int64_t number;

    if (!member || json_is_null(member))
        return true;
    if (json_to_int64(member, &number) && number >= min && number <= max)
    {
        *value = number;
        return true;
    }
    reply_problem(request, 400, "invalid",
                  "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ".", name, min, max);
    return false;
}
