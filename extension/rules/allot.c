/*
 * allot.c
 *    The third step of a purchase: every request's answer, as if they came one by one.
 *
 * This touches nothing but the batch, so it can be run again when a sale turns out to be short.
 */
#include "postgres.h"

#include "rules/batch.h"

static void
answer(SkBatchItem *item, SkResult result, const SkOrder *order)
{
    item->item->result = result;
    item->item->order = order;
}

static const SkOrder *
order_for(const SkWon *won, const SkItem *item)
{
    for (int i = 0; i < won->count; i++)
        if (won->orders[i]->sale->sale_id == item->sale_id &&
            won->orders[i]->quantity == item->quantity)
            return won->orders[i];
    return NULL;
}

/* The items of a sale that has been dropped since are left out of the comparison. */
static void
replay(SkBatchRequest *request, const SkWon *won)
{
    SkBatchItem *end = request->items + request->request->item_count;
    int asked = 0;
    int matched = 0;

    for (SkBatchItem *item = request->items; item < end; item++)
    {
        asked += item->refusal != SK_NO_SUCH_SALE;
        matched += order_for(won, item->item) != NULL;
    }
    for (SkBatchItem *item = request->items; item < end; item++)
    {
        if (item->refusal == SK_NO_SUCH_SALE)
            answer(item, SK_NO_SUCH_SALE, NULL);
        else if (matched == asked && matched == won->count)
            answer(item, SK_REPLAYED, order_for(won, item->item));
        else
            answer(item, SK_REQUEST_CONFLICT, NULL);
    }
}

/* What is left for an item, whose wish is noted so that the lanes can be asked for it. */
static int64
left_in(SkBatchSale *sale, int32 quantity)
{
    sale->wanted = Max(sale->wanted, sale->taken + quantity);
    return sale->available - sale->taken;
}

/* The order of these tests is the order of precedence among results. */
static SkResult
decide(const SkBatch *batch, const SkBatchItem *item)
{
    SkBatchSale *sale = item->sale;
    int32 quantity = item->item->quantity;
    int64 left;

    if (item->refusal != SK_OK)
        return item->refusal;
    if (sk_sale_passes_limit(sale->sale, item->first_in_sale->holding.live_units + quantity) ||
        (sale->scope != sale &&
         sk_sale_passes_limit(sale->scope->sale, item->first_in_scope->group_units + quantity)))
        return SK_LIMIT_REACHED;

    /* Where one of the two is empty, the other's lanes need not be read. */
    left = sale->cap != NULL && sale->cap->available == 0 ? 0 : left_in(sale, quantity);
    if (sale->cap != NULL && left > 0)
    {
        int64 left_in_cap = left_in(sale->cap, quantity);

        left = Min(left, left_in_cap);
    }
    if (left >= quantity)
        return SK_OK;
    if (sale->scope->sale->settings.allocation == SK_DRAW && batch->way != SK_AS_OFFERS)
        return SK_ENTRY_REQUIRED;
    return left == 0 ? SK_SOLD_OUT : SK_INSUFFICIENT_STOCK;
}

static void
count_units(SkBatchItem *item, int64 units)
{
    item->sale->taken += units;
    if (item->sale->cap != NULL)
        item->sale->cap->taken += units;
    item->first_in_sale->holding.live_units += units;
    item->first_in_scope->group_units += units;
}

static void
allot_request(const SkBatch *batch, SkBatchRequest *request)
{
    const SkRequest *asked = request->request;
    SkBatchItem *end = request->items + asked->item_count;
    bool is_whole = true;

    for (SkBatchItem *item = request->items; item < end; item++)
    {
        SkResult result = decide(batch, item);

        answer(item, result,
               result == SK_LIMIT_REACHED ? item->first_in_sale->holding.latest_live : NULL);
        if (result == SK_OK)
            count_units(item, item->item->quantity);
        is_whole &= result == SK_OK;
    }

    for (SkBatchItem *item = request->items; item < end; item++)
    {
        if (is_whole)
        {
            *item->order = (SkOrder){.sale = item->sale->sale,
                                     .quantity = item->item->quantity,
                                     .buyer = asked->buyer,
                                     .request_id = asked->request_id};
            item->item->order = item->first_in_sale->holding.latest_live = item->order;
        }
        else if (item->item->result == SK_OK)
        {
            count_units(item, -(int64) item->item->quantity);
            answer(item, SK_NOT_BOUGHT, NULL);
        }
    }
    if (is_whole && asked->request_id != NULL)
        request->first->won = (SkWon){request->new_orders, asked->item_count};
}

/* Answers every item as if each sale had its "available" units. */
void
sk_batch_allot(SkBatch *batch)
{
    SkBatchRequest *end = batch->requests + batch->request_count;
    ListCell *cell;

    foreach (cell, batch->sales)
        ((SkBatchSale *) lfirst(cell))->wanted = ((SkBatchSale *) lfirst(cell))->taken = 0;
    for (SkBatchItem *item = batch->items; item < batch->items + batch->item_count; item++)
    {
        item->holding = item->holding_before;
        item->group_units = item->group_units_before;
        item->request->won = item->request->won_before;
    }

    for (SkBatchRequest *request = batch->requests; request < end; request++)
    {
        if (request->first->won.count > 0)
            replay(request, &request->first->won);
        else
            allot_request(batch, request);
    }
}
