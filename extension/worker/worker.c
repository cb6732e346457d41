/*
 * worker.c
 *    One visit to one database: sweeps what is due, sets the next alarm, and exits.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "storage/latch.h"
#include "storage/lmgr.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "rules/line.h"
#include "server/catalog.h"
#include "server/settings.h"
#include "server/version.h"
#include "shmem/alarm.h"
#include "store/chores.h"
#include "store/orders.h"
#include "worker/launcher.h"

/* DROP DATABASE gives other sessions five seconds to leave. */
#define MAX_VISIT_MS 1000

/* Nothing announces the end of a restore. */
#define RESTORE_POLL_MS 1000

PGDLLEXPORT void seckill_worker_main(Datum argument);

/* Each step is a transaction. "next_due" counts what other transactions may hold. */
typedef struct Step
{
    const char *function;
    TimestampTz (*next_due)(void);
    const char *const *more_relations;
} Step;

static const char *const order_relations[] = {
    "sale_data", "secrets", "lanes",  "order_data",  "consumer_data", "event_runs",  "event_ids",
    "tallies",   "baskets", "chores", "sweep_clock", "unit_data",     "block_hints", NULL};
static const char *const line_relations[] = {
    "lines",      "entry_data",   "queue",       "arrivals",    "line_counts", "draw_data",
    "draw_piles", "ticket_pages", "place_pages", "change_data", NULL};

static const Step expiry = {"sweep_holds", sk_holds_next_due, order_relations};
static const Step chores = {"sweep_chores", sk_chores_next_due, line_relations};

/* Takes all the locks or none, so that the worker neither waits for DDL nor deadlocks with it. */
static bool
try_locking(const char *const *names)
{
    for (int i = 0; names[i] != NULL; i++)
    {
        Oid relation = sk_relation_oid(names[i]);

        if (OidIsValid(relation) && !ConditionalLockRelationOid(relation, RowExclusiveLock))
            return false;
    }
    return true;
}

static bool
is_installed(void)
{
    return OidIsValid(get_extension_oid("seckill", true));
}

/* Returns when it has more to do. */
static TimestampTz
run_if_installed(const Step *step)
{
    TimestampTz now = GetCurrentTimestamp();
    TimestampTz next_tick = TimestampTzPlusMilliseconds(now, SK_LAUNCHER_TICK_MS);
    TimestampTz due_at;

    if (!is_installed())
        return DT_NOEND;
    if (!try_locking(order_relations) || !try_locking(step->more_relations) || !is_installed())
        return next_tick;
    sk_require_version();

    if (!sk_may_sweep())
        return sk_is_subscribed(sk_relation_oid("order_data"))
                   ? DT_NOEND
                   : TimestampTzPlusMilliseconds(now, RESTORE_POLL_MS);
    if (sk_sweep_step(step->function))
        return now;
    due_at = step->next_due();
    return Max(due_at, next_tick);
}

static TimestampTz
run_in_transaction(const Step *step)
{
    TimestampTz due_at;

    SetCurrentStatementStartTimestamp();
    StartTransactionCommand();
    PushActiveSnapshot(GetTransactionSnapshot());
    due_at = run_if_installed(step);
    PopActiveSnapshot();
    CommitTransactionCommand();
    return due_at;
}

/* Sleeps until the next look, and returns true, unless the visit should end. */
static bool
rest(TimestampTz leave_at)
{
    if (TimestampTzPlusMilliseconds(GetCurrentTimestamp(), SK_LAUNCHER_TICK_MS) >= leave_at ||
        sk_alarm_is_worker_needed())
        return false;

    pgstat_report_activity(STATE_IDLE, "sweeping");
    (void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, SK_LAUNCHER_TICK_MS,
                     PG_WAIT_EXTENSION);
    ResetLatch(MyLatch);
    CHECK_FOR_INTERRUPTS();
    return true;
}

/* Starting a worker costs as much as expiring thousands of holds, so it stays if more is coming. */
static void
visit(void)
{
    TimestampTz leave_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), MAX_VISIT_MS);
    TimestampTz expire_at, serve_at, due_at;
    bool is_busy = false;

    SetConfigOption("default_transaction_isolation", "read committed", PGC_SUSET, PGC_S_OVERRIDE);
    SetConfigOption("default_transaction_read_only", "off", PGC_SUSET, PGC_S_OVERRIDE);
    SetConfigOption("statement_timeout", "0", PGC_SUSET, PGC_S_OVERRIDE);

    do
    {
        pgstat_report_activity(STATE_RUNNING, "sweeping");
        expire_at = run_in_transaction(&expiry);
        serve_at = run_in_transaction(&chores);
        due_at = Min(expire_at, serve_at);
        is_busy |= due_at < leave_at;
    } while (due_at <= GetCurrentTimestamp() ? GetCurrentTimestamp() < leave_at
                                             : is_busy && rest(leave_at));

    /* Autovacuum learns of the dead rows from this. */
    pgstat_report_stat(true);
    sk_alarm_ring_at(due_at);
}

void
seckill_worker_main(Datum argument)
{
    /* Unlike the default handler, this one also ends a wait for a synchronous standby. */
    pqsignal(SIGTERM, die);
    BackgroundWorkerUnblockSignals();
    BackgroundWorkerInitializeConnectionByOid(DatumGetObjectId(argument), InvalidOid, 0);

    if (sk_expiry_worker)
        visit();
    sk_alarm_report_success(MyBgworkerEntry->bgw_extra[0]);
}
