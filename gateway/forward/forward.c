/*
 * The forwarder. It calls
 *
 *     seckill_http.NAME(request jsonb, body text) RETURNS (status int, body text, headers jsonb)
 *
 * by itself, with a crowd's other calls or through the cache, and sends the answer whole or as one
 * piece of many. README.md describes the arguments.
 */
#include "forward/forward.h"

#include "base/clock.h"
#include "base/csv.h"
#include "forward/cache.h"
#include "forward/gather.h"
#include "http/input.h"
#include "http/rates.h"
#include "http/reply.h"
#include "http/route.h"

#define CALL_SQL "SELECT status, body, headers::text FROM seckill_http.%s($1::jsonb, $2::text)"
#define GATHERED_SQL                                                                               \
    "SELECT n, status, body, headers::text FROM jsonb_array_elements($1::jsonb) "                  \
    "WITH ORDINALITY a (v, n), seckill_http.%s(v->0, v->>1)"

typedef struct Call
{
    Reader reader;
    Request *request;
    unsigned flags;
    const char *sql;
    json_t *query;     /* the decoded parameters; NULL if there are none */
    json_t *arguments; /* the function's "request", made only when the cache cannot answer */
    const char *body;
    Digest key; /* in the cache */
} Call;

static const char *const forwarded_headers[] = {"if-match", "idempotency-key", "content-type"};

/* A header that is not UTF-8 is not to be taken for an absent one. False having answered. */
static bool
read_arguments(Call *call)
{
    Request *request = call->request;
    json_t *headers = json_object();
    json_t *path = json_object();

    call->arguments = request_keep(
        request,
        json_pack("{ss? so so so}", "buyer_id", request->buyer_id.base, "path", path, "query",
                  call->query ? json_incref(call->query) : json_object(), "headers", headers));
    for (int i = 0; i < request->path.count; i++)
    {
        const PathPart *part = &request->path.parts[i];

        json_object_setn_new(path, part->name.base, part->name.len,
                             json_stringn(part->value.base, part->value.len));
    }
    for (size_t i = 0; i < lengthof(forwarded_headers) && !(call->flags & ROUTE_CACHED); i++)
    {
        const char *name = forwarded_headers[i];
        Text value = request_header(request, text_of(name));

        if (value.base && json_object_set_new(headers, name, json_stringn(value.base, value.len)))
        {
            reply_problem(request, 400, "invalid", "The %s header must be UTF-8.", name);
            return false;
        }
    }
    return true;
}

static void
send_csv_piece(Request *request, Text rows, bool is_last)
{
    Text csv = csv_from_json(rows, !reply_has_started(request));

    if (csv.base)
        reply_piece(request, csv, is_last);
    else
        reply_abort(request);
    free((char *) csv.base);
}

static void
send_piece(Call *call, Response *response)
{
    Request *request = call->request;
    const char *next = response_next(response);

    if (next)
    {
        Digest keys[] = {call->key, digest_of(text_of(next))};

        json_object_set_new(call->query, "after", json_string(next));
        call->key = digest_of((Text){(char *) keys, sizeof(keys)});
    }
    if (!reply_has_started(request) && (response->body.len > 0 || !next))
        response_set_headers(request, response_hold(response));
    if (call->flags & ROUTE_CSV_OUT)
        send_csv_piece(request, response->body, !next);
    else
        reply_piece(request, response->body, !next);
}

/* Takes over the reference. */
static void
deliver(Call *call, Response *response)
{
    if (call->flags & ROUTE_STREAM && response->status == 200)
        send_piece(call, response);
    else if (reply_has_started(call->request))
        reply_abort(call->request);
    else
        response_send(call->request, response_hold(response));
    response_release(response);
}

static void
on_response(Call *call, Response *response)
{
    if (call->flags & ROUTE_CACHED)
        cache_fill(&call->reader, response);
    else
        deliver(call, response);
}

static void
on_row(Request *request, Row row, void *call)
{
    on_response(call, response_from_row(row));
}

