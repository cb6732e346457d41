/*
 * rate.c
 *    Counts each buyer's attempts, in a fixed amount of shared memory.
 *
 * A buyer's window opens at their first attempt. Counters come in sets of four, each set under
 * its own spinlock. A newcomer to a full set displaces the buyer with the fewest attempts, so a
 * crowd makes the limit lenient towards light users and never refuses someone wrongly.
 */
#include "postgres.h"

#include "storage/shmem.h"
#include "storage/spin.h"

#include "server/settings.h"
#include "shmem/rate.h"

#define COUNTERS_PER_SET 4

typedef struct Counter
{
    uint64 owner;
    TimestampTz window_ends_at;
    int64 attempts;
} Counter;

typedef struct CounterSet
{
    slock_t lock;
    Counter counters[COUNTERS_PER_SET];
} CounterSet;

static CounterSet *sets;

#define SET_COUNT (sk_rate_counters / COUNTERS_PER_SET)
#define SETS_BYTES (SET_COUNT * sizeof(CounterSet))

void
sk_rate_request_memory(void)
{
    RequestAddinShmemSpace(SETS_BYTES);
}

void
sk_rate_attach_memory(void)
{
    bool found;

    sets = ShmemInitStruct("seckill rate counters", SETS_BYTES, &found);
    if (found)
        return;

    memset(sets, 0, SETS_BYTES);
    for (int i = 0; i < SET_COUNT; i++)
        SpinLockInit(&sets[i].lock);
}

bool
sk_rate_has_memory(void)
{
    return sets != NULL;
}

static Counter *
counter_for(CounterSet *set, uint64 owner, TimestampTz now)
{
    Counter *lightest = &set->counters[0];

    for (int i = 0; i < COUNTERS_PER_SET; i++)
    {
        Counter *counter = &set->counters[i];

        if (counter->window_ends_at <= now)
            counter->attempts = 0;
        if (counter->owner == owner)
            return counter;
        if (counter->attempts < lightest->attempts)
            lightest = counter;
    }
    *lightest = (Counter){.owner = owner};
    return lightest;
}

/* Counts an attempt, and tells whether it is within the sale's limit. */
bool
sk_rate_allows(const SkRateLimit *limit, uint64 buyer_hash, SkActivity activity, TimestampTz now)
{
    uint64 owner = buyer_hash + activity + limit->since;
    CounterSet *set;
    Counter *counter;
    int64 attempts;

    set = &sets[owner % SET_COUNT];
    SpinLockAcquire(&set->lock);
    counter = counter_for(set, owner, now);
    attempts = ++counter->attempts;
    if (attempts == 1 || counter->window_ends_at > now + limit->window_us)
        counter->window_ends_at = now + limit->window_us;
    SpinLockRelease(&set->lock);

    return attempts <= limit->max_attempts;
}
