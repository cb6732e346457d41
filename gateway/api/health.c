/* Liveness, readiness and metrics. */
#include "api/health.h"

#include "auth/jwks.h"
#include "base/clock.h"
#include "base/metrics.h"
#include "forward/query.h"
#include "http/reply.h"

static atomic_bool is_draining;

void
health_set_draining(void)
{
    is_draining = true;
}

void
health_live(Request *request)
{
    reply_json(request, 200, json_pack("{ss}", "status", "live"));
}

/*
 * An empty batch meets whatever would stop a purchase, and counts as no attempt. A router only
 * checks that it could call it, since one shard's trouble must not take every gateway out.
 */
#define TRY_SELLING_SQL                                                                            \
    "SELECT pg_catalog.current_setting('transaction_read_only')::bool AS is_read_only, "           \
    "(SELECT count(*) FROM seckill_execute_many('{}'::int8[], '{}'::text[]) "                      \
    "WHERE to_regnamespace('seckill_router') IS NULL)"

static void
reply_read_only(Request *request)
{
    reply_problem(request, 503, "read_only", "The database is a standby or read-only.");
}

static void
reply_readiness(Request *request, const Rows *rows, void *context)
{
    if (row_integer(rows_at(rows, 0), "is_read_only"))
        reply_read_only(request);
    else
        reply_json(request, 200, json_pack("{ss}", "status", "ready"));
}

static bool
reply_not_ready(Request *request, const DatabaseError *error, void *context)
{
    if (sqlstate_in(error->sqlstate, SQLSTATE_READ_ONLY))
        reply_read_only(request);
    else if (sqlstate_in(error->sqlstate, SQLSTATES_UNAVAILABLE))
        reply_problem(request, 503, "database_unavailable",
                      "The database cannot be reached; the gateway's log says why.");
    else
    {
        log_sparingly("cannot sell: %s (SQLSTATE %s)", error->message, error->sqlstate);
        reply_problem(request, 503, "cannot_sell",
                      "The role cannot call seckill_execute_many(). Is the extension created, "
                      "up to date, on the role's search_path, and 'sell' access granted?");
    }
    return true;
}

void
health_ready(Request *request)
{
    if (is_draining)
        reply_problem(request, 503, "draining", "The gateway is stopping.");
    else if (!jwks_is_ready())
        reply_problem(request, 503, "keys_unavailable", "--jwks-url has given no key yet.");
    else if (!pool_is_connected(pools[POOL_BUYERS]))
        reply_not_ready(request, &(DatabaseError){.sqlstate = SQLSTATE_NOT_SENT}, NULL);
    else
        query_run(request, &(Query){.sql = TRY_SELLING_SQL,
                                    .on_rows = reply_readiness,
                                    .on_error = reply_not_ready});
}

/* The gateway's own counts are needed most when the database does not answer. */
static void
reply_metrics(Request *request, const Rows *health, void *context)
{
    char *own = metrics_to_text();
    const char *text = request_format(
        request,
        "%s# HELP seckill_health_known Whether --admin-database answered seckill_health().\n"
        "# TYPE seckill_health_known gauge\nseckill_health_known %d\n%s",
        own, health != NULL, health ? value_text(rows_at(health, 0), 0).base : "");

    free(own);
    reply_bytes(request, 200, "text/plain; version=0.0.4; charset=utf-8", text_of(text));
}

static bool
reply_own_metrics(Request *request, const DatabaseError *error, void *context)
{
    reply_metrics(request, NULL, NULL);
    return true;
}

void
health_metrics(Request *request)
{
    if (pools[POOL_HEALTH] == NULL)
        reply_metrics(request, NULL, NULL);
    else
        query_run(request, &(Query){.pool = POOL_HEALTH,
                                    .sql = "SELECT seckill_http.health_metrics()",
                                    .on_rows = reply_metrics,
                                    .on_error = reply_own_metrics});
}

/* Each count is of one bucket alone, since the gateway started. The last has no upper bound. */
static json_t *
latency_histogram(void)
{
    json_t *bounds = json_array(), *counts = json_array();

    for (int i = 0; i < LATENCY_BOUNDS; i++)
        json_array_append_new(bounds, json_real((double) latency_bounds_us[i] / US_PER_S));
    for (int i = 0; i <= LATENCY_BOUNDS; i++)
        json_array_append_new(counts, json_integer(metric_read(METRIC_LATENCY + i)));
    return json_pack("{s:o, s:o}", "bounds_s", bounds, "counts", counts);
}

void
health_load(Request *request)
{
    char now[TIME_TEXT_SIZE];

    put_time(now, clock_wall_us());
    reply_json(request, 200,
               json_pack("{s:s, s:I, s:I, s:o}", "now", now, "queue_depth",
                         (json_int_t) metric_read(METRIC_QUEUE_DEPTH), "connections",
                         (json_int_t) metric_read(METRIC_CONNECTIONS), "latency",
                         latency_histogram()));
}
