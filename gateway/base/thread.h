/* Threads that nobody joins. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"

/* The name, of up to 15 bytes, shows in top and perf. */
static inline bool
thread_start(const char *name, void *(*run)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, argument) != 0)
        return false;
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return true;
}

static inline void
thread_must_start(const char *name, void *(*run)(void *), void *argument)
{
    if (!thread_start(name, run, argument))
        log_fatal("cannot start the %s thread", name);
}

/* When the processors are full, this thread waits and purchases go on. Each has its own priority.
 */
static inline void
thread_yield_to_buyers(void)
{
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, 0) + 5);
}

static inline void
sleep_ms(int duration_ms)
{
    usleep(duration_ms * 1000);
}
