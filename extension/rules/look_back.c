/*
 * look_back.c
 *    The second step of a purchase: under the buyers' locks, the orders that they have already.
 */
#include "postgres.h"

#include "rules/batch.h"
#include "server/pause.h"
#include "shmem/filter.h"
#include "store/baskets.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static const SkRequest *
request_of(const SkBatchItem *item)
{
    return item->request->request;
}

/* The hash is of the scope too. */
static int
compare_in_scope(const SkBatchItem *a, const SkBatchItem *b)
{
    if (a->buyer_hash != b->buyer_hash)
        return COMPARE(a->buyer_hash, b->buyer_hash);
    if (a->sale->scope != b->sale->scope)
        return COMPARE(a->sale->scope->sale_id, b->sale->scope->sale_id);
    return sk_text_compare(request_of(a)->buyer, request_of(b)->buyer);
}

static int
compare_items(const void *left, const void *right)
{
    const SkBatchItem *a = *(SkBatchItem *const *) left;
    const SkBatchItem *b = *(SkBatchItem *const *) right;
    int order = compare_in_scope(a, b);

    if (order == 0)
        order = COMPARE(a->sale->sale_id, b->sale->sale_id);
    return order != 0 ? order
                      : sk_text_compare(request_of(a)->request_id, request_of(b)->request_id);
}

/* A plain purchase's key is the buyer's own in that sale. */
static void
link_items(SkBatch *batch)
{
    SkBatchItem **sorted = palloc(batch->item_count * sizeof(SkBatchItem *));

    for (int i = 0; i < batch->item_count; i++)
        sorted[i] = &batch->items[i];
    qsort(sorted, batch->item_count, sizeof(SkBatchItem *), compare_items);

    for (int i = 1; i < batch->item_count; i++)
    {
        SkBatchItem *previous = sorted[i - 1];
        SkBatchItem *item = sorted[i];

        if (compare_in_scope(previous, item) != 0)
            continue;
        item->first_in_scope = previous->first_in_scope;
        if (item->sale == previous->sale)
            item->first_in_sale = previous->first_in_sale;
        if (batch->way != SK_AS_BASKETS && compare_items(&previous, &item) == 0)
            item->request->first = previous->request->first;
    }
}

static int
compare_baskets(const void *left, const void *right)
{
    const SkRequest *a = (*(SkBatchRequest *const *) left)->request;
    const SkRequest *b = (*(SkBatchRequest *const *) right)->request;
    int order = sk_text_compare(a->buyer, b->buyer);

    return order != 0 ? order : sk_text_compare(a->request_id, b->request_id);
}

/* A basket's key is the buyer's own in all sales. */
static void
link_baskets(SkBatch *batch)
{
    SkBatchRequest **sorted = palloc(batch->request_count * sizeof(SkBatchRequest *));

    for (int i = 0; i < batch->request_count; i++)
        sorted[i] = &batch->requests[i];
    qsort(sorted, batch->request_count, sizeof(SkBatchRequest *), compare_baskets);

    for (int i = 1; i < batch->request_count; i++)
        if (compare_baskets(&sorted[i - 1], &sorted[i]) == 0)
            sorted[i]->first = sorted[i - 1]->first;
}

static bool
read_basket(SkOrders *orders, SkTable *baskets, SkBatchRequest *request)
{
    SkWon *won = &request->won_before;
    SkBasket basket;

    if (!sk_basket_find_by_request(baskets, orders->locks, request->request->buyer,
                                   request->request->request_id, &basket))
        return false;

    won->orders = palloc(basket.count * sizeof(SkOrder *));
    for (int i = 0; i < basket.count; i++)
    {
        SkSale *sale = sk_sale_find(basket.items[i].sale_id);

        if (sale == NULL)
            continue;
        sk_orders_scan_id(orders, basket.items[i]);
        if (!sk_orders_next(orders, sale, &won->orders[won->count]))
            return false;
        won->count += won->orders[won->count] != NULL;
    }
    return true;
}

static bool
read_baskets(SkBatch *batch, SkOrders *orders)
{
    SkTable *baskets = sk_baskets_open(AccessShareLock);
    bool done = true;

    link_baskets(batch);
    for (int i = 0; done && i < batch->request_count; i++)
    {
        SkBatchRequest *request = &batch->requests[i];

        if (request->first == request && request->request->request_id != NULL)
            done = read_basket(orders, baskets, request);
    }
    sk_table_close(baskets);
    return done;
}

/* Without a limit there is nothing to read, but a tally from the days of one must be kept up. */
static bool
read_sale(SkOrders *orders, SkBatchItem *item)
{
    SkSale *sale = item->sale->sale;
    SkTally *tally;

    if (item->has_read_sale)
        return true;
    item->has_read_sale = true;
    if (sale->settings.per_buyer > 0 || sale->scope->settings.per_buyer > 0)
        return sk_holding_in_sale(orders, sale, request_of(item)->buyer, &item->holding_before);

    item->holding_before.has_orders = true;
    return sk_tally_read(&orders->tallies, sale->sale_id, request_of(item)->buyer, &tally);
}

static bool
read_group(SkOrders *orders, SkBatchItem *item)
{
    SkBatchSale *group = item->sale->scope;

    if (item->has_read_group || !group->sale->settings.is_group ||
        group->sale->settings.per_buyer == 0)
        return true;
    item->has_read_group = true;
    if (group->member_ids == NULL)
        group->member_ids = sk_sale_ids_in(group->sale, &group->member_count);
    return sk_holding_in_sales(orders, group->member_ids, group->member_count,
                               request_of(item)->buyer, &item->group_units_before);
}

static bool
read_request(SkOrders *orders, SkBatchItem *item)
{
    const SkRequest *request = request_of(item);
    SkWon *won = &item->request->first->won_before;

    if (request->request_id == NULL || won->count > 0 ||
        !item->first_in_sale->holding_before.has_orders)
        return true;

    won->orders = palloc(sizeof(SkOrder *));
    sk_orders_scan_buyer(orders, item->sale->sale_id, request->buyer, request->request_id);
    if (!sk_orders_next(orders, item->sale->sale, won->orders))
        return false;
    won->count = won->orders[0] != NULL;
    return true;
}

/* Returns false if an open transaction is changing some buyer's orders. */
bool
sk_batch_look_back(SkBatch *batch, SkOrders *orders)
{
    if (batch->item_count > 1)
        link_items(batch);
    if (batch->way == SK_AS_BASKETS && !read_baskets(batch, orders))
        return false;

    for (SkBatchItem *item = batch->items; item < batch->items + batch->item_count; item++)
        if (item->looks_back &&
            !sk_filter_rules_out(&item->sale->scope->sale->slot, item->buyer_hash) &&
            !(read_sale(orders, item->first_in_sale) && read_group(orders, item->first_in_scope) &&
              read_request(orders, item)))
            return false;

    sk_pause_point("after_look_back");
    return true;
}
