/*
 * launcher.c
 *    Starts a worker in each database whose sweep is due.
 *
 * The launcher is connected to no database and its workers are short-lived, so nothing of ours
 * stands in the way of DROP DATABASE. It visits a database when it first sees it, when its alarm
 * is due, and now and then in case its settings have changed.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "storage/latch.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "server/settings.h"
#include "shmem/alarm.h"
#include "worker/launcher.h"

#define REVISIT_MS 60000
#define FIRST_RETRY_MS 250
#define MAX_RETRY_MS 300000

typedef struct Database
{
    Oid oid; /* the key */
    bool is_listed;
    bool has_worker;
    TimestampTz due_at;
    TimestampTz retry_at; /* after a failure, no visit before this */
    int retry_ms;
} Database;

typedef struct Worker
{
    BackgroundWorkerHandle *handle; /* NULL when free */
    Database *database;
} Worker;

static HTAB *databases;
static Worker workers[SK_MAX_WORKERS];

PGDLLEXPORT void seckill_launcher_main(Datum argument);

/* Starting when recovery has finished keeps both kinds of process off a standby. */
static BackgroundWorker
describe(const char *name, const char *function)
{
    BackgroundWorker worker = {.bgw_flags =
                                   BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
                               .bgw_start_time = BgWorkerStart_RecoveryFinished,
                               .bgw_restart_time = BGW_NEVER_RESTART,
                               .bgw_library_name = "seckill"};

    strlcpy(worker.bgw_name, name, BGW_MAXLEN);
    strlcpy(worker.bgw_type, name, BGW_MAXLEN);
    strlcpy(worker.bgw_function_name, function, BGW_MAXLEN);
    return worker;
}

void
sk_launcher_register(void)
{
    BackgroundWorker launcher = describe("seckill launcher", "seckill_launcher_main");

    launcher.bgw_restart_time = 1;
    if (!IsBinaryUpgrade)
        RegisterBackgroundWorker(&launcher);
}

static void
list_databases(void)
{
    Relation catalog;
    TableScanDesc scan;
    HeapTuple tuple;

    StartTransactionCommand();
    catalog = table_open(DatabaseRelationId, AccessShareLock);
    scan = table_beginscan_catalog(catalog, 0, NULL);
    while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
    {
        Form_pg_database row = (Form_pg_database) GETSTRUCT(tuple);
        Database *database;
        bool is_known;

        /* A limit below -1 marks a database whose DROP was interrupted. */
        if (!row->datallowconn || row->datconnlimit < -1)
            continue;

        database = hash_search(databases, &row->oid, HASH_ENTER, &is_known);
        if (!is_known)
            *database = (Database){.oid = row->oid, .due_at = GetCurrentTimestamp()};
        database->is_listed = true;
    }
    table_endscan(scan);
    table_close(catalog, AccessShareLock);
    CommitTransactionCommand();
    MemoryContextSwitchTo(TopMemoryContext);
}

/* Brings every database's due time up to date. After a reload, all are due. */
static void
read_alarms(TimestampTz now, bool was_reloaded)
{
    TimestampTz alarms[SK_ALARM_COUNT];
    HASH_SEQ_STATUS scan;
    Database *database;

    sk_alarm_collect(alarms);
    list_databases();

    hash_seq_init(&scan, databases);
    while ((database = hash_seq_search(&scan)) != NULL)
    {
        database->due_at = Min(database->due_at, alarms[SK_ALARM_OF(database->oid)]);
        if (was_reloaded)
            database->due_at = database->retry_at = now;

        if (database->is_listed || database->has_worker)
            database->is_listed = false;
        else
            hash_search(databases, &database->oid, HASH_REMOVE, NULL);
    }
}

static Database *
most_overdue(TimestampTz now)
{
    Database *chosen = NULL;
    HASH_SEQ_STATUS scan;
    Database *database;

    hash_seq_init(&scan, databases);
    while ((database = hash_seq_search(&scan)) != NULL)
        if (!database->has_worker && database->due_at <= now && database->retry_at <= now &&
            (chosen == NULL || database->due_at < chosen->due_at))
            chosen = database;
    return chosen;
}

static void
start_worker(int number, Database *database, TimestampTz now)
{
    static bool has_warned;
    BackgroundWorker worker = describe("seckill expiry worker", "seckill_worker_main");
    bool others_run = false;

    worker.bgw_main_arg = ObjectIdGetDatum(database->oid);
    worker.bgw_extra[0] = (char) number;
    worker.bgw_notify_pid = MyProcPid;

    if (RegisterDynamicBackgroundWorker(&worker, &workers[number].handle))
    {
        workers[number].database = database;
        database->has_worker = true;
        database->due_at = TimestampTzPlusMilliseconds(now, REVISIT_MS);
        return;
    }

    for (int i = 0; i < SK_MAX_WORKERS; i++)
        others_run |= workers[i].handle != NULL;
    if (others_run || has_warned)
        return;
    ereport(WARNING, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
            errmsg("seckill cannot expire holds while no background worker slot is free"),
            errhint("Increase max_worker_processes, or call seckill_sweep() regularly."));
    has_warned = true;
}

/* A worker that failed has logged why. Backing off keeps it from filling the log. */
static void
reap_worker(int number, TimestampTz now)
{
    Worker *worker = &workers[number];
    Database *database = worker->database;
    pid_t pid;

    if (worker->handle == NULL || GetBackgroundWorkerPid(worker->handle, &pid) != BGWH_STOPPED)
        return;

    pfree(worker->handle);
    worker->handle = NULL;
    database->has_worker = false;
    if (sk_alarm_collect_success(number))
        database->retry_ms = 0;
    else
    {
        database->retry_ms = Min(Max(2 * database->retry_ms, FIRST_RETRY_MS), MAX_RETRY_MS);
        database->retry_at = TimestampTzPlusMilliseconds(now, database->retry_ms);
        database->due_at = now;
    }
}

static void
tick(bool was_reloaded)
{
    TimestampTz now = GetCurrentTimestamp();

    for (int i = 0; i < SK_MAX_WORKERS; i++)
        reap_worker(i, now);
    read_alarms(now, was_reloaded);

    now = GetCurrentTimestamp();
    for (int i = 0; i < SK_MAX_WORKERS; i++)
    {
        Database *database = workers[i].handle == NULL ? most_overdue(now) : NULL;

        if (database != NULL)
            start_worker(i, database, now);
    }
    sk_alarm_set_worker_needed(most_overdue(now) != NULL);
}

void
seckill_launcher_main(Datum argument)
{
    HASHCTL sizes = {.keysize = sizeof(Oid), .entrysize = sizeof(Database)};

    pqsignal(SIGHUP, SignalHandlerForConfigReload);
    pqsignal(SIGTERM, SignalHandlerForShutdownRequest);
    BackgroundWorkerUnblockSignals();
    BackgroundWorkerInitializeConnection(NULL, NULL, 0);
    databases = hash_create("seckill databases", 16, &sizes, HASH_ELEM | HASH_BLOBS);

    while (!ShutdownRequestPending)
    {
        bool was_reloaded = ConfigReloadPending;

        ConfigReloadPending = false;
        if (was_reloaded)
            ProcessConfigFile(PGC_SIGHUP);
        if (sk_expiry_worker)
            tick(was_reloaded);

        (void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
                         SK_LAUNCHER_TICK_MS, PG_WAIT_EXTENSION);
        ResetLatch(MyLatch);
        CHECK_FOR_INTERRUPTS();
    }

    /* With any other status, the postmaster would not restart a launcher that was terminated. */
    proc_exit(1);
}
