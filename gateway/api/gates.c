/*
 * Passes challenges and tokens between buyers and the extension, which makes and checks them. The
 * gateway's own part is to turn the question into a picture: its text goes no further.
 */
#include "api/gates.h"

#include "api/captcha.h"
#include "base/clock.h"
#include "base/options.h"
#include "forward/gather.h"
#include "forward/offload.h"
#include "forward/query.h"
#include "http/input.h"
#include "http/reply.h"

#define MAX_CHALLENGE_BYTES 512
#define MAX_ANSWER_BYTES 64

/* In both queries, "v" is a request's arguments, which begin with the sale and the buyer. */
#define WAIT_COLUMN                                                                                \
    "CASE result WHEN 'rate_limited' THEN"                                                         \
    " ceil(extract(epoch FROM seckill_gate_wait((v->>0)::bigint, v->>1)))::int END AS wait_s"

typedef struct Challenge
{
    const char *challenge;
    const char *question;
    char *image;
} Challenge;

static Offload *painters;

void
gates_init(void)
{
    painters = offload_create("captcha", options.max_challenges, "--max-challenges");
}

/* False having answered. */
static bool
require_ok(Request *request, Row row)
{
    const char *result = row_string(row, "result");
    int64_t wait_s = row_integer(row, "wait_s");

    if (strcmp(result, "ok") == 0)
        return true;
    if (strcmp(result, "challenge_expired") == 0)
        reply_problem_with(request, 403, "bad_answer",
                           "The challenge has expired. Ask for another.",
                           json_pack("{s:s, s:s}", "result", "bad_answer", "reason", "expired"));
    else if (wait_s > 0)
    {
        reply_retry_after(request, wait_s * US_PER_S);
        reply_problem_with(request, 429, result, "This buyer has guessed wrong too often.",
                           json_pack("{s:s}", "result", result));
    }
    else
        reply_refusal(request, result);
    return false;
}

static void
paint(void *context)
{
    Challenge *challenge = context;

    challenge->image = captcha_draw(challenge->question);
}

static void
send_challenge(Request *request, void *context)
{
    Challenge *challenge = context;

    if (challenge->image == NULL)
    {
        log_sparingly("could not draw a challenge's question");
        reply_problem(request, 500, "internal_error", "The question could not be drawn.");
        return;
    }
    request_on_end(request, free, challenge->image);
    reply_json(request, 200,
               json_pack("{s:s, s:s, s:s}", "result", "ok", "challenge", challenge->challenge,
                         "image", challenge->image));
}

static void
on_challenge(Request *request, Row row, void *context)
{
    if (!require_ok(request, row))
        return;

    Challenge *challenge = request_alloc(request, sizeof *challenge);

    challenge->challenge = request_copy(request, text_of(row_string(row, "challenge")));
    challenge->question = request_copy(request, text_of(row_string(row, "question")));
    offload_run(painters, request, paint, send_challenge, offload_refuse_late, challenge);
}

void
gates_challenge(Request *request)
{
    static _Thread_local Gather challenges = {
        .sql = "SELECT n::int, c.*, " WAIT_COLUMN
               " FROM json_array_elements($1::json) WITH ORDINALITY a (v, n),"
               " seckill_challenge((v->>0)::bigint, v->>1) c",
        .on_row = on_challenge,
    };

    if (request_json(request, (const char *const[]){NULL}) && offload_admit(painters, request))
        gather_ask(&challenges, request,
                   json_pack("[I, s]", (json_int_t) request->sale_id, request->buyer_id.base),
                   NULL);
}

static void
on_token(Request *request, Row row, void *context)
{
    if (!require_ok(request, row))
        return;
    reply_json(request, 200,
               json_pack("{s:s, s:s?, s:o}", "result", "ok", "token", row_string(row, "token"),
                         "expires_at", row_json_time(row, "expires_at")));
}

/* False having answered. */
static bool
read_member(Request *request, json_t *body, const char *name, size_t max_bytes, const char **value)
{
    if (!request_string_member(request, body, name, value))
        return false;

    if (*value == NULL || strlen(*value) <= max_bytes)
        return true;
    reply_problem(request, 400, "invalid", "%s must be at most %zu bytes.", name, max_bytes);
    return false;
}

/* A script may well send a number. False having answered. */
static bool
read_answer(Request *request, json_t *body, const char **answer)
{
    int64_t number;

    if (!json_is_number(json_object_get(body, "answer")))
        return read_member(request, body, "answer", MAX_ANSWER_BYTES, answer);
    if (!request_int_member(request, body, "answer", INT32_MIN, INT32_MAX, &number))
        return false;
    *answer = query_int(request, number);
    return true;
}

void
gates_token(Request *request)
{
    /* A guess locks its challenge. Taking them in order keeps two gateways from deadlocking. */
    static _Thread_local Gather tokens = {
        .sql =
            "SELECT n::int, e.*, " WAIT_COLUMN " FROM (SELECT * FROM json_array_elements($1::json)"
            " WITH ORDINALITY a (v, n) ORDER BY btrim(v->>2, E' \\t\\r\\n')) a,"
            " seckill_expose((v->>0)::bigint, v->>1, v->>2, v->>3) e",
        .on_row = on_token,
    };
    json_t *body = request_json(request, (const char *const[]){"challenge", "answer", NULL});
    const char *challenge = NULL, *answer = NULL;

    if (body != NULL && read_member(request, body, "challenge", MAX_CHALLENGE_BYTES, &challenge) &&
        read_answer(request, body, &answer))
        gather_ask(&tokens, request,
                   json_pack("[I, s, s?, s?]", (json_int_t) request->sale_id,
                             request->buyer_id.base, challenge, answer),
                   NULL);
}
