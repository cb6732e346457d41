/*
 * Signs and posts what seckill_deliver() leases to this gateway, and tells it the outcomes. The
 * order, the retries and the bodies are the database's.
 *
 * Only as much is leased as can be posted at once, so a post has ended before its lease does.
 * libcurl is run from a timer, which serves many posts in one round and needs none of its sockets.
 */
#include "webhooks/webhooks.h"

#include <curl/curl.h>
#include <jansson.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/options.h"
#include "base/secret.h"
#include "webhooks/signature.h"

/* Together they stay within the lease of extension/sql/delivery/leasing.sql. */
#define DATABASE_TIMEOUT_MS 10000
#define POST_TIMEOUT_MS 15000L

#define ROUND_MS 10
#define ASK_BUSY_MS 35
#define ASK_IDLE_MS 250

/* A post that failed keeps its place for this long, so a dead receiver costs next to nothing. */
#define REST_MS 1000

typedef struct Post
{
    CURL *curl;
    struct curl_slist *headers;
    json_t *outcome; /* while it is under way */
    int64_t rests_until_us;
} Post;

static CURLM *multi;
static Post *posts;
static Pool *pool;
static Timer round_timer;
static json_t *outcomes; /* that the database has yet to record */
static size_t outcomes_sent;
static const char *parameters[3];
static bool is_asking;
static bool has_been_answered;
static bool is_draining;
static int64_t asked_us;
static int64_t idle_until_us;

static size_t
discard(const char *bytes, size_t size, size_t count, void *unused)
{
    return count;
}

void
webhooks_init(void)
{
    Text url = text_of(options.webhook_url);
    Text secrets;

    if (!url.base)
        return;
    if (!text_skip_nocase(&url, TEXT("https://")) && !text_skip_nocase(&url, TEXT("http://")))
        log_fatal("--webhook-url must start with https:// or http://");
    if (options.webhook_ca_file && access(options.webhook_ca_file, R_OK) != 0)
        log_fatal("cannot read --webhook-ca-file %s: %m", options.webhook_ca_file);
    secrets =
        secret_load("the webhook secret", options.webhook_secret, options.webhook_secret_file, 1);
    if (!signature_use_secrets(secrets.base))
        log_fatal("a webhook secret must be whsec_ and the base64 of 24 to 64 bytes, and there "
                  "can be up to %d",
                  MAX_WEBHOOK_SECRETS);
    free((char *) secrets.base);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(multi = curl_multi_init()))
        log_fatal("cannot initialise libcurl");
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long) options.webhook_connections);

    posts = alloc_zeroed(options.webhook_connections * sizeof(Post));
    for (Post *post = posts; post < posts + options.webhook_connections; post++)
    {
        post->curl = curl_easy_init();
        curl_easy_setopt(post->curl, CURLOPT_URL, options.webhook_url);
        curl_easy_setopt(post->curl, CURLOPT_USERAGENT, "seckill-gateway");
        curl_easy_setopt(post->curl, CURLOPT_TIMEOUT_MS, POST_TIMEOUT_MS);
        curl_easy_setopt(post->curl, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(post->curl, CURLOPT_QUICK_EXIT, 1L); /* never wait for a name server */
        curl_easy_setopt(post->curl, CURLOPT_WRITEFUNCTION, discard);
        curl_easy_setopt(post->curl, CURLOPT_PRIVATE, post);
        if (options.webhook_ca_file)
            curl_easy_setopt(post->curl, CURLOPT_CAINFO, options.webhook_ca_file);

        /* With a directory beside the file, libcurl would parse the file for each connection. */
        curl_easy_setopt(post->curl, CURLOPT_CAPATH, NULL);
    }
}

static bool
is_free(const Post *post, int64_t now_us)
{
    return !post->outcome && post->rests_until_us <= now_us;
}

__attribute__((format(printf, 2, 3))) static void
add_header(Post *post, const char *format, ...)
{
    char header[SIGNATURES_SIZE + 32];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(header, sizeof(header), format, arguments);
    va_end(arguments);
    post->headers = curl_slist_append(post->headers, header);
}

static void
begin_post(Post *post, const char *id, int attempt, Text body)
{
    int64_t time_s = clock_wall_us() / US_PER_S;
    char signatures[SIGNATURES_SIZE];

    signature_sign(id, time_s, body, signatures);
    add_header(post, "content-type: application/json");
    add_header(post, "expect:");
    add_header(post, "webhook-id: %s", id);
    add_header(post, "webhook-timestamp: %" PRId64, time_s);
    add_header(post, "webhook-signature: %s", signatures);
    curl_easy_setopt(post->curl, CURLOPT_HTTPHEADER, post->headers);
    curl_easy_setopt(post->curl, CURLOPT_POSTFIELDSIZE, (long) body.len);
    curl_easy_setopt(post->curl, CURLOPT_COPYPOSTFIELDS, body.base);
    curl_multi_add_handle(multi, post->curl);
    post->outcome = json_pack("{ss si}", "webhook_id", id, "attempt", attempt);
}

