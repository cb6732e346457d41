/*
 * units.c
 *    Asks seats and vouchers, whose rules are SQL. A sale that can have none costs one test.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "executor/executor.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "rules/units.h"
#include "server/catalog.h"

static SkTableSpec unit_table = {.name = "unit_data", .columns = {{"place", INT8OID}}};

static bool
may_have_units(const SkOrder *order)
{
    return order->sale->settings.may_have_units || order->sale->scope->settings.may_have_units;
}

static Datum
array_of(Oid type, Datum *values, bool *nulls, int count)
{
    int first = 1;
    int16 length;
    bool is_by_value;
    char alignment;

    get_typlenbyvalalign(type, &length, &is_by_value, &alignment);
    return PointerGetDatum(
        construct_md_array(values, nulls, 1, &count, &first, type, length, is_by_value, alignment));
}

static HeapTupleHeader
try_following(SkChange change, SkOrder *const *orders, int count)
{
    static const Oid types[] = {TEXTOID,      BOOLOID,      INT8ARRAYOID, INT8ARRAYOID,
                                INT8ARRAYOID, INT4ARRAYOID, BOOLARRAYOID};
    Datum *sale_ids = palloc(count * sizeof(Datum));
    Datum *order_ids = palloc(count * sizeof(Datum));
    Datum *basket_ids = palloc(count * sizeof(Datum));
    Datum *quantities = palloc(count * sizeof(Datum));
    Datum *are_held = palloc(count * sizeof(Datum));
    bool *are_alone = palloc(count * sizeof(bool));
    Datum answer;

    for (int i = 0; i < count; i++)
    {
        sale_ids[i] = Int64GetDatum(orders[i]->sale->sale_id);
        order_ids[i] = Int64GetDatum(orders[i]->order_id);
        basket_ids[i] = Int64GetDatum(orders[i]->basket_id);
        are_alone[i] = orders[i]->basket_id == 0;
        quantities[i] = Int32GetDatum(change.returned > 0 ? change.returned : orders[i]->quantity);
        are_held[i] = BoolGetDatum(orders[i]->state == SK_HELD);
    }

    PushActiveSnapshot(GetTransactionSnapshot());
    answer = OidFunctionCall7(
        sk_function_oid("try_following", types, lengthof(types)), CStringGetTextDatum(change.name),
        BoolGetDatum(change.restock), array_of(INT8OID, sale_ids, NULL, count),
        array_of(INT8OID, order_ids, NULL, count), array_of(INT8OID, basket_ids, are_alone, count),
        array_of(INT4OID, quantities, NULL, count), array_of(BOOLOID, are_held, NULL, count));
    PopActiveSnapshot();
    return DatumGetHeapTupleHeader(answer);
}

/* Another unit may come free meanwhile, so the wait is cut into slices as one for lanes is. */
static void
give_way_to(SkLocks *locks, ItemPointer version)
{
    SkTable *table = sk_table_open(&unit_table, AccessShareLock);

    if (table_tuple_fetch_row_version(table->relation, version, SnapshotAny, table->row.slot))
        sk_locks_short_of_lanes(locks, sk_row_locker(table));
    sk_table_close(table);
}

/*
 * The last step before a try writes: takes or frees the orders' units, and sets their "units". If
 * it returns false it has changed nothing, and has told the locks whom to wait for.
 */
bool
sk_units_follow(SkLocks *locks, SkChange change, SkOrder *const *orders, int count)
{
    bool has_units = false;
    HeapTupleHeader answer;
    Datum value;
    bool is_null;
    Datum *lists;
    bool *are_kept;

    for (int i = 0; i < count; i++)
        has_units |= may_have_units(orders[i]);
    if (likely(!has_units) || change.name == NULL)
        return true;

    answer = try_following(change, orders, count);
    value = GetAttributeByName(answer, "lists", &is_null);
    if (is_null)
    {
        value = GetAttributeByName(answer, "in_the_way", &is_null);
        if (!is_null)
            give_way_to(locks, (ItemPointer) DatumGetPointer(value));
        return false;
    }

    deconstruct_array(DatumGetArrayTypeP(value), TEXTOID, -1, false, TYPALIGN_INT, &lists,
                      &are_kept, &count);
    for (int i = 0; i < count; i++)
        if (!are_kept[i])
            orders[i]->units = DatumGetPointer(
                OidInputFunctionCall(F_ARRAY_IN, TextDatumGetCString(lists[i]), TEXTOID, -1));
    return true;
}

static bool
ask_about(const char *question, const SkOrder *order)
{
    static const Oid types[] = {INT8OID, INT8OID};
    Datum answer;

    PushActiveSnapshot(GetLatestSnapshot());
    answer = OidFunctionCall2(sk_function_oid(question, types, lengthof(types)),
                              Int64GetDatum(order->sale->sale_id), Int64GetDatum(order->order_id));
    PopActiveSnapshot();
    return DatumGetBool(answer);
}

/* Whether a late payment could not have the seats that the order had. */
bool
sk_units_are_lost(const SkOrder *expired)
{
    return may_have_units(expired) && ask_about("has_lost_seats", expired);
}

/* Whether the order's units may be sold again if it is cancelled. */
bool
sk_units_can_restock(const SkOrder *order)
{
    return !may_have_units(order) || ask_about("can_restock", order);
}
