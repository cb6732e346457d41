/* Between handlers and the pools: keeps a query with its request, and words its failures. */
#include "forward/query.h"

#include "base/clock.h"
#include "base/metrics.h"
#include "http/reply.h"

_Thread_local Pool *pools[POOL_COUNT];

/* Not in the request's memory, since an export runs thousands of queries for one request. */
typedef struct Pending
{
    Job job;
    Request *request;
    Query query;
    const char *parameters[];
} Pending;

Explanation
query_explain(const DatabaseError *error)
{
    const char *sqlstate = error->sqlstate;

    /*
     * The message of a data error quotes the client's value, so it is not logged. Requests are
     * valid UTF-8 by now, so an invalid byte (22021) is one that SQL_ASCII has stored.
     */
    if (sqlstate_in(sqlstate, "22") && !sqlstate_in(sqlstate, "22021"))
        return (Explanation){400, "invalid", "The database cannot accept a value in this request."};
    log_sparingly("a query failed: %s (SQLSTATE %s)", error->message, sqlstate);
    if (sqlstate_in(sqlstate, SQLSTATE_READ_ONLY))
        return (Explanation){503, "read_only",
                             "The database is a standby or read-only, or its standby is away."};
    if (sqlstate_in(sqlstate, SQLSTATE_NO_ANSWER "," SQLSTATE_SHARD_LOST))
        return (Explanation){
            504, "unknown",
            "The database did not answer, so the request may or may not have taken effect."};
    if (sqlstate_in(sqlstate, SQLSTATES_UNAVAILABLE))
        return (Explanation){503, "database_unavailable",
                             "The database is too busy or out of reach (--request-timeout-ms, "
                             "--query-connections)."};
    return (Explanation){500, "database_error",
                         "The database refused the request; the gateway's log says why."};
}

static void
on_done(Job *job, const Rows *rows, const DatabaseError *error)
{
    Pending *pending = container_of(job, Pending, job);
    const Query *query = &pending->query;

    if (rows)
        query->on_rows(pending->request, rows, query->context);
    else if (!query->on_error || !query->on_error(pending->request, error, query->context))
    {
        Explanation why = query_explain(error);

        reply_problem_with(pending->request, why.status, why.code, why.detail, NULL);
    }
    for (int i = 0; i < job->parameter_count; i++)
        free((char *) pending->parameters[i]);
    free(pending);
}

void
query_run(Request *request, const Query *query)
{
    Pending *pending = alloc_zeroed(sizeof(Pending) + query->parameter_count * sizeof(char *));

    pending->job = (Job){.sql = query->sql,
                         .parameter_count = query->parameter_count,
                         .parameters = pending->parameters,
                         .done = on_done};
    pending->request = request;
    pending->query = *query;
    for (int i = 0; i < query->parameter_count; i++)
        if (query->parameters[i])
            pending->parameters[i] = h2o_strdup(NULL, query->parameters[i], SIZE_MAX).base;
    metric_add(METRIC_QUERIES, query->pool != POOL_HEALTH); /* a scrape does not count itself */
    pool_submit(pools[query->pool], &pending->job);
}

const char *
query_int(Request *request, int64_t value)
{
    char *digits = request_alloc(request, INT64_TEXT_SIZE);

    put_int64(digits, value);
    return digits;
}

json_t *
row_json_time(Row row, const char *column)
{
    char time[TIME_TEXT_SIZE];
    int64_t wall_us;

    return row_time(row, column, &wall_us) ? json_stringn(time, put_time(time, wall_us) - time)
                                           : json_null();
}
