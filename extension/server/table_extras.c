/*
 * table_extras.c
 *    Does for a shop's additions to our tables what the executor would.
 *
 * Before a row is written, under the locks of the try:
 *
 *    defaults and identities of the shop's columns, and their domains
 *    generated columns
 *    NOT NULL, CHECK and partition constraints
 *
 * After the try has released its locks, since these may wait for anyone or take any time:
 *
 *    the shop's indexes, with their unique, exclusion and deferrable constraints
 *    AFTER triggers, for rows and statements, with their transition tables; foreign keys and
 *    pg_repack are such triggers
 *
 * The delay is safe because the executor, too, indexes a row at some time after writing it and
 * before commit. BEFORE triggers and rules are refused: they could change or drop a row whose
 * stock has been counted. All of it runs as the caller, as the caller's own INSERT would.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "executor/nodeModifyTable.h"
#include "rewrite/rewriteDefine.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "server/catalog.h"
#include "server/table.h"
#include "server/table_facts.h"

typedef struct Write
{
    ItemPointerData old_version;
    TupleTableSlot *row;
    SkIndexWork work;
} Write;

/* One kind of write to one table, which to its triggers is one statement. */
typedef struct SkExtras
{
    const SkTableFacts *facts;
    CmdType command;
    Relation relation;
    EState *estate;
    ResultRelInfo *target;
    ExprState **defaults; /* by position */
    List *writes;
} SkExtras;

/* Of the present try. What an error leaves here is dropped unread by the next. */
static List *unfinished;

static void
refuse_interference(Relation relation, CmdType command)
{
    const TriggerDesc *triggers = relation->trigdesc;
    int event = command == CMD_INSERT   ? TRIGGER_TYPE_INSERT
                : command == CMD_UPDATE ? TRIGGER_TYPE_UPDATE
                                        : TRIGGER_TYPE_DELETE;

    for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
    {
        const Trigger *trigger = &triggers->triggers[i];

        if (TRIGGER_FOR_BEFORE(trigger->tgtype) && (trigger->tgtype & event) != 0 &&
            trigger->tgenabled != TRIGGER_DISABLED)
            ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                    errmsg("cannot run BEFORE trigger \"%s\" on \"seckill.%s\"", trigger->tgname,
                           RelationGetRelationName(relation)),
                    errhint("Make it an AFTER trigger, a default or a constraint."));
    }
    for (int i = 0; relation->rd_rules != NULL && i < relation->rd_rules->numLocks; i++)
        if (relation->rd_rules->rules[i]->event == command &&
            relation->rd_rules->rules[i]->enabled != RULE_DISABLED)
            ereport(
                ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
                errmsg("cannot apply a rule on \"seckill.%s\"", RelationGetRelationName(relation)),
                errhint("Use an AFTER trigger instead."));
}

/* In this statement's own copy of the triggers: the engine has told the caches itself. */
static void
silence_our_trigger(TriggerDesc *triggers)
{
    for (int i = 0; triggers != NULL && i < triggers->numtriggers; i++)
        if (strcmp(triggers->triggers[i].tgname, SK_TRIGGER_NAME) == 0)
            triggers->triggers[i].tgenabled = TRIGGER_DISABLED;
}

static SkExtras *
begin_statement(SkTable *table, CmdType command)
{
    SkExtras *extras = palloc0(sizeof(SkExtras));
    const SkTableFacts *facts = table->facts;
    Bitmapset *columns = NULL;

    refuse_interference(table->relation, command);
    for (int i = 0; i < facts->column_count; i++)
        columns =
            bms_add_member(columns, facts->positions[i] + 1 - FirstLowInvalidHeapAttributeNumber);

    extras->facts = facts;
    extras->command = command;
    extras->relation = relation_open(RelationGetRelid(table->relation), NoLock);
    extras->estate = sk_create_estate(extras->relation, columns);
    extras->target = makeNode(ResultRelInfo);
    InitResultRelInfo(extras->target, extras->relation, 1, NULL, 0);
    silence_our_trigger(extras->target->ri_TrigDesc);

    extras->defaults = palloc0(facts->columns->natts * sizeof(ExprState *));
    for (int i = 0; command == CMD_INSERT && i < facts->columns->natts; i++)
    {
        Form_pg_attribute column = TupleDescAttr(facts->columns, i);

        if (!sk_column_is_ours(facts, i) && !column->attisdropped && !column->attgenerated)
            extras->defaults[i] = ExecPrepareExpr(
                (Expr *) build_column_default(extras->relation, i + 1), extras->estate);
    }

    unfinished = lappend(unfinished, extras);
    return extras;
}

