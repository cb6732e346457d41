/* A few connections with a queue in front. Nothing is retried: a statement may not be safe to. */
#include "db/pool.h"

#include "base/clock.h"

/* Lets the server's own timeout come first, since that one leaves no doubt. */
#define GRACE_MS 500

typedef struct Slot
{
    Connection connection;
    Job *job;
} Slot;

struct Pool
{
    ConnectionOwner owner;
    int timeout_ms;
    Timer tick;
    h2o_linklist_t waiting;
    int waiting_count;
    int size;
    Slot slots[];
};

static Job *
first_waiting(Pool *pool)
{
    return pool->waiting_count > 0 ? container_of(pool->waiting.next, Job, link) : NULL;
}

static Job *
take_waiting(Pool *pool)
{
    Job *job = first_waiting(pool);

    h2o_linklist_unlink(&job->link);
    pool->waiting_count--;
    return job;
}

static void
send_next(Connection *connection)
{
    Pool *pool = container_of(connection->owner, Pool, owner);
    Job *job;

    if (connection->state != CONNECTION_IDLE || pool->waiting_count == 0)
        return;
    job = container_of(connection, Slot, connection)->job = take_waiting(pool);
    connection_send(connection, &(Statement){.sql = job->sql,
                                             .timeout = "statement_timeout",
                                             .timeout_ms = pool->timeout_ms,
                                             .parameter_count = job->parameter_count,
                                             .values = job->parameters});
}

static void
on_answer(Connection *connection, const Answer *answer)
{
    Job *job = container_of(connection, Slot, connection)->job;
    DatabaseError error = answer->error;

    /* A router that loses a shard, or stops waiting for it, does not know what the shard did. */
    if (connection->session.is_router && !answer->rows &&
        sqlstate_in(error.sqlstate, "XX000,57014"))
        error.sqlstate = SQLSTATE_SHARD_LOST;
    send_next(connection);
    job->done(job, answer->rows, &error);
}

static void
refuse(Job *job, const char *reason)
{
    job->done(job, NULL, &(DatabaseError){.sqlstate = SQLSTATE_NOT_SENT, .message = reason});
}

static void
on_tick(Timer *timer)
{
    Pool *pool = container_of(timer, Pool, tick);
    int64_t now_us = clock_monotonic_us();

    for (int i = 0; i < pool->size; i++)
        connection_tick(&pool->slots[i].connection, now_us);
    while (pool->waiting_count > 0 && first_waiting(pool)->deadline_us <= now_us)
        refuse(take_waiting(pool), "no connection was free in time");
    timer_start(timer);
}

Pool *
pool_create(Loop *loop, Database *database, int size, int timeout_ms)
{
    Pool *pool = alloc_zeroed(sizeof(Pool) + size * sizeof(Slot));

    pool->owner = (ConnectionOwner){loop, database, timeout_ms + GRACE_MS, send_next, on_answer};
    pool->timeout_ms = timeout_ms;
    pool->size = size;
    h2o_linklist_init_anchor(&pool->waiting);
    for (int i = 0; i < size; i++)
        connection_init(&pool->slots[i].connection, &pool->owner);
    timer_init(&pool->tick, loop, TICK_MS, on_tick);
    timer_start(&pool->tick);
    return pool;
}

void
pool_submit(Pool *pool, Job *job)
{
    if (pool->waiting_count == MAX_WAITING_JOBS)
    {
        refuse(job, "too many queries are waiting");
        return;
    }
    job->deadline_us = clock_monotonic_us() + pool->timeout_ms * US_PER_MS;
    h2o_linklist_insert(&pool->waiting, &job->link);
    pool->waiting_count++;
    for (int i = 0; i < pool->size; i++)
        send_next(&pool->slots[i].connection);
}

void
pool_poll(Pool *pool)
{
    for (int i = 0; i < pool->size; i++)
        connection_poll(&pool->slots[i].connection);
}

bool
pool_is_connected(const Pool *pool)
{
    for (int i = 0; i < pool->size; i++)
        if (connection_is_up(&pool->slots[i].connection))
            return true;
    return false;
}
