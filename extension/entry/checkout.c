/*
 * checkout.c
 *    seckill_checkout() and its batch: arguments in, rows out.
 */
#include "postgres.h"

#include "funcapi.h"

#include "entry/items.h"
#include "store/baskets.h"

/* Reads the items from "first" on. Returns what is wrong with them, or NULL. */
static const char *
read_items(const SkItemArrays *arrays, int first, SkRequest *basket)
{
    const char *fault = NULL;

    if (basket->item_count < 1 || basket->item_count > SK_MAX_BASKET_ITEMS)
        fault = psprintf("a basket must have 1 to %d items, not %d", SK_MAX_BASKET_ITEMS,
                         basket->item_count);

    for (int i = 0; i < basket->item_count; i++)
    {
        const char *problem = sk_item_read(arrays, first + i, &basket->items[i]);

        for (int j = 0; fault == NULL && problem == NULL && j < i; j++)
            if (basket->items[j].sale_id == basket->items[i].sale_id)
                problem = psprintf("sale %lld is item %d already",
                                   (long long) basket->items[i].sale_id, j + 1);
        if (fault == NULL && problem != NULL)
            fault = psprintf("item %d: %s", i + 1, problem);
    }
    return fault;
}

/* The rows of a batch start with the basket's number, and those of a single call do not. */
static Datum
check_out(FunctionCallInfo fcinfo, SkRequest *baskets, int count, bool is_batch)
{
    ReturnSetInfo *rows = (ReturnSetInfo *) fcinfo->resultinfo;

    InitMaterializedSRF(fcinfo, 0);
    sk_purchase(SK_AS_BASKETS, baskets, count);
    for (int i = 0; i < count; i++)
    {
        for (int j = 0; j < baskets[i].item_count; j++)
        {
            const SkItem *item = &baskets[i].items[j];
            bool is_bought = item->result == SK_OK || item->result == SK_REPLAYED;
            int64 basket_id = is_bought ? item->order->basket_id : 0;
            Datum values[4 + SK_OUTCOME_COLUMNS] = {Int32GetDatum(i + 1), Int32GetDatum(j + 1),
                                                    Int64GetDatum(item->sale_id)};
            bool nulls[4 + SK_OUTCOME_COLUMNS] = {false};

            sk_item_describe(item, values + 3, nulls + 3);
            values[3 + SK_OUTCOME_COLUMNS] = Int64GetDatum(basket_id);
            nulls[3 + SK_OUTCOME_COLUMNS] = basket_id == 0;
            tuplestore_putvalues(rows->setResult, rows->setDesc, values + !is_batch,
                                 nulls + !is_batch);
        }
    }
    return (Datum) 0;
}

/* sale_ids, quantities and tokens, from that argument on. */
static SkItemArrays
item_arguments(FunctionCallInfo fcinfo, int first, int max_prices)
{
    SkItemArrays arrays = {.sale_ids = sk_array_argument(fcinfo, first, "sale_ids", NULL)};

    arrays.quantities = sk_array_argument(fcinfo, first + 1, "quantities", &arrays.sale_ids);
    arrays.tokens = sk_array_argument(fcinfo, first + 2, "tokens", &arrays.sale_ids);
    arrays.max_prices = sk_array_argument(fcinfo, max_prices, "max_prices", &arrays.sale_ids);
    return arrays;
}

PG_FUNCTION_INFO_V1(seckill_checkout);
Datum
seckill_checkout(PG_FUNCTION_ARGS)
{
    SkItemArrays arrays;
    SkRequest basket;
    const char *fault;

    sk_require_writable("seckill_checkout()");
    arrays = item_arguments(fcinfo, 1, 5);
    basket = (SkRequest){.buyer = sk_buyer_argument(fcinfo, 0),
                         .request_id = sk_optional_text(fcinfo, 4),
                         .items = palloc(arrays.sale_ids.count * sizeof(SkItem)),
                         .item_count = arrays.sale_ids.count};
    sk_require_length(basket.request_id, SK_MAX_ID_BYTES, "request_id");
    fault = read_items(&arrays, 0, &basket);
    if (fault != NULL)
        SK_REJECT_ARGUMENT("sale_ids", errmsg("%s", fault));
    return check_out(fcinfo, &basket, 1, false);
}

PG_FUNCTION_INFO_V1(seckill_checkout_batch);
Datum
seckill_checkout_batch(PG_FUNCTION_ARGS)
{
    SkArray buyers, request_ids, owners;
    SkItemArrays arrays;
    SkRequest *baskets;
    SkItem *items;
    int end = 0;

    sk_require_writable("seckill_checkout_batch()");
    buyers = sk_array_argument(fcinfo, 0, "buyer_ids", NULL);
    request_ids = sk_array_argument(fcinfo, 1, "request_ids", &buyers);
    arrays = item_arguments(fcinfo, 3, 6);
    owners = sk_array_argument(fcinfo, 2, "baskets", &arrays.sale_ids);
    baskets = palloc(buyers.count * sizeof(SkRequest));
    items = palloc(arrays.sale_ids.count * sizeof(SkItem));

    for (int i = 0; i < buyers.count; i++)
    {
        int first = end;

        while (end < owners.count && sk_array_has(&owners, end) &&
               DatumGetInt32(owners.values[end]) == i + 1)
            end++;
        baskets[i] = (SkRequest){.buyer = sk_array_text(&buyers, i),
                                 .request_id = sk_array_text(&request_ids, i),
                                 .items = items + first,
                                 .item_count = end - first};
        baskets[i].is_invalid =
            read_items(&arrays, first, &baskets[i]) != NULL || !sk_request_is_valid(&baskets[i]);
    }
    if (end < arrays.sale_ids.count)
        SK_REJECT_ARGUMENT(
            "baskets",
            errmsg("baskets must give each item's position in buyer_ids, in ascending order"),
            errdetail("Element %d does not.", end + 1));
    return check_out(fcinfo, baskets, buyers.count, true);
}
