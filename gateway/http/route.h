/* Which handler serves which request, and what is checked before it runs. */
#pragma once

#include "http/request.h"

enum
{
    ROUTE_BUYER = 1 << 0,     /* needs a buyer: see identity.h */
    ROUTE_SAME_SITE = 1 << 1, /* refuses other sites' pages even without a cookie */
    ROUTE_ACCOUNTS = 1 << 2,  /* 404 without --accounts */
    ROUTE_ADMIN = 1 << 3,     /* needs the admin token, and runs as the --admin-database role */
    ROUTE_SETTLE = 1 << 4,    /* beside that: the settle token will do too */
    ROUTE_PURCHASE = 1 << 5,  /* every problem also has "result" */
    ROUTE_BASKET = 1 << 6,    /* and a basket's items, as "lines" */

    /* The rest are for forwarded routes. */
    ROUTE_CACHED = 1 << 7,   /* public: one call a second answers everyone */
    ROUTE_NO_QUERY = 1 << 8, /* ignores the query string, which then cannot get round the cache */
    ROUTE_GATHERED = 1 << 9, /* a crowd's calls share a transaction, and must be safe to repeat */
    ROUTE_SLOW = 1 << 10,    /* for operators: on connections of their own, with a long timeout */
    ROUTE_STREAM = 1 << 11,  /* sent in pieces, for as long as the headers have a "next" */
    ROUTE_CSV_OUT = 1 << 12, /* each piece is a JSON array of rows, and is sent as CSV */
    ROUTE_CSV_IN = 1 << 13   /* the body is CSV, and the function gets it as such an array */
};

typedef struct Route
{
    const char *method;  /* GET also serves HEAD */
    const char *pattern; /* a segment may be a {name} */
    Handler handler;
    const char *function; /* in the schema seckill_http, if the handler forwards */
    unsigned flags;
} Route;