static void
on_rows(Request *request, const Rows *rows, void *call)
{
    on_row(request, rows_at(rows, 0), call);
}

static bool
on_error(Request *request, const DatabaseError *error, void *call)
{
    on_response(call, response_from_error(error));
    return true;
}

static void
call_alone(Call *call)
{
    char *arguments = json_to_text(call->arguments);

    if (!call->sql)
        call->sql = request_format(call->request, CALL_SQL, call->request->route->function);
    query_run(call->request, &(Query){.pool = !(call->flags & ROUTE_ADMIN) ? POOL_BUYERS
                                              : call->flags & ROUTE_SLOW   ? POOL_SLOW
                                                                           : POOL_ADMIN,
                                      .sql = call->sql,
                                      PARAMETERS(arguments, call->body),
                                      .on_rows = on_rows,
                                      .on_error = on_error,
                                      .context = call});
    free(arguments);
}

/* A thread has one for each such route, from its first use on. */
static Gather *
gather_of(const Route *route)
{
    static _Thread_local struct RouteGather
    {
        const Route *route;
        struct RouteGather *next;
        Gather gather;
        char sql[sizeof(GATHERED_SQL) + 64];
    } * all;
    struct RouteGather **at = &all;

    while (*at && (*at)->route != route)
        at = &(*at)->next;
    if (!*at)
    {
        *at = alloc_zeroed(sizeof(**at));
        (*at)->route = route;
        (*at)->gather = (Gather){.sql = (*at)->sql, .on_row = on_row, .on_error = on_error};
        snprintf((*at)->sql, sizeof((*at)->sql), GATHERED_SQL, route->function);
    }
    return &(*at)->gather;
}

static void
refill(Reader *reader)
{
    Call *call = container_of(reader, Call, reader);

    /* This cannot fail: a public answer depends on no header. */
    if (!call->arguments)
        read_arguments(call);
    call_alone(call);
}

static void
on_read(Reader *reader, Response *response)
{
    deliver(container_of(reader, Call, reader), response);
}

static void
run(Request *request, void *context)
{
    Call *call = context;

    if (call->flags & ROUTE_CACHED)
        cache_read(&call->reader, call->key, clock_monotonic_us());
    else if (call->flags & ROUTE_GATHERED)
        gather_ask(gather_of(request->route), request,
                   json_pack("[O s?]", call->arguments, call->body), call);
    else
        call_alone(call);
}

/* False having answered. */
static bool
read_body(Request *request, const char **body)
{
    CsvError error;

    if (!(request->route->flags & ROUTE_CSV_IN))
        return request_text(request, body) && request_check_depth(request);
    if ((*body = csv_to_json(request_body(request), request_header(request, TEXT("content-type")),
                             &error)))
        request_on_end(request, free, (char *) *body);
    else
        reply_problem(request, 400, "bad_csv", "Row %zu %s", error.row, error.objection);
    return *body != NULL;
}

void
forward(Request *request)
{
    Call *call = request_alloc(request, sizeof(Call));
    unsigned flags = request->route->flags;
    Text target = flags & ROUTE_NO_QUERY ? request_path(request) : request_target(request);

    *call = (Call){.reader = {.request = request, .refill = refill, .done = on_read},
                   .request = request,
                   .flags = flags,
                   .key = digest_of(target)};
    text_split(&target, '?');
    if ((target.base || flags & ROUTE_STREAM) && !(call->query = request_query(request, target)))
        return;
    if (!(flags & ROUTE_CACHED) && !(read_body(request, &call->body) && read_arguments(call)))
        return;
    if (flags & ROUTE_CACHED && cache_is_costly(call->key, target.base) &&
        !rates_admit_address(request))
        return;
    if (flags & ROUTE_STREAM)
        reply_stream(request, flags & ROUTE_CSV_OUT ? "text/csv; charset=utf-8" : "text/plain", run,
                     call);
    else
        run(request, call);
}
