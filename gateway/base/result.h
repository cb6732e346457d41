/* The ways in which a purchase can end, and what its buyer is told. */
#pragma once

#include "base/text.h"

/* A place in the table. Only those that the code tells apart have a name. */
typedef enum Result
{
    RESULT_OK,
    RESULT_SOLD_OUT,
    RESULT_REPLAYED,
    RESULT_LIMIT_REACHED,
    RESULT_RATE_LIMITED,
    RESULT_INVALID,
    RESULT_NOT_BOUGHT,
    RESULT_BAD_ANSWER,

    /* The gateway's own. Nothing was bought, except perhaps with RESULT_UNKNOWN. */
    RESULT_QUEUE_FULL,
    RESULT_TIMED_OUT,
    RESULT_UNAVAILABLE,
    RESULT_READ_ONLY,
    RESULT_FAILED,
    RESULT_UNKNOWN,
    MAX_RESULTS = 40
} Result;

typedef struct ResultWords
{
    Text code; /* terminated */
    int status;
    const char *detail; /* NULL unless it is a problem */
    const char *result; /* the member "result", if it is not the code */
} ResultWords;

/* Ends with an empty entry. */
extern const ResultWords results[MAX_RESULTS];

/* RESULT_FAILED if no result has that code. */
Result result_named(Text code);
