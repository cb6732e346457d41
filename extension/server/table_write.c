/*
 * table_write.c
 *    Inserts, updates and deletes rows in an open table.
 *
 * What ExecInsert() and ExecUpdate() do, and where it is done here:
 *
 *    privileges, row security    not checked, as for the tables' owner
 *    replica identity            here, so that a publication's row filter cannot miss an update
 *    NOT NULL and CHECK          here
 *    the row and our indexes     here, with TOAST, WAL and serializable conflicts below us
 *    a concurrent update         the caller has claimed the row; 40001 if someone ignored that
 *    all the rest                table_extras.c, if the table has anything that we did not make
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/index.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/smgr.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "server/errors.h"
#include "server/table.h"
#include "server/table_facts.h"

/* See pace_growth(). The server adds up to 512 blocks at a time. */
#define STRETCH_BLOCKS 128
#define TAIL_BLOCKS 1024

/* A row of NULLs, to be filled in with sk_row_set(). */
SkRow
sk_table_new_row(SkTable *table)
{
    TupleTableSlot *slot = MakeSingleTupleTableSlot(table->facts->columns, &TTSOpsHeapTuple);

    memset(slot->tts_isnull, true, table->facts->columns->natts * sizeof(bool));
    return (SkRow){ExecStoreVirtualTuple(slot), table->facts->positions};
}

/* A changeable copy of table->row, which remembers the version that it was made from. */
SkRow
sk_table_copy_row(SkTable *table)
{
    SkRow row = sk_table_new_row(table);

    heap_deform_tuple(ExecCopySlotHeapTuple(table->row.slot), table->facts->columns,
                      row.slot->tts_values, row.slot->tts_isnull);
    row.slot->tts_tid = table->row.slot->tts_tid;
    return row;
}

/* Locks a version until the transaction ends. It gives up if anyone else has touched it. */
bool
sk_table_lock_row(SkTable *table, ItemPointer version)
{
    LockTupleMode mode =
        table->facts->may_update_keys ? LockTupleExclusive : LockTupleNoKeyExclusive;
    TM_FailureData failure;

    return table_tuple_lock(table->relation, version, SnapshotAny, table->row.slot,
                            GetCurrentCommandId(true), mode, LockWaitSkip, 0, &failure) == TM_Ok;
}

static void
enforce_constraints(SkTable *table, TupleTableSlot *row)
{
    const SkTableFacts *facts = table->facts;
    const char *name = facts->spec->name;
    ListCell *cell;

    for (int i = 0; i < facts->column_count; i++)
        if (row->tts_isnull[i] && TupleDescAttr(facts->columns, i)->attnotnull)
            ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
                    errmsg("null value in column \"%s\" of relation \"%s\" violates not-null "
                           "constraint",
                           NameStr(TupleDescAttr(facts->columns, i)->attname), name),
                    errtablecol(table->relation, i + 1));

    facts->context->ecxt_scantuple = row;
    foreach (cell, facts->checks)
    {
        const char *check = facts->columns->constr->check[foreach_current_index(cell)].ccname;

        if (!ExecCheck(lfirst(cell), facts->context))
            ereport(
                ERROR, errcode(ERRCODE_CHECK_VIOLATION),
                errmsg("new row for relation \"%s\" violates check constraint \"%s\"", name, check),
                errtableconstraint(table->relation, check));
    }
    ResetExprContext(facts->context);
}

/* "row" is NULL for a deletion. */
static void
prepare(SkTable *table, CmdType command, TupleTableSlot *row)
{
    /* The publisher would not hear of the change, and replication would stop at the conflict. */
    if (table->facts->is_subscribed)
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("cannot change \"seckill.%s\" while a subscription fills it",
                       table->facts->spec->name),
                errhint("Sell on the publisher, or drop the subscription to sell here."));
    CheckCmdReplicaIdentity(table->relation, command);

    if (table->facts->has_extras)
        sk_extras_prepare_row(table, command, row);
    else if (row != NULL)
        enforce_constraints(table, row);
}

