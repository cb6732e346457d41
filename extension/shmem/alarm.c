/*
 * alarm.c
 *    How backends and workers tell the launcher when a database needs a visit.
 *
 * An alarm holds the earliest time that anyone has set since the launcher last collected it.
 * It is set after the hold is in the index, so a worker started for an earlier hold either finds
 * this one too or leaves the alarm standing. Everything here is atomic, and there is no lock.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/shmem.h"

#include "shmem/alarm.h"

typedef struct Shared
{
    pg_atomic_uint64 due_at[SK_ALARM_COUNT];
    pg_atomic_uint32 has_succeeded[SK_MAX_WORKERS];
    pg_atomic_uint32 is_worker_needed;
} Shared;

static Shared *shared;

void
sk_alarm_request_memory(void)
{
    RequestAddinShmemSpace(sizeof(Shared));
}

void
sk_alarm_attach_memory(void)
{
    bool found;

    shared = ShmemInitStruct("seckill alarms", sizeof(Shared), &found);
    if (found)
        return;

    for (int i = 0; i < SK_ALARM_COUNT; i++)
        pg_atomic_init_u64(&shared->due_at[i], DT_NOEND);
    for (int i = 0; i < SK_MAX_WORKERS; i++)
        pg_atomic_init_u32(&shared->has_succeeded[i], false);
    pg_atomic_init_u32(&shared->is_worker_needed, false);
}

/* Asks for a visit to this database at that time. */
void
sk_alarm_ring_at(TimestampTz due_at)
{
    pg_atomic_uint64 *alarm;
    uint64 seen;

    if (shared == NULL)
        return;

    alarm = &shared->due_at[SK_ALARM_OF(MyDatabaseId)];
    pg_memory_barrier();
    seen = pg_atomic_read_u64(alarm);
    while (due_at < (TimestampTz) seen && !pg_atomic_compare_exchange_u64(alarm, &seen, due_at))
        ;
}

void
sk_alarm_collect(TimestampTz due_at[SK_ALARM_COUNT])
{
    for (int i = 0; i < SK_ALARM_COUNT; i++)
        due_at[i] = (TimestampTz) pg_atomic_exchange_u64(&shared->due_at[i], DT_NOEND);
}

/* The launcher cannot see a worker's exit status, so a worker says that it got to the end. */
void
sk_alarm_report_success(int worker)
{
    pg_atomic_write_u32(&shared->has_succeeded[worker], true);
}

bool
sk_alarm_collect_success(int worker)
{
    return pg_atomic_exchange_u32(&shared->has_succeeded[worker], false);
}

/* Whether a database is due that the launcher has no worker for. */
void
sk_alarm_set_worker_needed(bool is_needed)
{
    pg_atomic_write_u32(&shared->is_worker_needed, is_needed);
}

bool
sk_alarm_is_worker_needed(void)
{
    return pg_atomic_read_u32(&shared->is_worker_needed);
}
