/* A serving thread, from start to drain. */
#include "worker.h"

#include <errno.h>
#include <semaphore.h>

#include "base/clock.h"
#include "base/options.h"
#include "base/thread.h"
#include "db/batcher.h"
#include "db/sweeper.h"
#include "forward/cache.h"
#include "router.h"
#include "webhooks/webhooks.h"

#define ADMIN_CONNECTIONS 2 /* in each of its two pools */
#define SLOW_TIMEOUT_MS 300000
#define READY_TIMEOUT_MS 2000

/* A request may be on its way over a connection that looks idle. */
#define DRAIN_GRACE_MS 100

/* What else a thread has, its batcher, pools and queues, is local to it in their own modules. */
struct Worker
{
    int descriptor;
    Database *database;
    Database *admin_database;
    Worker *greeter; /* with TLS: accepts its clients, and shakes hands with them */

    h2o_globalconf_t config;
    Loop loop;
    sem_t has_loop; /* posted once tasks can be sent to the loop */
    Listener listener;
    Timer poll_database;
    Task drain;
    atomic_bool has_drained;
};

/*
 * epoll reports sockets in rotation, so the database's answer would wait behind every buyer who has
 * sent a request, and the wider the crowd, the less it would buy.
 */
static void
poll_database(Timer *timer)
{
    batcher_poll();
    pool_poll(pools[POOL_BUYERS]);
}

static void
prepare_for_buyers(Worker *worker)
{
    Loop *loop = &worker->loop;

    batcher_start(loop, worker->database);
    pools[POOL_BUYERS] =
        pool_create(loop, worker->database, options.query_connections, options.request_timeout_ms);
    cache_start(loop);
    timer_init(&worker->poll_database, loop, 0, poll_database);
    worker->listener.when_crowded = &worker->poll_database;
}

static void
prepare_for_operators(Worker *worker)
{
    Loop *loop = &worker->loop;
    Database *admin = worker->admin_database;

    pools[POOL_BUYERS] = pool_create(loop, worker->database, 1, READY_TIMEOUT_MS);
    sweeper_start(loop, worker->database, pools[POOL_BUYERS]);
    if (!admin)
        return;
    pools[POOL_ADMIN] = pool_create(loop, admin, ADMIN_CONNECTIONS, options.request_timeout_ms);
    pools[POOL_SLOW] = pool_create(loop, admin, ADMIN_CONNECTIONS, SLOW_TIMEOUT_MS);
    pools[POOL_HEALTH] = pool_create(loop, admin, 1, READY_TIMEOUT_MS);
    webhooks_start(loop, admin);
}

static void
run_once(Worker *worker)
{
    worker->listener.requests_this_round = 0;
    if (h2o_evloop_run(worker->loop.context.loop, TICK_MS) != 0 && errno != EINTR)
        log_fatal("the event loop failed: %m");
}

static void *
run(void *argument)
{
    Worker *worker = argument;
    int64_t grace_until_us;

    loop_init(&worker->loop, &worker->config);
    if (worker->listener.successor)
        thread_yield_to_buyers();
    else if (worker->listener.is_admin)
        prepare_for_operators(worker);
    else
        prepare_for_buyers(worker);
    listener_start(&worker->listener, &worker->loop, worker->descriptor);
    sem_post(&worker->has_loop);
    while (!worker->listener.is_draining)
        run_once(worker);

    grace_until_us = clock_monotonic_us() + DRAIN_GRACE_MS * US_PER_MS;
    for (;;)
    {
        run_once(worker);
        worker->has_drained = (!worker->listener.is_admin || webhooks_drain()) &&
                              clock_monotonic_us() > grace_until_us &&
                              !listener_is_busy(&worker->listener) && batcher_is_empty();
    }
    return NULL;
}

static void
begin_draining(Task *task)
{
    listener_close(&container_of(task, Worker, drain)->listener);
}

static Worker *
start(const char *name, Listener listener, int descriptor, Database *database, Database *admin)
{
    Worker *worker = alloc_zeroed(sizeof(Worker));

    worker->listener = listener;
    worker->descriptor = descriptor;
    worker->database = database;
    worker->admin_database = admin;
    router_configure(&worker->config, listener.is_admin);
    sem_init(&worker->has_loop, 0, 0);
    thread_must_start(name, run, worker);
    while (sem_wait(&worker->has_loop) != 0)
        ;
    return worker;
}

Worker *
worker_start_for_buyers(int descriptor, Database *database)
{
    Worker *worker =
        start("buyers", (Listener){0}, options.tls_cert_file ? -1 : descriptor, database, NULL);

    if (options.tls_cert_file)
        worker->greeter =
            start("handshakes", (Listener){.successor = &worker->listener}, descriptor, NULL, NULL);
    return worker;
}

Worker *
worker_start_for_operators(int descriptor, Database *database, Database *admin)
{
    return start("operators", (Listener){.is_admin = true}, descriptor, database, admin);
}

void
worker_drain(Worker *worker)
{
    if (worker->greeter)
        worker_drain(worker->greeter);
    worker->drain.run = begin_draining;
    loop_post(&worker->loop, &worker->drain);
}

bool
worker_has_drained(const Worker *worker)
{
    return worker->has_drained;
}

/* A database connection takes two, and a loop four. */
int
worker_descriptors(void)
{
    return 2 * (options.purchase_connections + options.query_connections + 2 * ADMIN_CONNECTIONS) +
           8;
}
