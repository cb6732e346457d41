/* Counters per thread, and their Prometheus text. */
#include "base/metrics.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/embedded.h"
#include "base/log.h"
#include "base/loop.h"

typedef struct Counters
{
    struct Counters *next;
    _Atomic int64_t values[METRIC_COUNT];
} Counters;

static _Atomic(Counters *) all_counters;
static _Thread_local Counters *own_counters;

const int64_t latency_bounds_us[LATENCY_BOUNDS] = {250,    500,     1000,    2500,   5000,
                                                   10000,  25000,   50000,   100000, 250000,
                                                   500000, 1000000, 2500000, 5000000};

static const struct
{
    const char *name;
    const char *help;
} plain_metrics[METRIC_LATENCY_SUM_US] = {
    [METRIC_CONNECTIONS] = {"connections", "Open connections from buyers."},
    [METRIC_QUEUE_DEPTH] = {"queue_depth", "Purchases waiting for the database or in it."},
    [METRIC_DATABASE_CONNECTIONS] = {"database_connections", "Working database connections."},
    [METRIC_CONNECTIONS_REFUSED] = {"connections_refused_total",
                                    "Connections refused or cut for passing a limit."},
    [METRIC_HANDSHAKES_FAILED] = {"handshakes_failed_total", "TLS handshakes that failed."},
    [METRIC_RATE_LIMITED] = {"rate_limited_total", "Requests refused by --rate-limit."},
    [METRIC_BATCHES] = {"batches_total", "Transactions of purchases sent."},
    [METRIC_BATCHED_PURCHASES] = {"batched_purchases_total", "Purchases in those transactions."},
    [METRIC_RETRIES] = {"retries_total", "Purchases queued again after a failed transaction."},
    [METRIC_QUERIES] = {"queries_total", "Queries sent, other than purchases."},
    [METRIC_DATABASE_DISCONNECTS] = {"database_disconnects_total",
                                     "Database connections lost or given up."},
    [METRIC_CACHE_HITS] = {"cache_hits_total", "Reads of sales that needed no query of their own."},
    [METRIC_CACHE_REFILLS] = {"cache_refills_total", "Reads of sales that went to the database."},
    [METRIC_LOG_LINES_DROPPED] = {"access_log_dropped_total",
                                  "Access log lines dropped because the log was too slow."},
    [METRIC_SIGNATURES] = {"signatures_total", "Tokens checked against a public key."},
    [METRIC_KEY_FETCHES] = {"key_fetches_total", "Fetches of --jwks-url."},
    [METRIC_KEY_FETCH_FAILURES] = {"key_fetch_failures_total", "Those that failed."},
    [METRIC_WEBHOOKS] = {"webhooks_total", "Events that --webhook-url took."},
    [METRIC_WEBHOOK_FAILURES] = {"webhook_failures_total", "Posts to it that failed."},
};

void
metric_add(int metric, int64_t amount)
{
    _Atomic int64_t *value;

    if (!own_counters)
    {
        own_counters = alloc_zeroed(sizeof(Counters));
        while (!atomic_compare_exchange_weak(&all_counters, &own_counters->next, own_counters))
            ;
    }
    value = &own_counters->values[metric];
    atomic_store_explicit(value, atomic_load_explicit(value, memory_order_relaxed) + amount,
                          memory_order_relaxed);
}

void
metrics_count_purchase(Result result, int64_t latency_us)
{
    int bucket = 0;

    while (bucket < LATENCY_BOUNDS && latency_us > latency_bounds_us[bucket])
        bucket++;
    metric_add(METRIC_PURCHASES + result, 1);
    metric_add(METRIC_LATENCY + bucket, 1);
    metric_add(METRIC_LATENCY_SUM_US, latency_us);
}

int64_t
metric_read(int metric)
{
    int64_t sum = 0;

    for (Counters *counters = all_counters; counters; counters = counters->next)
        sum += atomic_load_explicit(&counters->values[metric], memory_order_relaxed);
    return sum;
}

#define PREFIX "seckill_gateway_"

static void
describe(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
}

static void
print_latency(FILE *out)
{
    int64_t count = 0;

    describe(out, "purchase_duration_seconds", "histogram",
             "Time from reading a purchase to knowing its result.");
    for (int i = 0; i < LATENCY_BOUNDS; i++)
    {
        count += metric_read(METRIC_LATENCY + i);
        fprintf(out, PREFIX "purchase_duration_seconds_bucket{le=\"%g\"} %" PRId64 "\n",
                (double) latency_bounds_us[i] / US_PER_S, count);
    }
    count += metric_read(METRIC_LATENCY + LATENCY_BOUNDS);
    fprintf(out, PREFIX "purchase_duration_seconds_bucket{le=\"+Inf\"} %" PRId64 "\n", count);
    fprintf(out, PREFIX "purchase_duration_seconds_sum %.6f\n",
            (double) metric_read(METRIC_LATENCY_SUM_US) / US_PER_S);
    fprintf(out, PREFIX "purchase_duration_seconds_count %" PRId64 "\n", count);
}

char *
metrics_to_text(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    if (!out)
        log_fatal("out of memory");
    describe(out, "build_info", "gauge", "The gateway's version.");
    fprintf(out, PREFIX "build_info{version=\"%s\"} 1\n", gateway_version);
    for (size_t i = 0; i < lengthof(plain_metrics); i++)
    {
        const char *name = plain_metrics[i].name;

        describe(out, name, strstr(name, "_total") ? "counter" : "gauge", plain_metrics[i].help);
        fprintf(out, PREFIX "%s %" PRId64 "\n", name, metric_read((int) i));
    }
    describe(out, "responses_total", "counter", "Answers on the buyers' port, by class of status.");
    for (int i = 1; i < 5; i++)
        fprintf(out, PREFIX "responses_total{status=\"%dxx\"} %" PRId64 "\n", i + 1,
                metric_read(METRIC_RESPONSES + i));
    describe(out, "purchases_total", "counter", "Purchases, by how they ended.");
    for (int i = 0; results[i].status; i++)
        if (i != RESULT_BAD_ANSWER && i != RESULT_NOT_BOUGHT)
            fprintf(out, PREFIX "purchases_total{code=\"%s\"} %" PRId64 "\n", results[i].code.base,
                    metric_read(METRIC_PURCHASES + i));
    print_latency(out);
    fclose(out);
    return text;
}