static void
fill_in_defaults(SkExtras *extras, TupleTableSlot *row)
{
    for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
    {
        Form_pg_attribute column = TupleDescAttr(row->tts_tupleDescriptor, i);

        if (extras->defaults[i] != NULL)
            row->tts_values[i] = ExecEvalExpr(
                extras->defaults[i], GetPerTupleExprContext(extras->estate), &row->tts_isnull[i]);
        else if (!column->attgenerated && get_typtype(column->atttypid) == TYPTYPE_DOMAIN)
            domain_check((Datum) 0, true, column->atttypid, NULL, NULL);
    }
}

/* "row" is NULL for a deletion. */
void
sk_extras_prepare_row(SkTable *table, CmdType command, TupleTableSlot *row)
{
    const TupleConstr *constraints = table->facts->columns->constr;
    SkExtras *extras = table->extras;

    if (extras == NULL || extras->command != command)
        extras = table->extras = begin_statement(table, command);
    if (row == NULL)
        return;

    row->tts_tableOid = RelationGetRelid(extras->relation);
    if (command == CMD_INSERT)
        fill_in_defaults(extras, row);

    /* As for an insertion, which computes them all. */
    if (constraints != NULL && constraints->has_generated_stored)
        ExecComputeStoredGenerated(extras->target, extras->estate, row, CMD_INSERT);
    if (constraints != NULL)
        ExecConstraints(extras->target, row, extras->estate);
    if (extras->relation->rd_rel->relispartition)
        ExecPartitionCheck(extras->target, row, extras->estate, true);
}

void
sk_extras_note_write(SkTable *table, CmdType command, ItemPointer old_version, TupleTableSlot *row,
                     SkIndexWork work)
{
    Write *write = palloc(sizeof(Write));

    Assert(table->extras->command == command);
    *write = (Write){.row = row, .work = work};
    if (old_version != NULL)
        write->old_version = *old_version;
    table->extras->writes = lappend(table->extras->writes, write);
}

/* Ours have their entries already. */
static void
open_other_indexes(SkExtras *extras)
{
    ResultRelInfo *target = extras->target;

    ExecOpenIndices(target, false);
    for (int i = 0; i < target->ri_NumIndices; i++)
        for (int j = 0; j < extras->facts->index_count; j++)
            if (RelationGetRelid(target->ri_IndexRelationDescs[i]) == extras->facts->indexes[j])
                target->ri_IndexRelationInfo[i]->ii_ReadyForInserts = false;
}

static void
finish_write(SkExtras *extras, Write *write, TransitionCaptureState *transition)
{
    List *rechecks = NIL;

    if (write->work != SK_NO_INDEXES)
        rechecks = sk_insert_index_entries(extras->target, write->row, extras->estate, write->work);

    if (extras->command == CMD_INSERT)
        ExecARInsertTriggers(extras->estate, extras->target, write->row, rechecks, transition);
    else if (extras->command == CMD_UPDATE)
        ExecARUpdateTriggers(extras->estate, extras->target, NULL, NULL, &write->old_version, NULL,
                             write->row, rechecks, transition, false);
    else
        ExecARDeleteTriggers(extras->estate, extras->target, &write->old_version, NULL, transition,
                             false);
    ResetPerTupleExprContext(extras->estate);
}

static void
finish_statement(SkExtras *extras)
{
    TransitionCaptureState *transition;
    ListCell *cell;

    AfterTriggerBeginQuery();
    transition = MakeTransitionCaptureState(extras->target->ri_TrigDesc,
                                            RelationGetRelid(extras->relation), extras->command);
    open_other_indexes(extras);
    foreach (cell, extras->writes)
        finish_write(extras, lfirst(cell), transition);

    if (extras->command == CMD_INSERT)
        ExecASInsertTriggers(extras->estate, extras->target, transition);
    else if (extras->command == CMD_UPDATE)
        ExecASUpdateTriggers(extras->estate, extras->target, transition);
    else
        ExecASDeleteTriggers(extras->estate, extras->target, transition);
    AfterTriggerEndQuery(extras->estate);

    ExecCloseIndices(extras->target);
    ExecCloseResultRelations(extras->estate);
    ExecResetTupleTable(extras->estate->es_tupleTable, false);
    FreeExecutorState(extras->estate);
    relation_close(extras->relation, NoLock);
}

void
sk_tables_begin_writes(void)
{
    unfinished = NIL;
}

/* A trigger may call the extension again, so the list is taken away first. */
void
sk_tables_finish_writes(void)
{
    List *statements = unfinished;
    ListCell *cell;

    unfinished = NIL;
    foreach (cell, statements)
        finish_statement(lfirst(cell));
}
