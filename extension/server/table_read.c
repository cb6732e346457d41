/*
 * table_read.c
 *    Finds rows in an open table, and tells how other transactions stand to them.
 */
#include "postgres.h"

#include "access/itup.h"
#include "access/multixact.h"
#include "access/transam.h"
#include "access/xact.h"
#include "storage/bufmgr.h"
#include "storage/procarray.h"
#include "utils/fmgroids.h"
#include "utils/snapmgr.h"

#include "server/table.h"
#include "server/table_facts.h"

/* For bigint and timestamptz columns, which compare alike. */
void
sk_key_int8(ScanKey scan_key, int key, StrategyNumber strategy, int64 value)
{
    static const RegProcedure operators[] = {
        [BTLessEqualStrategyNumber] = F_INT8LE,
        [BTEqualStrategyNumber] = F_INT8EQ,
        [BTGreaterEqualStrategyNumber] = F_INT8GE,
        [BTGreaterStrategyNumber] = F_INT8GT,
    };

    ScanKeyInit(scan_key, key, strategy, operators[strategy], Int64GetDatum(value));
}

void
sk_key_text(ScanKey scan_key, int key, const text *value)
{
    ScanKeyInit(scan_key, key, BTEqualStrategyNumber, F_TEXTEQ, PointerGetDatum(value));
}

void
sk_table_end_scan(SkTable *table)
{
    if (table->scan != NULL)
    {
        Relation index = table->scan->indexRelation;

        index_endscan(table->scan);
        index_close(index, NoLock);
        table->scan = NULL;
    }
}

static void
begin_scan(SkTable *table, int index, Snapshot snapshot, int key_count)
{
    sk_table_end_scan(table);
    table->scan_index = index;
    table->scan = sk_index_beginscan(table->relation,
                                     index_open(table->facts->indexes[index], AccessShareLock),
                                     snapshot, key_count);
}

/* Starts a scan of one of the spec's indexes, in place of the table's previous scan. */
IndexScanDesc
sk_table_scan(SkTable *table, int index, Snapshot snapshot, ScanKey keys, int key_count)
{
    if (table->scan == NULL || table->scan_index != index || table->scan->xs_snapshot != snapshot ||
        table->scan->numberOfKeys != key_count)
        begin_scan(table, index, snapshot, key_count);
    for (int i = 0; i < key_count; i++)
        keys[i].sk_collation = table->scan->indexRelation->rd_indcollation[keys[i].sk_attno - 1];
    index_rescan(table->scan, keys, key_count, NULL, 0);
    return table->scan;
}

/* From the index alone, so dead and uncommitted rows count. Returns false if there is none. */
bool
sk_table_highest_key(SkTable *table, int index, int64 first_key, Datum *second_key)
{
    ScanKeyData key;
    bool is_null = true;

    sk_key_int8(&key, 1, BTEqualStrategyNumber, first_key);
    begin_scan(table, index, SnapshotAny, 1);
    table->scan->xs_want_itup = true;
    index_rescan(table->scan, &key, 1, NULL, 0);
    if (index_getnext_tid(table->scan, BackwardScanDirection) != NULL)
        *second_key = index_getattr(table->scan->xs_itup, 2, table->scan->xs_itupdesc, &is_null);
    sk_table_end_scan(table);
    return !is_null;
}

/* Puts the scan's next row in table->row, with all its columns extracted. */
bool
sk_table_next(SkTable *table)
{
    if (!index_getnext_slot(table->scan, ForwardScanDirection, table->row.slot))
        return false;
    slot_getallattrs(table->row.slot);
    return true;
}

/*
 * Decisions rest on the latest rows at every isolation level. Above READ COMMITTED a transaction
 * must neither change nor report a row that its own snapshot cannot see: this tells whether it
 * can see table->row.
 */
bool
sk_row_is_in_snapshot(SkTable *table)
{
    bool visible;

    if (!IsolationUsesXactSnapshot())
        return true;

    PushActiveSnapshot(GetTransactionSnapshot());
    visible = table_tuple_satisfies_snapshot(table->relation, table->row.slot, GetActiveSnapshot());
    PopActiveSnapshot();
    return visible;
}

TransactionId
sk_row_creator(SkTable *table)
{
    return HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(table->row.slot, false, NULL)->t_data);
}

/*
 * Whether another transaction has made table->row since the snapshot, and has not rolled back. With
 * SnapshotAny this finds new rows surely, where a dirty scan can miss one that moves meanwhile.
 */
bool
sk_row_is_newer(SkTable *table, Snapshot snapshot, TransactionId *open_creator)
{
    TransactionId creator = sk_row_creator(table);

    if (TransactionIdIsCurrentTransactionId(creator) || !XidInMVCCSnapshot(creator, snapshot))
        return false;
    *open_creator = TransactionIdIsInProgress(creator) ? creator : InvalidTransactionId;
    return TransactionIdIsValid(*open_creator) || TransactionIdDidCommit(creator);
}

static bool
is_another_open_transaction(TransactionId transaction)
{
    return !TransactionIdIsCurrentTransactionId(transaction) &&
           TransactionIdIsInProgress(transaction);
}

/* Whom an update of table->row would wait for, if anyone. A dirty snapshot shows no row locks. */
TransactionId
sk_row_locker(SkTable *table)
{
    BufferHeapTupleTableSlot *row = (BufferHeapTupleTableSlot *) table->row.slot;
    bool passes_key_share = !table->facts->may_update_keys;
    MultiXactMember *members;
    TransactionId xmax;
    uint16 flags;
    int count;

    Assert(TTS_IS_BUFFERTUPLE(table->row.slot));
    LockBuffer(row->buffer, BUFFER_LOCK_SHARE);
    flags = row->base.tuple->t_data->t_infomask;
    xmax = HeapTupleHeaderGetRawXmax(row->base.tuple->t_data);
    LockBuffer(row->buffer, BUFFER_LOCK_UNLOCK);

    if ((flags & HEAP_XMAX_INVALID) || (passes_key_share && HEAP_XMAX_IS_KEYSHR_LOCKED(flags)))
        return InvalidTransactionId;
    if (!(flags & HEAP_XMAX_IS_MULTI))
        return is_another_open_transaction(xmax) ? xmax : InvalidTransactionId;

    count = GetMultiXactIdMembers(xmax, &members, HEAP_LOCKED_UPGRADED(flags),
                                  HEAP_XMAX_IS_LOCKED_ONLY(flags));
    for (int i = 0; i < count; i++)
        if (!(passes_key_share && members[i].status == MultiXactStatusForKeyShare) &&
            is_another_open_transaction(members[i].xid))
            return members[i].xid;
    return InvalidTransactionId;
}
