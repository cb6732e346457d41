/*
 * Ordinary queries for handlers. They run on connections of their own, so a rush of purchases
 * does not delay them. Each is one statement and one transaction.
 */
#pragma once

#include "db/pool.h"
#include "http/request.h"

typedef enum PoolName
{
    POOL_BUYERS, /* as the --database role */
    POOL_ADMIN,  /* these three as the --admin-database role, and only on the admin port */
    POOL_SLOW,
    POOL_HEALTH,
    POOL_COUNT
} PoolName;

/* Each thread's own, which its worker opens. NULL where it has none. */
extern _Thread_local Pool *pools[POOL_COUNT];

/* The rows are freed when it returns. */
typedef void (*RowsHandler)(Request *request, const Rows *rows, void *context);

/* Sees the database's error first, and returns true if it has dealt with the request. */
typedef bool (*ErrorHandler)(Request *request, const DatabaseError *error, void *context);

typedef struct Query
{
    PoolName pool;
    const char *sql; /* a literal, or in the request's memory */
    int parameter_count;
    const char *const *parameters; /* as text, NULL for NULL; copied */
    RowsHandler on_rows;           /* called after the commit */
    ErrorHandler on_error;         /* optional */
    void *context;                 /* for those two */
} Query;

/* In a Query's initialiser: PARAMETERS(query_int(request, request->sale_id), name) */
#define PARAMETERS(...)                                                                            \
    .parameters = (const char *const[]){__VA_ARGS__},                                              \
    .parameter_count = sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)

/* A failure that on_error does not take is answered here, with query_explain(). */
void query_run(Request *request, const Query *query);

typedef struct Explanation
{
    int status; /* 400, 500, 503 or 504 */
    const char *code;
    const char *detail;
} Explanation;

/* Logs the error, and words it without the database's text. */
Explanation query_explain(const DatabaseError *error);

/* An integer as a parameter. */
const char *query_int(Request *request, int64_t value);

/* A timestamptz column as a new RFC 3339 string, or as null. */
json_t *row_json_time(Row row, const char *column);