/* The spec's indexes are B-trees on plain columns, and need none of the executor's set-up. */
static void
index_row(SkTable *table, TupleTableSlot *row)
{
    SkTableFacts *facts = table->facts;

    if (table->written_indexes == NULL)
        table->written_indexes = palloc0(facts->index_count * sizeof(Relation));
    facts->context->ecxt_scantuple = row;
    for (int i = 0; i < facts->index_count; i++)
    {
        IndexInfo *info = facts->index_infos[i];
        Datum values[INDEX_MAX_KEYS];
        bool nulls[INDEX_MAX_KEYS];

        if (!ExecQualAndReset(info->ii_PredicateState, facts->context))
            continue;
        if (table->written_indexes[i] == NULL)
            table->written_indexes[i] = index_open(facts->indexes[i], RowExclusiveLock);
        if (!table->written_indexes[i]->rd_index->indisready)
            continue;
        FormIndexDatum(info, row, NULL, values, nulls);
        index_insert(table->written_indexes[i], values, nulls, &row->tts_tid, table->relation,
                     info->ii_Unique ? UNIQUE_CHECK_YES : UNIQUE_CHECK_NO, false, info);
    }
}

static void
write_back_tail(Relation relation)
{
    BlockNumber end;
    BlockNumber count;

    if (relation == NULL)
        return;
    end = RelationGetNumberOfBlocks(relation);
    count = Min(end, TAIL_BLOCKS);
    smgrwriteback(RelationGetSmgr(relation), MAIN_FORKNUM, end - count, count);
}

/*
 * A growing file leaves its new blocks in the kernel's cache, where no *_flush_after setting
 * reaches them. Half a minute's worth would then go to the disk at once, and every commit would
 * wait behind it. So whoever starts a new stretch of the table sends them on, without waiting.
 */
static void
pace_growth(SkTable *table, ItemPointer new_row)
{
    if (ItemPointerGetOffsetNumber(new_row) != FirstOffsetNumber ||
        ItemPointerGetBlockNumber(new_row) % STRETCH_BLOCKS != STRETCH_BLOCKS - 1)
        return;
    write_back_tail(table->relation);
    for (int i = 0; i < table->facts->index_count; i++)
        write_back_tail(table->written_indexes[i]);
}

void
sk_table_insert(SkTable *table, const SkRow *rows, int count)
{
    TupleTableSlot **slots = palloc(count * sizeof(TupleTableSlot *));

    for (int i = 0; i < count; i++)
        prepare(table, CMD_INSERT, slots[i] = rows[i].slot);
    table_multi_insert(table->relation, slots, count, GetCurrentCommandId(true), 0, NULL);
    for (int i = 0; i < count; i++)
    {
        index_row(table, slots[i]);
        pace_growth(table, &slots[i]->tts_tid);
        if (table->facts->has_extras)
            sk_extras_note_write(table, CMD_INSERT, NULL, slots[i], SK_ALL_INDEXES);
    }
}

/*
 * Writes back a copied row, whose tts_tid is then the new version. Returns whether that starts a
 * new HOT chain.
 */
bool
sk_table_update(SkTable *table, SkRow row)
{
    ItemPointerData old_version = row.slot->tts_tid;
    TM_FailureData failure;
    LockTupleMode mode;
    SkIndexWork work;

    prepare(table, CMD_UPDATE, row.slot);
    if (table_tuple_update(table->relation, &old_version, row.slot, GetCurrentCommandId(true),
                           SnapshotAny, InvalidSnapshot, true, &failure, &mode, &work) != TM_Ok)
        sk_serialization_failure();

    if (work == SK_ALL_INDEXES)
        index_row(table, row.slot);
    if (table->facts->has_extras)
        sk_extras_note_write(table, CMD_UPDATE, &old_version, row.slot, work);
    return work == SK_ALL_INDEXES;
}

void
sk_table_delete(SkTable *table, ItemPointer version)
{
    prepare(table, CMD_DELETE, NULL);
    simple_table_tuple_delete(table->relation, version, SnapshotAny);
    if (table->facts->has_extras)
        sk_extras_note_write(table, CMD_DELETE, version, NULL, SK_NO_INDEXES);
}
