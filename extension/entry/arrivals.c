/*
 * arrivals.c
 *    Numbers those who join the back of a line.
 *
 * A counter in a row would be locked until commit, and a sequence cannot be had for each line. So
 * each call leaves a row with the last turn that it took, and reads the highest such row with a
 * dirty snapshot, both under a short lock. A rollback leaves a gap only if others came after it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "fmgr.h"
#include "utils/snapmgr.h"

#include "entry/arguments.h"
#include "server/table.h"
#include "shmem/locks.h"

enum
{
    ARRIVAL_LINE_ID,
    ARRIVAL_LAST_TURN
};

static SkTableSpec arrivals = {
    .name = "arrivals",
    .columns =
        {[ARRIVAL_LINE_ID] = {"line_id", INT8OID}, [ARRIVAL_LAST_TURN] = {"last_turn", INT8OID}},
    .indexes = {{"arrivals_pkey", 2, {ARRIVAL_LINE_ID, ARRIVAL_LAST_TURN}}}};

static int64
last_turn_taken(SkTable *table, int64 line_id)
{
    SnapshotData dirty;
    ScanKeyData key;
    int64 turn = 0;

    InitDirtySnapshot(dirty);
    sk_key_int8(&key, 1, BTEqualStrategyNumber, line_id);
    if (index_getnext_slot(sk_table_scan(table, 0, &dirty, &key, 1), BackwardScanDirection,
                           table->row.slot))
    {
        slot_getallattrs(table->row.slot);
        turn = sk_row_int64(table->row, ARRIVAL_LAST_TURN);
    }
    sk_table_end_scan(table);
    return turn;
}

/* seckill.take_turns(line_id, count): the turn before those taken. */
PG_FUNCTION_INFO_V1(seckill_take_turns);
Datum
seckill_take_turns(PG_FUNCTION_ARGS)
{
    SkTable *table;
    int64 line_id;
    int64 before;
    int32 count;
    LOCKTAG tag;
    SkRow row;

    sk_require_writable("seckill_enter()");
    line_id = DatumGetInt64(sk_required_argument(fcinfo, 0, "line_id"));
    count = DatumGetInt32(sk_required_argument(fcinfo, 1, "count"));
    tag = sk_short_lock_tag(line_id, SK_LOCK_ARRIVALS);

    sk_tables_begin_writes();
    table = sk_table_open(&arrivals, RowExclusiveLock);
    LockAcquire(&tag, ExclusiveLock, false, false);
    before = last_turn_taken(table, line_id);

    row = sk_table_new_row(table);
    sk_row_set(row, ARRIVAL_LINE_ID, Int64GetDatum(line_id));
    sk_row_set(row, ARRIVAL_LAST_TURN, Int64GetDatum(before + count));
    sk_table_insert(table, &row, 1);
    LockRelease(&tag, ExclusiveLock, false);

    sk_table_close(table);
    sk_tables_finish_writes();
    PG_RETURN_INT64(before);
}
