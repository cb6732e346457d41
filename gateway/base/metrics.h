/*
 * Counters. Each thread writes its own set, so counting needs no locked instruction, and a reader
 * adds the sets up.
 */
#pragma once

#include <stdatomic.h>

#include "base/result.h"

#define LATENCY_BOUNDS 14
extern const int64_t latency_bounds_us[LATENCY_BOUNDS];

typedef enum Metric
{
    METRIC_CONNECTIONS,
    METRIC_QUEUE_DEPTH,
    METRIC_DATABASE_CONNECTIONS,
    METRIC_CONNECTIONS_REFUSED,
    METRIC_HANDSHAKES_FAILED,
    METRIC_RATE_LIMITED,
    METRIC_BATCHES,
    METRIC_BATCHED_PURCHASES,
    METRIC_RETRIES,
    METRIC_QUERIES,
    METRIC_DATABASE_DISCONNECTS,
    METRIC_CACHE_HITS,
    METRIC_CACHE_REFILLS,
    METRIC_LOG_LINES_DROPPED,
    METRIC_SIGNATURES,
    METRIC_KEY_FETCHES,
    METRIC_KEY_FETCH_FAILURES,
    METRIC_WEBHOOKS,
    METRIC_WEBHOOK_FAILURES,
    METRIC_LATENCY_SUM_US,
    METRIC_RESPONSES,                        /* + status / 100 - 1 */
    METRIC_PURCHASES = METRIC_RESPONSES + 5, /* + Result */

    /* + i: purchases above bound i - 1 and within bound i. The last is for those above all. */
    METRIC_LATENCY = METRIC_PURCHASES + MAX_RESULTS,
    METRIC_COUNT = METRIC_LATENCY + LATENCY_BOUNDS + 1
} Metric;

void metric_add(int metric, int64_t amount);
void metrics_count_purchase(Result result, int64_t latency_us);

/* The sum over all threads. */
int64_t metric_read(int metric);

/* Everything in Prometheus's text format, to be freed. */
char *metrics_to_text(void);
