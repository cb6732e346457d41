/* Answers. Every one of them starts in begin_reply(). */
#include "http/reply.h"

#include <stdarg.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "http/access_log.h"
#include "http/headers.h"
#include "http/problem.h"
#include "http/route.h"

#define SHORT_BODY_BYTES 4096

typedef struct Stream
{
    h2o_generator_t generator;
    Request *request;
    Step next;
    void *context;
    const char *content_type;
    bool started;
    char *piece;
} Stream;

void
reply_header(Request *request, const char *name, const char *value)
{
    h2o_add_header_by_str(&request->http->pool, &request->http->res.headers, name, strlen(name), 1,
                          NULL, value, strlen(value));
}

void
reply_retry_after(Request *request, int64_t wait_us)
{
    char *seconds = request_alloc(request, INT64_TEXT_SIZE);

    put_int64(seconds, wait_us > 0 ? (wait_us + US_PER_S - 1) / US_PER_S : 1);
    reply_header(request, "retry-after", seconds);
}

static void
add_default_header(h2o_req_t *http, const h2o_token_t *name, Text value)
{
    if (h2o_find_header(&http->res.headers, name, -1) == -1)
        h2o_add_header(&http->pool, &http->res.headers, name, NULL, value.base, value.len);
}

static void
begin_reply(Request *request, int status, const char *content_type, size_t length,
            h2o_generator_t *generator)
{
    h2o_req_t *http = request->http;

    http->res.status = status;
    http->res.reason = status_title(status);
    http->res.content_length = length;
    if (content_type)
        add_default_header(http, H2O_TOKEN_CONTENT_TYPE, text_of(content_type));
    add_default_header(http, H2O_TOKEN_CACHE_CONTROL, TEXT("no-store"));
    compat_add_date(http);
    if (status == 429 || status == 503)
        add_default_header(http, H2O_TOKEN_RETRY_AFTER, TEXT("1"));
    if (request->connection->listener->is_draining)
        http->http1_is_persistent = 0;
    if (!request_is_on_admin_port(request))
        metric_add(METRIC_RESPONSES + status / 100 - 1, 1);
    access_log_write(request);
    h2o_start_response(http, generator);
}

/* h2o takes an empty buffer for an unfinished write, so none is passed. */
static void
send_bytes(Request *request, Text bytes, h2o_send_state_t state)
{
    h2o_iovec_t buffer = h2o_iovec_init(bytes.base, bytes.len);

    if (state != H2O_SEND_STATE_IN_PROGRESS)
        client_end_request(request->connection);
    h2o_send(request->http, &buffer, bytes.len > 0 && !request_method_is(request, TEXT("HEAD")),
             state);
}

void
reply_bytes(Request *request, int status, const char *content_type, Text body)
{
    CompatWhole whole = {.body = body.base};

    begin_reply(request, status, content_type, status == 204 || status == 304 ? SIZE_MAX : body.len,
                &whole.generator);
    client_end_request(request->connection);
    if (body.len == 0 || body.len > SHORT_BODY_BYTES || status == 204 || status == 304 ||
        request_method_is(request, TEXT("HEAD")) || !compat_send_joined(request->http))
        send_bytes(request, body, H2O_SEND_STATE_FINAL);
}

void
reply_empty(Request *request, int status)
{
    reply_bytes(request, status, NULL, NO_TEXT);
}

void
reply_cacheable(Request *request, const char *content_type, Text body, const char *etag,
                const char *cache_control)
{
    reply_header(request, "etag", etag);
    reply_header(request, "cache-control", cache_control);
    if (header_matches_etag(request_header(request, TEXT("if-none-match")), text_of(etag)))
        reply_empty(request, 304);
    else
        reply_bytes(request, 200, content_type, body);
}

static void
send_json(Request *request, int status, const char *content_type, json_t *body)
{
    char *text = json_to_text(body);

    json_decref(body);
    request_on_end(request, free, text);
    reply_bytes(request, status, content_type, text_of(text));
}

void
reply_json(Request *request, int status, json_t *body)
{
    send_json(request, status, "application/json", body);
}

void
reply_problem_with(Request *request, int status, const char *code, const char *detail,
                   json_t *members)
{
    bool is_purchase = request->route && request->route->flags & ROUTE_PURCHASE;
    json_t *body = problem_create(status, code, detail, is_purchase);

    if (is_purchase && request->route->flags & ROUTE_BASKET)
        json_object_set_new(body, "lines", json_array());
    if (members)
        json_object_update_new(body, members);
    send_json(request, status, "application/problem+json", body);
}

void
reply_problem(Request *request, int status, const char *code, const char *detail_format, ...)
{
    va_list arguments;
    const char *detail;

    va_start(arguments, detail_format);
    detail = request_vformat(request, detail_format, arguments);
    va_end(arguments);
    reply_problem_with(request, status, code, detail, NULL);
}

void
reply_refusal(Request *request, const char *result)
{
    const ResultWords *reply = &results[result_named(text_of(result))];

    reply_problem_with(request, reply->status, result, reply->detail,
                       json_pack("{ss}", "result", result));
}

static void
stream_proceed(h2o_generator_t *generator, h2o_req_t *http)
{
    Stream *stream = container_of(generator, Stream, generator);

    stream->next(stream->request, stream->context);
}

static void
stream_release(void *stream)
{
    free(((Stream *) stream)->piece);
}

void
reply_stream(Request *request, const char *content_type, Step next, void *context)
{
    Stream *stream = request_alloc(request, sizeof(Stream));

    *stream = (Stream){.generator.proceed = stream_proceed,
                       .request = request,
                       .next = next,
                       .context = context,
                       .content_type = content_type};
    request->stream = stream;
    request_on_end(request, stream_release, stream);
    next(request, context);
}

void
reply_piece(Request *request, Text piece, bool last)
{
    Stream *stream = request->stream;

    if (piece.len == 0 && !last)
    {
        stream->next(request, stream->context);
        return;
    }
    if (!stream->started)
        begin_reply(request, 200, stream->content_type, SIZE_MAX, &stream->generator);
    stream->started = true;

    /* Without chunks, only closing the connection marks the end. */
    if (request->http->version < 0x101)
        request->http->http1_is_persistent = 0;
    stream->piece = h2o_mem_realloc(stream->piece, piece.len + 1);
    if (piece.len > 0)
        put_text(stream->piece, piece);
    last |= request_method_is(request, TEXT("HEAD"));
    send_bytes(request, (Text){stream->piece, piece.len},
               last ? H2O_SEND_STATE_FINAL : H2O_SEND_STATE_IN_PROGRESS);
}

bool
reply_has_started(const Request *request)
{
    return request->stream && request->stream->started;
}

void
reply_abort(Request *request)
{
    if (reply_has_started(request))
        send_bytes(request, NO_TEXT, H2O_SEND_STATE_ERROR);
    else
        reply_problem(request, 503, "database_unavailable",
                      "The answer could not be read from the database.");
}
