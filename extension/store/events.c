/*
 * events.c
 *    Writes what happens to orders into seckill.event_runs, and tells how far it can be read.
 *
 * A row is a run of events with consecutive numbers, so that a batch pays for a few rows and its
 * consumers delete a few, not one for each order.
 *
 * Transactions commit in another order than the one in which they numbered their events, so a
 * reader must stop before the first run that is still open. It finds that one with a dirty
 * snapshot. That leaves the moment between drawing numbers and inserting their row: writers share
 * a short lock across it, and a reader passes through the lock before it looks.
 *
 * Without a consumer nothing is written. A new one counts from the moment that its row is
 * inserted, and then waits for the transactions that may have looked earlier.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "server/catalog.h"
#include "server/numbers.h"
#include "server/pause.h"
#include "store/events.h"

/* As in sql/tables/events.sql. With the longest buyer ids, such a row still fits a page. */
#define MAX_RUN_LENGTH 32

enum
{
    RUN_FIRST_ID,
    RUN_LAST_ID,
    RUN_SALE_ID,
    RUN_OCCURRED_AT,
    RUN_ORDER_IDS,
    RUN_QUANTITIES,
    RUN_BUYER_IDS,
    RUN_KIND,
    RUN_STATE,
    RUN_PAYMENT_REF,
    RUN_EXPIRES_AT,
    RUN_UNITS,
    RUN_DATA
};

static SkTableSpec run_table = {.name = "event_runs",
                                .columns = {[RUN_FIRST_ID] = {"first_id", INT8OID},
                                            [RUN_LAST_ID] = {"last_id", INT8OID},
                                            [RUN_SALE_ID] = {"sale_id", INT8OID},
                                            [RUN_OCCURRED_AT] = {"occurred_at", TIMESTAMPTZOID},
                                            [RUN_ORDER_IDS] = {"order_ids", INT8ARRAYOID},
                                            [RUN_QUANTITIES] = {"quantities", INT4ARRAYOID},
                                            [RUN_BUYER_IDS] = {"buyer_ids", TEXTARRAYOID},
                                            [RUN_KIND] = {"kind", TEXTOID},
                                            [RUN_STATE] = {"state", TEXTOID},
                                            [RUN_PAYMENT_REF] = {"payment_ref", TEXTOID},
                                            [RUN_EXPIRES_AT] = {"expires_at", TIMESTAMPTZOID},
                                            [RUN_UNITS] = {"units", TEXTARRAYOID},
                                            [RUN_DATA] = {"data", JSONBARRAYOID}},
                                .indexes = {{"event_runs_pkey", 1, {RUN_LAST_ID}}}};

static SkTableSpec consumer_table = {.name = "consumer_data",
                                     .columns = {{"consumer", TEXTOID}},
                                     .indexes = {{"consumer_data_pkey", 1, {0}}}};

/* Until a trigger reports that one has come or gone. That there is none is never remembered. */
static bool knows_of_consumer;

static void
notice_change(Datum argument, Oid relation)
{
    if (relation == InvalidOid || relation == consumer_table.relation)
        knows_of_consumer = false;
}

static bool
look_for_consumers(SkTable *consumers)
{
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    TransactionId creator;
    bool found;

    sk_table_scan(consumers, 0, snapshot, NULL, 0);
    found = knows_of_consumer = sk_table_next(consumers);

    sk_table_scan(consumers, 0, SnapshotAny, NULL, 0);
    while (!found && sk_table_next(consumers))
        found = sk_row_is_newer(consumers, snapshot, &creator);
    UnregisterSnapshot(snapshot);
    return found;
}

static bool
there_are_consumers(void)
{
    static bool is_watching;
    SkTable *consumers;
    bool found;

    if (knows_of_consumer)
        return true;
    if (!is_watching)
        CacheRegisterRelcacheCallback(notice_change, 0);
    is_watching = true;

    consumers = sk_table_open(&consumer_table, AccessShareLock);
    sk_table_scan(consumers, 0, SnapshotAny, NULL, 0);
    found = sk_table_next(consumers) && look_for_consumers(consumers);
    sk_table_close(consumers);
    return found;
}

static TimestampTz
held_until(const SkOrder *order)
{
    return order->state == SK_HELD ? order->expires_at : SK_NO_TIME;
}

/* Only the quantity, the order and the buyer can differ within a run. */
static int
run_length(SkOrder *const *orders, int count)
{
    int length = 1;

    while (length < Min(count, MAX_RUN_LENGTH) && orders[length]->sale == orders[0]->sale &&
           orders[length]->state == orders[0]->state &&
           held_until(orders[length]) == held_until(orders[0]) && orders[length]->units == NULL &&
           orders[0]->units == NULL &&
           sk_text_compare(orders[length]->payment_ref, orders[0]->payment_ref) == 0)
        length++;
    return length;
}

static SkEventRun
run_of_orders(const char *kind, SkOrder *const *orders, int length)
{
    Datum ids[MAX_RUN_LENGTH];
    Datum quantities[MAX_RUN_LENGTH];
    Datum buyers[MAX_RUN_LENGTH];

    for (int i = 0; i < length; i++)
    {
        ids[i] = Int64GetDatum(orders[i]->order_id);
        quantities[i] = Int32GetDatum(orders[i]->quantity - orders[i]->returned);
        buyers[i] = PointerGetDatum(orders[i]->buyer);
    }
    return (SkEventRun){
        .kind = cstring_to_text(kind),
        .sale_id = orders[0]->sale->sale_id,
        .order_ids =
            construct_array(ids, length, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE),
        .quantities =
            construct_array(quantities, length, INT4OID, sizeof(int32), true, TYPALIGN_INT),
        .buyer_ids = construct_array(buyers, length, TEXTOID, -1, false, TYPALIGN_INT),
        .state = DatumGetTextPP(sk_state_text(orders[0]->state)),
        .payment_ref = orders[0]->payment_ref,
        .expires_at = held_until(orders[0]),
        .units = orders[0]->units};
}

