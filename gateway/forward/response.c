/* The database's answers and errors as HTTP. Its JSON is never parsed, nor its English. */
#include "forward/response.h"

#include <sodium.h>

#include "http/problem.h"
#include "http/reply.h"

#define NEXT "next" /* among the headers, but not one */

/* The errors of the extension's rules. One that names no code of its own gets these. */
static const struct
{
    const char *sqlstate;
    Explanation fallback;
} rule_errors[] = {
    {"22023", {400, "invalid", "A value in this request is outside the limits of a sale."}},
    {"P0002", {404, "no_such_sale", "There is no such sale."}},
    {"23505", {409, "sale_exists", "A sale with this id exists already."}},
    {"55006", {409, "live_holds", "There are orders waiting for payment."}},
};

static Response *
create(int status, Text body)
{
    Response *response = alloc_zeroed(sizeof(Response));

    response->references = 1;
    response->status = status;
    response->body = body;
    return response;
}

/* A function gives a problem's own members, and these two go in front. */
static Text
complete_problem(int status, Text members)
{
    char *text;

    if (asprintf(&text, "{\"title\":\"%s\",\"status\":%d,%s", status_title(status), status,
                 members.base + 1) < 0)
        log_fatal("out of memory");
    return text_of(text);
}

Response *
response_from_row(Row row)
{
    int64_t status = row_integer(row, "status");
    Text body = text_of(row_string(row, "body"));
    const char *headers = row_string(row, "headers");
    Response *response;

    if (status < 200 || status > 599 || (status >= 400 && (body.len < 3 || body.base[0] != '{')))
        return response_from_error(
            &(DatabaseError){.sqlstate = "XX000", .message = "a route's answer is malformed"});
    if (status >= 400)
        body = complete_problem((int) status, body);
    else if (body.base)
        body.base = h2o_strdup(NULL, body.base, body.len).base;
    response = create((int) status, body);
    response->headers = headers ? json_loads(headers, 0, NULL) : NULL;
    return response;
}

Response *
response_from_problem(Explanation problem, const char *member)
{
    json_t *body = problem_create(problem.status, problem.code, problem.detail, false);
    Response *response;

    json_object_update_new(body, json_pack("{ss* ss*}", "member", member, "result",
                                           problem.status == 404 ? problem.code : NULL));
    response = create(problem.status, text_of(json_to_text(body)));
    json_decref(body);
    return response;
}

/* Only an error that was raised for a client's eyes shows its message. */
static Explanation
explain(const DatabaseError *error)
{
    const char *code = error->constraint;
    bool is_ours = text_equal(text_of(error->schema), TEXT("seckill")) && !error->table;
    int64_t status;

    if (sqlstate_in(error->sqlstate, "SK") &&
        text_to_int64(text_of(error->sqlstate + 2), &status) && status >= 400 && status <= 599)
        return (Explanation){(int) status, code ? code : "invalid", error->message};
    if (sqlstate_in(error->sqlstate, "23505") && error->table)
        return (Explanation){409, "duplicate", "A unique index of the shop's refuses this value."};
    for (size_t i = 0; i < lengthof(rule_errors); i++)
    {
        Explanation why = rule_errors[i].fallback;

        if (strcmp(error->sqlstate, rule_errors[i].sqlstate) != 0)
            continue;
        if (is_ours || why.status == 400)
            why.detail = error->message;
        if (is_ours && code && strcmp(code, why.code) != 0)
            why = (Explanation){why.status == 400 ? 409 : why.status, code, why.detail};
        return why;
    }
    return query_explain(error);
}

Response *
response_from_error(const DatabaseError *error)
{
    Explanation why = explain(error);

    return response_from_problem(why, why.detail == error->message ? error->column : NULL);
}

/* The hash is unkeyed, so that every gateway gives the same tag. */
void
response_make_public(Response *response)
{
    unsigned char hash[crypto_generichash_BYTES_MIN];
    char hex[2 * ETAG_BYTES + 1];

    if (response->status != 200)
        return;
    crypto_generichash(hash, sizeof(hash), (const unsigned char *) response->body.base,
                       response->body.len, NULL, 0);
    snprintf(response->etag, sizeof(response->etag), "\"%s\"",
             sodium_bin2hex(hex, sizeof(hex), hash, ETAG_BYTES));
}

Response *
response_hold(Response *response)
{
    response->references++;
    return response;
}

void
response_release(void *pointer)
{
    Response *response = pointer;

    if (--response->references > 0)
        return;
    json_decref(response->headers);
    free((char *) response->body.base);
    free(response);
}

const char *
response_next(const Response *response)
{
    return json_string_value(json_object_get(response->headers, NEXT));
}

void
response_set_headers(Request *request, Response *response)
{
    const char *name;
    json_t *value;

    request_on_end(request, response_release, response);
    json_object_foreach(response->headers, name, value)
    {
        const char *text = json_string_value(value);

        if (text && strcmp(name, NEXT) != 0 && text_is_printable(text_of(text)))
            reply_header(request, name, text);
    }
}

void
response_send(Request *request, Response *response)
{
    const char *type = response->status < 400 ? "application/json" : "application/problem+json";

    response_set_headers(request, response);
    if (response->etag[0])
        reply_cacheable(request, type, response->body, response->etag, "public, max-age=1");
    else
        reply_bytes(request, response->status, response->body.base ? type : NULL, response->body);
}
