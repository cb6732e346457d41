/*
 * items.c
 *    A purchase's items from SQL's arrays, and their answers as columns.
 */
#include "postgres.h"

#include "entry/items.h"

/* What is wrong with an item, or NULL. */
const char *
sk_item_fault(const SkItem *item)
{
    if (item->quantity < 1)
        return "quantity must be at least 1";
    if (item->max_price != NULL && numeric_is_nan(item->max_price))
        return "max_price must be a number";
    return NULL;
}

/* Returns what is wrong with it, or NULL. */
const char *
sk_item_read(const SkItemArrays *arrays, int i, SkItem *item)
{
    *item = (SkItem){
        .sale_id = arrays->sale_id, .quantity = 1, .token = sk_array_text(&arrays->tokens, i)};
    if (arrays->quantities.values != NULL)
        item->quantity =
            arrays->quantities.nulls[i] ? 0 : DatumGetInt32(arrays->quantities.values[i]);
    if (sk_array_has(&arrays->max_prices, i))
        item->max_price = DatumGetNumeric(arrays->max_prices.values[i]);

    if (sk_array_has(&arrays->sale_ids, i))
        item->sale_id = DatumGetInt64(arrays->sale_ids.values[i]);
    else if (arrays->sale_ids.values != NULL)
        return "sale_id must not be null";
    return sk_item_fault(item);
}

/* Of its buyer and its key. */
bool
sk_request_is_valid(const SkRequest *request)
{
    return request->buyer != NULL && sk_length_fits(request->buyer, SK_MAX_ID_BYTES) &&
           sk_length_fits(request->request_id, SK_MAX_ID_BYTES);
}

void
sk_item_describe(const SkItem *item, Datum values[SK_OUTCOME_COLUMNS],
                 bool nulls[SK_OUTCOME_COLUMNS])
{
    const SkOrder *order = item->order;

    values[0] = sk_result_text(item->result);
    nulls[0] = false;
    nulls[1] = nulls[2] = order == NULL;
    nulls[3] = order == NULL || order->expires_at == SK_NO_TIME;
    if (order != NULL)
    {
        values[1] = Int64GetDatum(order->order_id);
        values[2] = sk_state_text(order->state);
        values[3] = TimestampTzGetDatum(order->expires_at);
    }
}
