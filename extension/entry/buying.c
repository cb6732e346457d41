/*
 * buying.c
 *    seckill_execute() and its batches: arguments in, rows out.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "entry/items.h"

static Datum
execute_one(FunctionCallInfo fcinfo, const text *buyer)
{
    SkItem item = {.sale_id = sk_sale_id_argument(fcinfo),
                   .token = sk_optional_text(fcinfo, 2),
                   .quantity = DatumGetInt32(sk_required_argument(fcinfo, 3, "quantity")),
                   .max_price = PG_ARGISNULL(5) ? NULL : PG_GETARG_NUMERIC(5)};
    SkRequest request = {
        .buyer = buyer, .request_id = sk_optional_text(fcinfo, 4), .items = &item, .item_count = 1};
    Datum values[SK_OUTCOME_COLUMNS] = {0};
    bool nulls[SK_OUTCOME_COLUMNS];
    TupleDesc columns;

    sk_require_length(request.request_id, SK_MAX_ID_BYTES, "request_id");
    if (sk_item_fault(&item) != NULL)
        SK_REJECT_ARGUMENT(item.quantity < 1 ? "quantity" : "max_price",
                           errmsg("%s", sk_item_fault(&item)));
    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
        elog(ERROR, "return type must be a row type");

    sk_purchase(SK_AS_ORDERS, &request, 1);
    sk_item_describe(&item, values, nulls);
    return HeapTupleGetDatum(heap_form_tuple(columns, values, nulls));
}

PG_FUNCTION_INFO_V1(seckill_execute);
Datum
seckill_execute(PG_FUNCTION_ARGS)
{
    sk_require_writable("seckill_execute()");
    return execute_one(fcinfo, sk_buyer_argument(fcinfo, 1));
}

/* The buyer is named by the text of the argument. */
static Datum
execute_as_text(FunctionCallInfo fcinfo, PGFunction output)
{
    Datum buyer;

    sk_require_writable("seckill_execute()");
    buyer = DirectFunctionCall1(output, sk_required_argument(fcinfo, 1, "buyer_id"));
    return execute_one(fcinfo, cstring_to_text(DatumGetCString(buyer)));
}

PG_FUNCTION_INFO_V1(seckill_execute_bigint);
Datum
seckill_execute_bigint(PG_FUNCTION_ARGS)
{
    return execute_as_text(fcinfo, int8out);
}

PG_FUNCTION_INFO_V1(seckill_execute_uuid);
Datum
seckill_execute_uuid(PG_FUNCTION_ARGS)
{
    return execute_as_text(fcinfo, uuid_out);
}

static Datum
execute_arrays(FunctionCallInfo fcinfo, SkWay way, const SkArray *buyers,
               const SkArray *request_ids, const SkItemArrays *arrays)
{
    ReturnSetInfo *rows = (ReturnSetInfo *) fcinfo->resultinfo;
    SkRequest *requests = palloc(buyers->count * sizeof(SkRequest));
    SkItem *items = palloc(buyers->count * sizeof(SkItem));

    for (int i = 0; i < buyers->count; i++)
    {
        requests[i] = (SkRequest){.buyer = sk_array_text(buyers, i),
                                  .request_id = sk_array_text(request_ids, i),
                                  .items = &items[i],
                                  .item_count = 1};
        requests[i].is_invalid =
            sk_item_read(arrays, i, &items[i]) != NULL || !sk_request_is_valid(&requests[i]);
    }

    InitMaterializedSRF(fcinfo, 0);
    if (!sk_purchase(way, requests, buyers->count))
        return (Datum) 0;

    for (int i = 0; i < buyers->count; i++)
    {
        Datum values[1 + SK_OUTCOME_COLUMNS] = {Int32GetDatum(i + 1)};
        bool nulls[1 + SK_OUTCOME_COLUMNS] = {false};

        sk_item_describe(&items[i], values + 1, nulls + 1);
        tuplestore_putvalues(rows->setResult, rows->setDesc, values, nulls);
    }
    return (Datum) 0;
}

static SkArray
sale_ids_argument(FunctionCallInfo fcinfo, const SkArray *buyers)
{
    (void) sk_required_argument(fcinfo, 0, "sale_ids");
    return sk_array_argument(fcinfo, 0, "sale_ids", buyers);
}

static Datum
execute_batch(FunctionCallInfo fcinfo, bool has_sale_ids)
{
    SkItemArrays arrays = {.sale_id = has_sale_ids ? 0 : sk_sale_id_argument(fcinfo)};
    SkArray buyers = sk_array_argument(fcinfo, 1, "buyer_ids", NULL);
    SkArray request_ids;

    if (has_sale_ids)
        arrays.sale_ids = sale_ids_argument(fcinfo, &buyers);
    arrays.tokens = sk_array_argument(fcinfo, 2, "tokens", &buyers);
    arrays.quantities = sk_array_argument(fcinfo, 3, "quantities", &buyers);
    request_ids = sk_array_argument(fcinfo, 4, "request_ids", &buyers);
    arrays.max_prices = sk_array_argument(fcinfo, 5, "max_prices", &buyers);
    return execute_arrays(fcinfo, SK_AS_ORDERS, &buyers, &request_ids, &arrays);
}

PG_FUNCTION_INFO_V1(seckill_execute_batch);
Datum
seckill_execute_batch(PG_FUNCTION_ARGS)
{
    sk_require_writable("seckill_execute_batch()");
    return execute_batch(fcinfo, false);
}

PG_FUNCTION_INFO_V1(seckill_execute_many);
Datum
seckill_execute_many(PG_FUNCTION_ARGS)
{
    sk_require_writable("seckill_execute_many()");
    return execute_batch(fcinfo, true);
}

/* seckill.offer(sale_ids, buyer_ids, quantities): no rows if it would have had to wait. */
PG_FUNCTION_INFO_V1(seckill_offer);
Datum
seckill_offer(PG_FUNCTION_ARGS)
{
    SkArray request_ids = {0};
    SkItemArrays arrays = {0};
    SkArray buyers;

    sk_require_writable("seckill_sweep()");
    buyers = sk_array_argument(fcinfo, 1, "buyer_ids", NULL);
    arrays.sale_ids = sale_ids_argument(fcinfo, &buyers);
    arrays.quantities = sk_array_argument(fcinfo, 2, "quantities", &buyers);
    return execute_arrays(fcinfo, SK_AS_OFFERS, &buyers, &request_ids, &arrays);
}
