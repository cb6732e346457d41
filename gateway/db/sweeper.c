/* Any number of gateways may sweep: the database gives each piece of work to one of them. */
#include "db/sweeper.h"

#include "base/log.h"

#define SWEEP_EVERY_MS 1000
#define SWEEPS_PER_QUESTION 5
#define SWEEP_TIMEOUT_MS 60000

static Loop *own_loop;
static Database *own_database;
static Pool *asking_pool;
static Pool *sweeping_pool;
static Timer tick;
static int ticks_until_question;
static bool must_sweep;

static void
on_swept(Job *job, const Rows *rows, const DatabaseError *error)
{
    if (!rows && !sqlstate_in(error->sqlstate, SQLSTATE_READ_ONLY))
        log_sparingly("seckill_sweep() failed: %s (SQLSTATE %s)", error->message, error->sqlstate);
    if (rows &&
        value_integer(rows_at(rows, 0), 0) > 0) /* a step that did something may have left more */
        pool_submit(sweeping_pool, job);
    else
        timer_start(&tick);
}

static void
sweep(void)
{
    static Job job = {.sql = "SELECT seckill_sweep()", .done = on_swept};

    if (!must_sweep)
    {
        timer_start(&tick);
        return;
    }
    if (!sweeping_pool)
        sweeping_pool = pool_create(own_loop, own_database, 1, SWEEP_TIMEOUT_MS);
    pool_submit(sweeping_pool, &job);
}

/* Without an answer, the last one stands. /ready reports what is wrong. */
static void
on_answered(Job *job, const Rows *rows, const DatabaseError *error)
{
    if (rows)
    {
        bool has_worker = value_integer(rows_at(rows, 0), 0);

        if (!has_worker && !must_sweep)
            log_message("the database has no worker, so this gateway calls seckill_sweep()");
        must_sweep = !has_worker;
        ticks_until_question = SWEEPS_PER_QUESTION;
    }
    sweep();
}

static void
on_tick(Timer *timer)
{
    static Job question = {.sql = "SELECT seckill_has_worker()", .done = on_answered};

    if (--ticks_until_question > 0)
        sweep();
    else
        pool_submit(asking_pool, &question);
}

void
sweeper_start(Loop *loop, Database *database, Pool *pool)
{
    own_loop = loop;
    own_database = database;
    asking_pool = pool;
    timer_init(&tick, loop, SWEEP_EVERY_MS, on_tick);
    on_tick(&tick);
}