/* The status decides, whatever became of the rest of the answer. */
static void
end_post(CURL *curl, CURLcode code)
{
    Post *post;
    long status;

    curl_easy_getinfo(curl, CURLINFO_PRIVATE, &post);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    metric_add(status / 100 == 2 ? METRIC_WEBHOOKS : METRIC_WEBHOOK_FAILURES, 1);
    if (status / 100 != 2)
    {
        json_t *error = status < 200 ? json_string(curl_easy_strerror(code))
                                     : json_sprintf("The receiver answered %ld", status);

        log_sparingly("a webhook failed, and will be sent again: %s", json_string_value(error));
        json_object_set_new(post->outcome, "error", error);
        post->rests_until_us = clock_monotonic_us() + REST_MS * US_PER_MS;
    }
    json_array_append_new(outcomes, post->outcome);
    curl_multi_remove_handle(multi, curl);
    curl_slist_free_all(post->headers);
    post->headers = NULL;
    post->outcome = NULL;
}

static void
run_posts(void)
{
    int count;

    curl_multi_perform(multi, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(multi, &count));)
        end_post(message->easy_handle, message->data.result);
}

static void
on_leased(Job *job, const Rows *rows, const DatabaseError *error)
{
    int64_t now_us = clock_monotonic_us();
    int taken = 0;

    /* A process that was suspended may find an answer whose leases are another gateway's by now. */
    bool is_fresh = now_us - asked_us < DATABASE_TIMEOUT_MS * US_PER_MS;

    is_asking = false;
    if (!rows)
    {
        if (!has_been_answered && sqlstate_in(error->sqlstate, "22023"))
            log_fatal("cannot subscribe to events for --webhook-url: %s", error->message);
        log_sparingly("seckill_deliver() failed: %s (SQLSTATE %s)", error->message,
                      error->sqlstate);
        asked_us = now_us + REST_MS * US_PER_MS;
        return;
    }
    if (!has_been_answered)
        log_message("posting events to --webhook-url");
    has_been_answered = true;
    while (outcomes_sent > 0)
        json_array_remove(outcomes, --outcomes_sent);

    for (Post *post = posts; post < posts + options.webhook_connections; post++)
        if (is_fresh && is_free(post, now_us) && rows_at(rows, taken).rows)
        {
            Row row = rows_at(rows, taken++);

            begin_post(post, value_text(row, 0).base, (int) value_integer(row, 1),
                       value_text(row, 2));
        }
    idle_until_us = taken > 0 ? 0 : now_us + ASK_IDLE_MS * US_PER_MS;
    run_posts();
}

static void
ask(int64_t now_us)
{
    static Job job = {.sql = "SELECT * FROM seckill_deliver($1::jsonb, $2::int, "
                             "string_to_array(replace($3::text, ' ', ''), ','))",
                      .parameter_count = lengthof(parameters),
                      .parameters = parameters,
                      .done = on_leased};
    static char wanted_text[INT64_TEXT_SIZE];
    int wanted = 0;

    for (int i = 0; i < options.webhook_connections && !is_draining; i++)
        wanted += is_free(&posts[i], now_us);
    outcomes_sent = json_array_size(outcomes);
    if (outcomes_sent == 0 && (wanted == 0 || now_us < idle_until_us))
        return;

    *put_int64(wanted_text, wanted) = '\0';
    free((char *) parameters[0]);
    parameters[0] = json_dumps(outcomes, JSON_COMPACT);
    parameters[1] = wanted_text;
    parameters[2] = options.webhook_kinds;
    is_asking = true;
    asked_us = now_us;
    pool_submit(pool, &job);
}

static void
on_round(Timer *timer)
{
    int64_t now_us = clock_monotonic_us();

    run_posts();
    if (!is_asking && now_us >= asked_us + ASK_BUSY_MS * US_PER_MS)
        ask(now_us);
    timer_start(timer);
}

void
webhooks_start(Loop *loop, Database *database)
{
    if (!multi)
        return;
    outcomes = json_array();
    pool = pool_create(loop, database, 1, DATABASE_TIMEOUT_MS);
    timer_init(&round_timer, loop, ROUND_MS, on_round);
    timer_start(&round_timer);
}

bool
webhooks_drain(void)
{
    is_draining = true;
    for (int i = 0; multi && i < options.webhook_connections; i++)
        if (posts[i].outcome)
            return false;
    return !multi || !pool_is_connected(pool) || (!is_asking && json_array_size(outcomes) == 0);
}
