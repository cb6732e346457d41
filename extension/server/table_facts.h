/*
 * table_facts.h
 *    What the files table*.c share.
 */
#ifndef SECKILL_TABLE_FACTS_H
#define SECKILL_TABLE_FACTS_H

#include "nodes/execnodes.h"

#include "server/compat.h"
#include "server/table_spec.h"

struct SkTable;

/* What a backend knows of a table. It lasts at least until the end of the transaction. */
typedef struct SkTableFacts
{
    const SkTableSpec *spec;
    MemoryContext memory; /* holds all of this */
    TupleDesc columns;    /* not reference counted, so rows need no clean-up */
    int16 positions[SK_MAX_COLUMNS];
    int column_count; /* of the spec */
    int index_count;  /* those of the spec, and then their twins */
    Oid *indexes;
    IndexInfo **index_infos;
    ExprContext *context;
    bool is_subscribed;
    bool has_extras;      /* a column, index, trigger or rule that is not ours */
    bool may_update_keys; /* a shop's unique index has a column that we write */
    List *checks;         /* without extras: an ExprState for each CHECK, in the relation's order */
} SkTableFacts;

static inline bool
sk_column_is_ours(const SkTableFacts *facts, int position)
{
    for (int i = 0; i < facts->column_count; i++)
        if (facts->positions[i] == position)
            return true;
    return false;
}

extern void sk_extras_prepare_row(struct SkTable *table, CmdType command, TupleTableSlot *row);
extern void sk_extras_note_write(struct SkTable *table, CmdType command, ItemPointer old_version,
                                 TupleTableSlot *row, SkIndexWork work);

#endif
