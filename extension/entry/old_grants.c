/*
 * old_grants.c
 *    Lets GRANT and REVOKE name a function by the arguments that it was released with.
 *
 * A function may gain optional arguments, and the old declaration cannot stay beside the new one,
 * since calls would be ambiguous. But an older version's dump grants on the old one. So an event
 * trigger finds the function as a call would, and writes the missing types into the statement.
 * PostgreSQL runs a utility statement on a tree that it may change, and checks rights afterwards.
 *
 * It sees every GRANT in the database, so it does not insist on the library's version.
 */
#include "postgres.h"

#include "catalog/dependency.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "fmgr.h"
#include "nodes/makefuncs.h"
#include "parser/parse_func.h"
#include "parser/parse_type.h"
#include "utils/memutils.h"

PG_FUNCTION_INFO_V1(seckill_complete_signatures);

static bool
starts_with_arguments(FuncCandidateList candidate, List *types)
{
    ListCell *cell;

    foreach (cell, types)
    {
        if (candidate->args[foreach_current_index(cell)] !=
            LookupTypeNameOid(NULL, lfirst_node(TypeName, cell), false))
            return false;
    }
    return true;
}

static bool
is_ours(Oid function)
{
    return getExtensionOfObject(ProcedureRelationId, function) ==
           get_extension_oid("seckill", false);
}

static void
complete_signature(ObjectWithArgs *function)
{
    int given = list_length(function->objargs);
    FuncCandidateList candidate;

    if (function->args_unspecified ||
        OidIsValid(LookupFuncWithArgs(OBJECT_ROUTINE, function, true)))
        return;

    candidate = FuncnameGetCandidates(function->objname, given, NIL, false, true, false, true);
    for (; candidate != NULL; candidate = candidate->next)
    {
        MemoryContext trigger_memory;

        if (!is_ours(candidate->oid) || !starts_with_arguments(candidate, function->objargs))
            continue;

        /* The statement outlives the trigger's own memory. */
        trigger_memory = MemoryContextSwitchTo(GetMemoryChunkContext(function));
        for (int i = given; i < candidate->nargs; i++)
            function->objargs =
                lappend(function->objargs, makeTypeNameFromOid(candidate->args[i], -1));
        function->objfuncargs = NIL;
        MemoryContextSwitchTo(trigger_memory);
        return;
    }
}

Datum
seckill_complete_signatures(PG_FUNCTION_ARGS)
{
    GrantStmt *statement;
    ListCell *cell;

    if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
        elog(ERROR, "seckill_complete_signatures was not called as an event trigger");

    statement = (GrantStmt *) ((EventTriggerData *) fcinfo->context)->parsetree;
    if (IsA(statement, GrantStmt) && statement->targtype == ACL_TARGET_OBJECT &&
        (statement->objtype == OBJECT_FUNCTION || statement->objtype == OBJECT_ROUTINE))
    {
        foreach (cell, statement->objects)
            complete_signature(lfirst_node(ObjectWithArgs, cell));
    }
    PG_RETURN_VOID();
}
