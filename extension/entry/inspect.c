/*
 * inspect.c
 *    SQL's view of shared memory: the sold-out bit, the call counts, and checks of both caches.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "entry/arguments.h"
#include "shmem/filter.h"
#include "store/survey.h"

static bool
has_empty_lanes(SkSale *sale)
{
    sk_slot_claim(&sale->slot);
    return sk_slot_read_bit(&sale->slot).is_set || sk_survey_available(sale, 1) == 0;
}

/* A group is sold out when all its members are. */
PG_FUNCTION_INFO_V1(seckill_sold_out);
Datum
seckill_sold_out(PG_FUNCTION_ARGS)
{
    const int64 *sale_ids;
    SkSale *sale;
    int count;

    sk_require_version();
    sk_sales_refresh();
    sale = sk_sale_require(sk_sale_id_argument(fcinfo));
    if (sale->scope->settings.is_group && sale->scope->settings.has_lanes &&
        has_empty_lanes(sale->scope))
        PG_RETURN_BOOL(true);

    sale_ids = sk_sale_ids_in(sale, &count);
    for (int i = 0; i < count; i++)
    {
        sale = sk_sale_find(sale_ids[i]);
        if (sale != NULL && !has_empty_lanes(sale))
            PG_RETURN_BOOL(false);
    }
    PG_RETURN_BOOL(true);
}

/* seckill.call_counts(): the rows of seckill.stats. */
PG_FUNCTION_INFO_V1(seckill_call_counts);
Datum
seckill_call_counts(PG_FUNCTION_ARGS)
{
    ReturnSetInfo *rows = (ReturnSetInfo *) fcinfo->resultinfo;
    ListCell *cell;
    List *sales;

    sk_require_version();
    InitMaterializedSRF(fcinfo, 0);
    sales = sk_slots_call_counts(sk_sale_key(0).instance);
    foreach (cell, sales)
    {
        const SkCallCounts *counts = lfirst(cell);

        for (SkResult result = 0; result < SK_RESULT_COUNT; result++)
        {
            Datum values[] = {Int64GetDatum(counts->key.sale_id), sk_result_text(result),
                              Int64GetDatum(counts->calls[result])};
            bool nulls[] = {counts->key.is_unknown, false, false};

            if (counts->calls[result] > 0)
                tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
        }
    }
    return (Datum) 0;
}

/* The sale that the first argument names, or NULL. */
static SkSale *
sale_argument(FunctionCallInfo fcinfo)
{
    sk_require_version();
    sk_sales_refresh();
    return sk_sale_find(sk_sale_id_argument(fcinfo));
}

/* seckill.bit_is_wrong(sale_id): was a unit on sale at a moment when its lane's bit was set? */
PG_FUNCTION_INFO_V1(seckill_bit_is_wrong);
Datum
seckill_bit_is_wrong(PG_FUNCTION_ARGS)
{
    SkSale *sale = sale_argument(fcinfo);
    SkBit bit;

    /* Looking does not give the sale a slot. */
    if (sale == NULL || !sk_slot_find(&sale->slot))
        PG_RETURN_BOOL(false);

    bit = sk_slot_read_bit(&sale->slot);
    PG_RETURN_BOOL(bit.empty_lanes != 0 && (bit.empty_lanes & sk_survey_stocked_lanes(sale)) != 0 &&
                   sk_slot_read_bit(&sale->slot).generation == bit.generation);
}

/* seckill.filter_rules_out(sale_id, buyer_id): true for a buyer with an order is a fault. */
PG_FUNCTION_INFO_V1(seckill_filter_rules_out);
Datum
seckill_filter_rules_out(PG_FUNCTION_ARGS)
{
    SkSale *sale = sale_argument(fcinfo);

    if (sale == NULL || !sk_slot_find(&sale->scope->slot))
        PG_RETURN_BOOL(false);
    PG_RETURN_BOOL(sk_filter_rules_out(
        &sale->scope->slot, sk_buyer_hash(&sale->scope->slot.key, sk_buyer_argument(fcinfo, 1))));
}

PG_FUNCTION_INFO_V1(seckill_forget_slots);
Datum
seckill_forget_slots(PG_FUNCTION_ARGS)
{
    sk_require_version();
    sk_slots_forget_database(MyDatabaseId);
    PG_RETURN_VOID();
}
