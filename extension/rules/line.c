/*
 * line.c
 *    Asks the line and the sweep, whose rules are SQL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "fmgr.h"
#include "utils/array.h"
#include "utils/snapmgr.h"

#include "rules/line.h"
#include "server/catalog.h"
#include "server/settings.h"

/*
 * Whether someone who waits could be offered the sale's units. It must be asked after the lanes
 * were read, so that it knows of every unit that they showed.
 */
bool
sk_line_comes_first(const SkSale *sale)
{
    static const Oid argument_types[] = {INT8OID};
    SkAllocation allocation = sale->scope->settings.allocation;
    Datum answer;

    if (allocation != SK_WAITLIST && allocation != SK_DRAW)
        return false;

    PushActiveSnapshot(GetLatestSnapshot());
    answer = OidFunctionCall1(sk_function_oid("line_comes_first", argument_types, 1),
                              Int64GetDatum(sale->sale_id));
    PopActiveSnapshot();
    return DatumGetBool(answer);
}

bool
sk_may_sweep(void)
{
    return DatumGetBool(OidFunctionCall0(sk_function_oid("may_sweep", NULL, 0)));
}

/* Runs seckill.sweep_holds() or seckill.sweep_chores(), and returns whether it left more to do. */
bool
sk_sweep_step(const char *function)
{
    Datum row = OidFunctionCall0(sk_function_oid(function, NULL, 0));
    bool is_null;

    return DatumGetBool(GetAttributeByName(DatumGetHeapTupleHeader(row), "has_more", &is_null));
}

static bool
could_sweep_help(SkResult result)
{
    return result == SK_SOLD_OUT || result == SK_INSUFFICIENT_STOCK ||
           result == SK_ENTRY_REQUIRED || result == SK_LIMIT_REACHED;
}

/*
 * Where no worker runs, a batch that has won nothing sweeps its own sales. Returns whether that did
 * anything, so that the batch should be decided again. It must hold no short lock.
 */
bool
sk_sweep_for_buyers(const SkRequest *requests, int count)
{
    static const Oid argument_types[] = {INT8ARRAYOID};
    ArrayBuildState *sale_ids = NULL;

    if (sk_slots_exist() || !sk_expiry_worker)
        return false;

    for (const SkRequest *request = requests; request < requests + count; request++)
    {
        for (const SkItem *it = request->items; it < request->items + request->item_count; it++)
        {
            if (it->result == SK_OK)
                return false;
            if (could_sweep_help(it->result))
                sale_ids = accumArrayResult(sale_ids, Int64GetDatum(it->sale_id), false, INT8OID,
                                            CurrentMemoryContext);
        }
    }
    return sale_ids != NULL &&
           DatumGetBool(OidFunctionCall1(sk_function_oid("sweep_for_buyer", argument_types, 1),
                                         makeArrayResult(sale_ids, CurrentMemoryContext)));
}
