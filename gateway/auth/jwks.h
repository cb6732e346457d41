/* Keeps the keyring supplied from --jwks-url. Without that option, these do nothing. */
#pragma once

#include <sys/queue.h>

#include "base/loop.h"

typedef enum FetchOutcome
{
    FETCH_FAILED,
    FETCH_BEGAN_EARLIER, /* so a key that it lacks may have been published since */
    FETCH_IS_CURRENT
} FetchOutcome;

/* Set the task's run and the loop. */
typedef struct FetchWaiter
{
    Task task;
    Loop *loop;
    FetchOutcome outcome;
    STAILQ_ENTRY(FetchWaiter) link;
} FetchWaiter;

void jwks_start(void);

/* Asks for a fetch, as soon as their rate allows. */
void jwks_refresh(void);

/*
 * The same, and runs the waiter's task on its loop when the next fetch ends. False, and no task
 * will run, if the provider is failing. Each connection has at most one waiter.
 */
bool jwks_await(FetchWaiter *waiter);

/* False until the first fetch has succeeded. */
bool jwks_is_ready(void);
