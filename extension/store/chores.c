/*
 * chores.c
 *    Tells the sweep of moves of units that may give it work. sql/line/chores.sql has the rules.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "server/table.h"
#include "shmem/alarm.h"
#include "store/chores.h"

enum
{
    CHORE_DUE_AT,
    CHORE_SALE_ID,
    CHORE_STUCK_SINCE,
    CHORE_PART,
    CHORE_KIND,
    CHORE_ERROR
};

static SkTableSpec chore_table = {
    .name = "chores",
    .columns = {[CHORE_DUE_AT] = {"due_at", TIMESTAMPTZOID},
                [CHORE_SALE_ID] = {"sale_id", INT8OID},
                [CHORE_STUCK_SINCE] = {"stuck_since", TIMESTAMPTZOID},
                [CHORE_PART] = {"part", UUIDOID},
                [CHORE_KIND] = {"kind", TEXTOID},
                [CHORE_ERROR] = {"error", TEXTOID}},
    .indexes = {{"chores_pkey", 3, {CHORE_DUE_AT, CHORE_SALE_ID, CHORE_PART}},
                {"chores_by_sale", 1, {CHORE_SALE_ID}}}};

static void
add_chore(const char *kind, int64 sale_id)
{
    SkTable *chores = sk_table_open(&chore_table, RowExclusiveLock);
    TimestampTz now = GetCurrentTimestamp();
    SkRow row = sk_table_new_row(chores);

    sk_row_set_time(row, CHORE_DUE_AT, now);
    sk_row_set(row, CHORE_SALE_ID, Int64GetDatum(sale_id));
    sk_row_set(row, CHORE_PART, DirectFunctionCall1(gen_random_uuid, (Datum) 0));
    sk_row_set_pointer(row, CHORE_KIND, cstring_to_text(kind));
    sk_table_insert(chores, &row, 1);
    sk_table_close(chores);
    sk_alarm_ring_at(now);
}

/* A line can use units that come back, and any move may be the one that sells a room out. */
void
sk_chores_note_move(const SkSale *sale, bool gives_units, bool ends_holds)
{
    SkAllocation allocation = sale->scope->settings.allocation;

    /* A cap moves with a member, or else by a control, which adds its own chore. */
    if (sale->settings.is_group)
        return;
    if (allocation == SK_ROOM || (allocation != SK_FIRST_COME && gives_units))
        add_chore("line", sale->scope->sale_id);
    if (ends_holds && sk_sale_check_window(sale, GetCurrentTimestamp()) == SK_ENDED)
        add_chore("end", sale->sale_id);
}

/* Uncommitted chores count, since nothing announces their commit. A subscriber has none. */
TimestampTz
sk_chores_next_due(void)
{
    SkTable *chores = sk_table_open(&chore_table, AccessShareLock);
    TimestampTz due_at = DT_NOEND;
    SnapshotData dirty;

    InitDirtySnapshot(dirty);
    sk_table_scan(chores, 0, &dirty, NULL, 0);
    if (!sk_table_is_subscribed(chores) && sk_table_next(chores))
        due_at = sk_row_time(chores->row, CHORE_DUE_AT);
    sk_table_close(chores);
    return due_at;
}
