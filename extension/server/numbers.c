/*
 * numbers.c
 *    Draws numbers from a sequence without disturbing the session's lastval().
 *
 * nextval() makes its sequence the one that lastval() reports, and there is no way back. A shop
 * that inserts a row, buys, and then asks for lastval() must get its own row's id. setval() has no
 * such effect, so under a short lock we read the sequence and set it further on.
 *
 * sql/copies/lives.sql says why the numbers leap after a restart or a restore.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "commands/sequence.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/fmgrprotos.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "server/catalog.h"
#include "server/numbers.h"

#define IDS_PER_SHARD INT64CONST(1000000000000000)

/* A life outlasts a backend, unless a restore restarts the sequence seckill.life. */
static Oid life;
static bool knows_floor;

static void
notice_change(Datum argument, Oid relation)
{
    if (relation == InvalidOid || relation == life)
        knows_floor = false;
}

static int64
id_floor(void)
{
    static bool is_watching;
    static int64 floor;

    if (likely(knows_floor))
        return floor;
    if (!is_watching)
        CacheRegisterRelcacheCallback(notice_change, 0);
    is_watching = true;

    life = sk_relation_oid("life");
    LockRelationOid(life, RowExclusiveLock);
    PushActiveSnapshot(GetLatestSnapshot());
    floor = DatumGetInt64(OidFunctionCall0(sk_function_oid("id_floor", NULL, 0)));
    PopActiveSnapshot();
    knows_floor = true;
    return floor;
}

/* Unlike pg_sequence_last_value(), this also knows where setval(..., false) has left it. */
static int64
last_drawn(Relation sequence)
{
    TupleTableSlot *row = table_slot_create(sequence, NULL);
    TableScanDesc scan = table_beginscan(sequence, SnapshotAny, 0, NULL);
    int64 last;

    if (!table_scan_getnextslot(scan, ForwardScanDirection, row))
        elog(ERROR, "sequence \"%s\" has no row", RelationGetRelationName(sequence));
    slot_getallattrs(row);
    last = DatumGetInt64(row->tts_values[SEQ_COL_LASTVAL - 1]) -
           !DatumGetBool(row->tts_values[SEQ_COL_CALLED - 1]);
    ExecDropSingleTupleTableSlot(row);
    table_endscan(scan);
    return last;
}

/* The first of "count" consecutive numbers, all of which are higher than "above". */
int64
sk_draw_numbers(Oid sequence, int count, int64 above)
{
    Relation relation = table_open(sequence, RowExclusiveLock);
    int context;
    int64 floor;
    int64 last;
    Oid caller;

    if (relation->rd_rel->relkind != RELKIND_SEQUENCE)
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a sequence", RelationGetRelationName(relation)));

    GetUserIdAndSecContext(&caller, &context);
    SetUserIdAndSecContext(relation->rd_rel->relowner, context | SECURITY_LOCAL_USERID_CHANGE);
    floor = id_floor();
    LockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
    last = last_drawn(relation);
    last = Max(last, above);
    last = Max(last, last - last % IDS_PER_SHARD + floor);
    DirectFunctionCall2(setval_oid, ObjectIdGetDatum(sequence), Int64GetDatum(last + count));
    UnlockDatabaseObject(RelationRelationId, sequence, 0, ExclusiveLock);
    SetUserIdAndSecContext(caller, context);

    table_close(relation, NoLock);
    return last + 1;
}
