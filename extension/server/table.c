/*
 * table.c
 *    Opens the extension's private tables for use without the SQL executor.
 *
 * Starting an executor costs more than the rest of a purchase, so rows go straight to the table
 * access method. Table privileges are not checked: the right to execute the calling function is
 * the only guard.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/index.h"
#include "catalog/pg_am.h"
#include "optimizer/optimizer.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "server/catalog.h"
#include "server/table.h"
#include "server/table_facts.h"

static SkTableSpec *all_specs;

static void
notice_definition(Datum argument, Oid relation)
{
    for (SkTableSpec *spec = all_specs; spec != NULL; spec = spec->next)
        if (relation == InvalidOid || relation == spec->relation)
            spec->is_outdated = true;
}

static void
notice_subscription(Datum argument, int cache_id, uint32 hash)
{
    notice_definition(argument, InvalidOid);
}

static void
watch(SkTableSpec *spec)
{
    if (all_specs == NULL)
    {
        CacheRegisterRelcacheCallback(notice_definition, 0);
        CacheRegisterSyscacheCallback(SUBSCRIPTIONRELMAP, notice_subscription, 0);
    }
    for (SkTableSpec *known = all_specs; known != NULL; known = known->next)
        if (known == spec)
            return;
    spec->next = all_specs;
    all_specs = spec;
}

static void
report_altered(const SkTableSpec *spec, const char *kind, const char *name)
{
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("%s \"%s\" of \"seckill.%s\" is missing or has been altered", kind, name,
               spec->name),
        errhint("The extension's private tables may be added to, but what they had must stay."));
}

static void
learn_columns(SkTableFacts *facts, Relation relation)
{
    const SkTableSpec *spec = facts->spec;
    int i;

    for (i = 0; i < SK_MAX_COLUMNS && spec->columns[i].name != NULL; i++)
    {
        int position = get_attnum(spec->relation, spec->columns[i].name) - 1;
        Form_pg_attribute column =
            position >= 0 ? TupleDescAttr(RelationGetDescr(relation), position) : NULL;

        if (column == NULL || column->atttypid != spec->columns[i].type || column->atttypmod >= 0)
            report_altered(spec, "column", spec->columns[i].name);
        facts->positions[i] = position;
    }
    facts->column_count = i;
    facts->columns = CreateTupleDescCopyConstr(RelationGetDescr(relation));
}

static bool
has_keys_of(const SkTableFacts *facts, int number, Relation index)
{
    const SkTableSpec *spec = facts->spec;
    bool matches = index->rd_index->indrelid == spec->relation && index->rd_index->indimmediate &&
                   index->rd_rel->relam == BTREE_AM_OID &&
                   index->rd_index->indnatts == spec->indexes[number].key_count;

    for (int i = 0; matches && i < spec->indexes[number].key_count; i++)
        matches =
            index->rd_indoption[i] == 0 && index->rd_index->indkey.values[i] ==
                                               facts->positions[spec->indexes[number].keys[i]] + 1;
    return matches;
}

static void
add_index(SkTableFacts *facts, Relation index)
{
    IndexInfo *info = facts->index_infos[facts->index_count] = BuildIndexInfo(index);

    info->ii_PredicateState = ExecInitQual(info->ii_Predicate, NULL);
    facts->indexes[facts->index_count++] = RelationGetRelid(index);
}

/*
 * REINDEX CONCURRENTLY builds a twin and swaps the two without waiting for anyone. The next try may
 * read either, so both must have their entries before this one's locks are released.
 */
static bool
is_twin(const SkTableFacts *facts, int named_count, Relation index)
{
    bool has_sibling = false;

    for (int i = 0; i < named_count; i++)
    {
        if (facts->indexes[i] == RelationGetRelid(index))
            return false;
        has_sibling |= has_keys_of(facts, i, index) &&
                       index->rd_index->indisunique == facts->index_infos[i]->ii_Unique &&
                       equal(RelationGetIndexPredicate(index), facts->index_infos[i]->ii_Predicate);
    }
    return has_sibling;
}

static void
learn_indexes(SkTableFacts *facts, Relation relation)
{
    const SkTableSpec *spec = facts->spec;
    List *all = RelationGetIndexList(relation);
    int count;
    ListCell *cell;

    facts->indexes = palloc((SK_MAX_INDEXES + list_length(all)) * sizeof(Oid));
    facts->index_infos = palloc((SK_MAX_INDEXES + list_length(all)) * sizeof(IndexInfo *));
    for (count = 0; count < SK_MAX_INDEXES && spec->indexes[count].name != NULL; count++)
    {
        const char *name = spec->indexes[count].name;
        Relation index = try_relation_open(sk_relation_oid(name), AccessShareLock);

        if (index == NULL || index->rd_index == NULL || !index->rd_index->indisvalid ||
            !has_keys_of(facts, count, index))
            report_altered(spec, "index", name);
        else
        {
            add_index(facts, index);
            relation_close(index, AccessShareLock);
        }
    }

    foreach (cell, all)
    {
        Relation index = index_open(lfirst_oid(cell), AccessShareLock);

        if (is_twin(facts, count, index))
            add_index(facts, index);
        index_close(index, AccessShareLock);
    }
}

