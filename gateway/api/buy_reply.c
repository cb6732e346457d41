/* The answers to purchases. Every buyer gets one, so they are templates filled in by hand. */
#include "api/buy_reply.h"

#include "base/clock.h"
#include "http/problem.h"
#include "http/reply.h"

/* Room for the members of an order, an item or an entry, apart from a key and a ticket. */
#define MEMBERS_BYTES 256

/* Keys and the extension's words are printable, so only two characters need escaping. */
static char *
put_string(char *out, Text before, Text string)
{
    out = put_text(out, before);
    *out++ = '"';
    for (size_t i = 0; i < string.len; i++)
    {
        if (string.base[i] == '"' || string.base[i] == '\\')
            *out++ = '\\';
        *out++ = string.base[i];
    }
    *out++ = '"';
    return out;
}

/* As a string, since JavaScript would round one above 2^53. */
static char *
put_id(char *out, Text before, int64_t id)
{
    return put_text(put_int64(put_text(put_text(out, before), TEXT("\"")), id), TEXT("\""));
}

static char *
put_order(char *out, const Outcome *outcome)
{
    out = put_id(out, TEXT(",\"order_id\":"), outcome->order_id);
    out = put_string(out, TEXT(",\"state\":"), text_of(outcome->state));
    if (!outcome->has_expiry)
        return put_text(out, TEXT(",\"expires_at\":null"));
    out = put_time(put_text(out, TEXT(",\"expires_at\":\"")), outcome->expires_at_us);
    return put_text(out, TEXT("\""));
}

/* The members that every answer with this result has, as JSON without its closing brace. */
static Text
template_of(Result result)
{
    static _Thread_local char *templates[MAX_RESULTS];
    const ResultWords *words = &results[result];

    if (!templates[result])
    {
        json_t *body =
            json_pack("{ss}", "result", words->result ? words->result : words->code.base);

        if (words->detail)
            json_object_update_new(
                body, problem_create(words->status, words->code.base, words->detail, false));
        templates[result] = json_to_text(body);
        json_decref(body);
    }
    return (Text){templates[result], strlen(templates[result]) - 1};
}

/* A body under way. */
typedef struct Body
{
    int status;
    char *start;
    char *end;
} Body;

/* "room" is for what the caller adds beyond MEMBERS_BYTES. The key may be absent. */
static Body
begin_body(Request *request, const Outcome *outcome, Text key, size_t room)
{
    Text json = template_of(outcome->result);
    Body body = {.status = results[outcome->result].status};

    body.start = pool_alloc(&request->http->pool, json.len + 2 * key.len + MEMBERS_BYTES + room);
    body.end = put_text(body.start, json);
    if (key.base && (body.status < 400 || body.status >= 500))
        body.end = put_string(body.end, TEXT(",\"request_id\":"), key);
    return body;
}

static void
send_body(Request *request, Body body)
{
    *body.end++ = '}';
    reply_bytes(request, body.status,
                body.status < 400 ? "application/json" : "application/problem+json",
                (Text){body.start, body.end - body.start});
}

void
reply_outcome(Request *request, const Outcome *outcome, Text key)
{
    Body body = begin_body(request, outcome, key, 0);

    if (outcome->state)
        body.end = put_order(body.end, outcome);
    send_body(request, body);
}

static char *
put_item(char *out, const Purchase *basket, int index)
{
    const Outcome *item = &basket->item_outcomes[index];
    Result result = item->result;

    if (!basket->outcome.has_row)
        result = basket->outcome.result == RESULT_UNKNOWN ? RESULT_UNKNOWN : RESULT_NOT_BOUGHT;
    out = put_id(out, index == 0 ? TEXT("{\"sale_id\":") : TEXT(",{\"sale_id\":"),
                 basket->items[index].sale_id);
    out = put_string(out, TEXT(",\"result\":"), results[result].code);
    return put_text(item->state ? put_order(out, item) : out, TEXT("}"));
}

void
reply_basket(Request *request, const Purchase *basket)
{
    Body body = begin_body(request, &basket->outcome, basket->request_id,
                           basket->item_count * MEMBERS_BYTES);

    if (body.status < 400)
        body.end = basket->outcome.basket_id
                       ? put_id(body.end, TEXT(",\"basket_id\":"), basket->outcome.basket_id)
                       : put_text(body.end, TEXT(",\"basket_id\":null"));
    body.end = put_text(body.end, TEXT(",\"lines\":["));
    for (int i = 0; i < basket->item_count; i++)
        body.end = put_item(body.end, basket, i);
    *body.end++ = ']';
    send_body(request, body);
}

void
reply_entry(Request *request, const Outcome *outcome)
{
    Body body;

    if (outcome->result == RESULT_UNKNOWN)
    {
        reply_problem_with(
            request, 504, "unknown",
            "The outcome was not learned in time (--request-timeout-ms). Enter again: "
            "a repeat keeps the ticket and the place.",
            json_pack("{ss}", "result", "unknown"));
        return;
    }
    body = begin_body(request, outcome, NO_TEXT, 2 * text_of(outcome->ticket).len);
    if (outcome->ticket)
    {
        body.end = put_string(body.end, TEXT(",\"ticket\":"), text_of(outcome->ticket));
        body.end = put_text(body.end, TEXT(",\"place\":"));
        body.end =
            outcome->place ? put_int64(body.end, outcome->place) : put_text(body.end, TEXT("null"));
    }
    send_body(request, body);
}