static int
events_in(const SkEventRun *run)
{
    return ArrayGetNItems(ARR_NDIM(run->order_ids), ARR_DIMS(run->order_ids));
}

static SkRow
describe_run(SkTable *table, const SkEventRun *run, int64 first_id)
{
    SkRow row = sk_table_new_row(table);

    sk_row_set(row, RUN_FIRST_ID, Int64GetDatum(first_id));
    sk_row_set(row, RUN_LAST_ID, Int64GetDatum(first_id + events_in(run) - 1));
    sk_row_set(row, RUN_SALE_ID, Int64GetDatum(run->sale_id));
    sk_row_set_time(row, RUN_OCCURRED_AT, GetCurrentTimestamp());
    sk_row_set_pointer(row, RUN_ORDER_IDS, run->order_ids);
    sk_row_set_pointer(row, RUN_QUANTITIES, run->quantities);
    sk_row_set_pointer(row, RUN_BUYER_IDS, run->buyer_ids);
    sk_row_set_pointer(row, RUN_KIND, run->kind);
    sk_row_set_pointer(row, RUN_STATE, run->state);
    sk_row_set_pointer(row, RUN_PAYMENT_REF, run->payment_ref);
    sk_row_set_time(row, RUN_EXPIRES_AT, run->expires_at);
    sk_row_set_pointer(row, RUN_UNITS, run->units);
    sk_row_set_pointer(row, RUN_DATA, run->data);
    return row;
}

static void
write_runs(const SkEventRun *runs, int run_count, int event_count)
{
    LOCKTAG numbering = sk_short_lock_tag(0, SK_LOCK_EVENT_NUMBERS);
    SkTable *table = sk_table_open(&run_table, RowExclusiveLock);
    SkRow *rows = palloc(run_count * sizeof(SkRow));
    int64 next_id;

    (void) LockAcquire(&numbering, ShareLock, false, false);
    next_id = sk_draw_numbers(sk_relation_oid("event_ids"), event_count, 0);
    for (int i = 0; i < run_count; i++)
    {
        rows[i] = describe_run(table, &runs[i], next_id);
        next_id += events_in(&runs[i]);
    }
    sk_pause_point("after_event_numbers");
    sk_table_insert(table, rows, run_count);
    LockRelease(&numbering, ShareLock, false);

    sk_table_close(table);
}

/* One event for each order, as it is afterwards, with the units that have not been returned. */
void
sk_events_record(const char *kind, SkOrder *const *orders, int count)
{
    int run_count = 0;
    SkEventRun *runs;

    if (count == 0 || !there_are_consumers())
        return;

    runs = palloc(count * sizeof(SkEventRun));
    for (int start = 0, length; start < count; start += length)
    {
        length = run_length(orders + start, count - start);
        runs[run_count++] = run_of_orders(kind, orders + start, length);
    }
    write_runs(runs, run_count, count);
}

/* For the rules in SQL, which call it outside any try. */
void
sk_events_record_run(const SkEventRun *run)
{
    if (events_in(run) < 1 || events_in(run) > MAX_RUN_LENGTH)
        elog(ERROR, "a run must have 1 to %d events", MAX_RUN_LENGTH);
    if (!there_are_consumers())
        return;

    sk_tables_begin_writes();
    write_runs(run, 1, events_in(run));
    sk_tables_finish_writes();
    CommandCounterIncrement();
}

/*
 * The end of the last run in that range with no open one before it, or "after". The caller must
 * have seen the run that ends with "through" already.
 */
int64
sk_events_horizon(int64 after, int64 through)
{
    LOCKTAG numbering = sk_short_lock_tag(0, SK_LOCK_EVENT_NUMBERS);
    SnapshotData dirty;
    ScanKeyData keys[2];
    SkTable *runs;

    (void) LockAcquire(&numbering, ExclusiveLock, false, false);
    LockRelease(&numbering, ExclusiveLock, false);

    InitDirtySnapshot(dirty);
    runs = sk_table_open(&run_table, AccessShareLock);
    sk_key_int8(&keys[0], 1, BTGreaterStrategyNumber, after);
    sk_key_int8(&keys[1], 1, BTLessEqualStrategyNumber, through);
    sk_table_scan(runs, 0, &dirty, keys, lengthof(keys));
    while (sk_table_next(runs) && !TransactionIdIsValid(dirty.xmin) && sk_row_is_in_snapshot(runs))
    {
        CHECK_FOR_INTERRUPTS();
        after = sk_row_int64(runs->row, RUN_LAST_ID);
    }
    sk_table_close(runs);
    return after;
}

/* Waits for the open transactions that may have changed an order. It keeps nobody else waiting. */
void
sk_events_await_writers(void)
{
    LOCKTAG orders;

    SET_LOCKTAG_RELATION(orders, MyDatabaseId, sk_relation_oid("order_data"));
    WaitForLockers(orders, ShareLock, false);
}