static bool
has_extras(const SkTableFacts *facts, Relation relation)
{
    const TriggerDesc *triggers = relation->trigdesc;

    for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
        if (strcmp(triggers->triggers[i].tgname, SK_TRIGGER_NAME) != 0)
            return true;
    return facts->columns->natts != facts->column_count || relation->rd_rules != NULL ||
           relation->rd_rel->relispartition ||
           list_length(RelationGetIndexList(relation)) != facts->index_count;
}

/* Such an update conflicts with the lock of a foreign key's check, which no other does. */
static bool
may_update_keys(const SkTableFacts *facts, Relation relation)
{
    Bitmapset *keys = RelationGetIndexAttrBitmap(relation, INDEX_ATTR_BITMAP_KEY);

    for (int i = 0; i < facts->index_count; i++)
    {
        const IndexInfo *ours = facts->index_infos[i];

        for (int j = 0; ours->ii_Unique && j < ours->ii_NumIndexKeyAttrs; j++)
            keys = bms_del_member(keys, ours->ii_IndexAttrNumbers[j] -
                                            FirstLowInvalidHeapAttributeNumber);
    }
    for (int i = 0; i < facts->columns->natts; i++)
        if (bms_is_member(i + 1 - FirstLowInvalidHeapAttributeNumber, keys) &&
            (sk_column_is_ours(facts, i) || TupleDescAttr(facts->columns, i)->attgenerated))
            return true;
    return false;
}

static void
learn_checks(SkTableFacts *facts)
{
    const TupleConstr *constraints = facts->columns->constr;

    for (int i = 0; constraints != NULL && i < constraints->num_check; i++)
    {
        Expr *check = expression_planner(stringToNode(constraints->check[i].ccbin));

        facts->checks = lappend(facts->checks, ExecInitExpr(check, NULL));
    }
}

static SkTableFacts *
learn_facts(const SkTableSpec *spec, Relation relation)
{
    MemoryContext memory =
        AllocSetContextCreate(CurrentMemoryContext, "seckill table", ALLOCSET_SMALL_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(memory);
    SkTableFacts *facts = palloc(sizeof(SkTableFacts));

    *facts = (SkTableFacts){.spec = spec, .memory = memory};
    learn_columns(facts, relation);
    learn_indexes(facts, relation);
    facts->context = CreateStandaloneExprContext();
    facts->is_subscribed = sk_is_subscribed(spec->relation);
    facts->has_extras = has_extras(facts, relation);
    facts->may_update_keys = may_update_keys(facts, relation);
    if (!facts->has_extras)
        learn_checks(facts);

    MemoryContextSwitchTo(caller);
    MemoryContextSetParent(memory, CacheMemoryContext);
    return facts;
}

static Relation
open_afresh(SkTableSpec *spec, LOCKMODE mode)
{
    Relation relation;

    /* Rows and open tables of this transaction may still point into the old facts. */
    if (spec->facts != NULL)
        MemoryContextSetParent(spec->facts->memory, TopTransactionContext);
    spec->facts = NULL;
    watch(spec);

    spec->relation = sk_relation_oid(spec->name);
    relation = try_relation_open(spec->relation, mode);
    if (relation == NULL || relation->rd_rel->relkind != RELKIND_RELATION ||
        relation->rd_rel->relam != HEAP_TABLE_AM_OID)
        report_altered(spec, "table", spec->name);

    spec->is_outdated = false;
    spec->facts = learn_facts(spec, relation);
    return relation;
}

/* The lock lasts as long as the transaction. */
SkTable *
sk_table_open(SkTableSpec *spec, LOCKMODE mode)
{
    SkTable *table = palloc0(sizeof(SkTable));

    /* Taking the lock delivers any invalidation that is due. */
    if (spec->facts != NULL && !spec->is_outdated)
        LockRelationOid(spec->relation, mode);
    table->relation = spec->facts != NULL && !spec->is_outdated
                          ? relation_open(spec->relation, NoLock)
                          : open_afresh(spec, mode);

    table->facts = spec->facts;
    table->row.positions = table->facts->positions;
    table->row.slot = MakeSingleTupleTableSlot(table->facts->columns, &TTSOpsBufferHeapTuple);
    return table;
}

/* Whether logical replication fills it, and so nothing else may. */
bool
sk_table_is_subscribed(const SkTable *table)
{
    return table->facts->is_subscribed;
}

void
sk_table_close(SkTable *table)
{
    sk_table_end_scan(table);
    ExecDropSingleTupleTableSlot(table->row.slot);
    for (int i = 0; table->written_indexes != NULL && i < table->facts->index_count; i++)
        if (table->written_indexes[i] != NULL)
            index_close(table->written_indexes[i], NoLock);
    relation_close(table->relation, NoLock);
}
