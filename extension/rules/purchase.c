/*
 * purchase.c
 *    Decides a batch of requests to buy. A single call is a batch of one, and a plain purchase is
 *    a basket of one item.
 *
 * One try goes:
 *
 *    screen        the sales' rules, the sold-out bits and the buyer filter, all from memory
 *    look back     under the buyers' locks, read the orders that they have already
 *    allot         decide the requests in array order, against the stock that the lanes show
 *    record        one decrement for each sale and cap, and one multi-row insert
 *
 * A batch of losers ends after the first step, having locked, read and written nothing.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "rules/batch.h"
#include "rules/line.h"
#include "rules/purchase.h"
#include "rules/units.h"
#include "server/standby.h"
#include "shmem/filter.h"
#include "store/baskets.h"
#include "store/events.h"
#include "store/order_ids.h"

/* Lowers "available" for each sale whose lanes have less than was wanted. Returns whether any. */
static bool
find_shortages(SkBatch *batch, SkStock *stock, bool *is_gone)
{
    bool is_short = false;
    ListCell *cell;

    foreach (cell, batch->sales)
    {
        SkBatchSale *sale = lfirst(cell);
        const SkSurvey *survey;

        if (sale->wanted == 0 || sale->available != SK_EVERY_UNIT)
            continue;
        survey = sk_stock_look(stock, sale->sale, sale->wanted);
        *is_gone |= survey->is_gone;
        if (survey->available < sale->wanted)
        {
            sale->available = survey->available;
            is_short = true;
        }
    }
    return is_short;
}

/* Units that those who wait could be offered are not there for anyone else. */
static bool
find_units_kept(SkBatch *batch)
{
    bool is_kept = false;
    ListCell *cell;

    foreach (cell, batch->sales)
    {
        SkBatchSale *sale = lfirst(cell);

        if (batch->way == SK_AS_OFFERS || sale->wanted == 0 || sale->available == 0 ||
            sale->sale->settings.is_group || sale->has_asked_line)
            continue;
        sale->has_asked_line = true;
        if (sk_line_comes_first(sale->sale))
        {
            sale->available = 0;
            is_kept = true;
        }
    }
    return is_kept;
}

/* A bit was read before the buyers' orders. It counts only if it has stayed set since. */
static bool
bits_still_hold(const SkBatch *batch)
{
    ListCell *cell;

    foreach (cell, batch->sales)
    {
        const SkBatchSale *sale = lfirst(cell);

        if (sale->bit.is_set && sale->scope->needs_lock &&
            sk_slot_read_bit(&sale->sale->slot).generation != sale->bit.generation)
            return false;
    }
    return true;
}

static bool
has_won(const SkBatchRequest *request)
{
    return request->items[0].item->result == SK_OK;
}

/* A basket is paid as one, so if any item has a hold, all have the shortest. 0 if none has. */
static int64
hold_us_for(const SkBatch *batch, const SkBatchRequest *request)
{
    int64 shortest = 0;

    for (int i = 0; i < request->request->item_count; i++)
    {
        const SkSettings *rules = &request->items[i].sale->scope->sale->settings;
        int64 hold_us = batch->way == SK_AS_OFFERS ? rules->offer_hold_us : rules->hold_us;

        if (hold_us > 0 && (shortest == 0 || hold_us < shortest))
            shortest = hold_us;
    }
    return shortest;
}

/* Fills in the winners' orders but for their ids, and plans their units. Returns how many. */
static int
plan(SkBatch *batch, SkStock *stock, SkOrder **won)
{
    TimestampTz now = GetCurrentTimestamp();
    int count = 0;

    for (int i = 0; i < batch->request_count; i++)
    {
        const SkBatchRequest *request = &batch->requests[i];
        int64 hold_us = has_won(request) ? hold_us_for(batch, request) : 0;

        for (int j = 0; has_won(request) && j < request->request->item_count; j++)
        {
            SkOrder *order = won[count++] = request->new_orders[j];

            order->state = hold_us > 0 ? SK_HELD : SK_CONFIRMED;
            order->is_offer = batch->way == SK_AS_OFFERS;
            order->created_at = now;
            order->expires_at = hold_us > 0 ? now + hold_us : SK_NO_TIME;
            order->paid_at = order->cancelled_at = SK_NO_TIME;
            sk_stock_plan(stock, order->sale, order->quantity, SK_UNITS_AVAILABLE,
                          hold_us > 0 ? SK_UNITS_HELD : SK_UNITS_SOLD);
        }
    }
    return count;
}

/* False if the seats or vouchers that the winners need are in use. */
static bool
record(SkBatch *batch, SkOrders *orders, SkStock *stock, SkOrder **won, int count)
{
    SkBatchItem *end = batch->items + batch->item_count;

    /* A basket is known by the id of its first order. */
    for (SkBatchItem *item = batch->items; item < end; item++)
    {
        if (!has_won(item->request))
            continue;
        item->order->order_id = sk_order_id_next(orders, item->order->sale);
        if (batch->way == SK_AS_BASKETS)
            item->order->basket_id = item->request->new_orders[0]->order_id;
    }
    if (!sk_units_follow(&batch->locks, (SkChange){.name = "created"}, won, count))
        return false;

    sk_stock_write(stock);
    sk_orders_insert(orders, won, count);
    if (batch->way == SK_AS_BASKETS)
        sk_baskets_insert(won, count);

    for (SkBatchItem *item = batch->items; item < end; item++)
        if (has_won(item->request))
            sk_filter_add(item->buyer_hash);
    sk_events_record("created", won, count);
    return true;
}

static bool
sell(SkBatch *batch, SkOrders *orders)
{
    SkOrder **won = palloc(batch->item_count * sizeof(SkOrder *));
    SkStock stock = {.locks = &batch->locks};
    bool is_gone = false;
    bool done;
    int count;

    /* Each round finds at least one more sale that is short, so few are needed. */
    do
        sk_batch_allot(batch);
    while (find_shortages(batch, &stock, &is_gone) || find_units_kept(batch));

    count = plan(batch, &stock, won);
    done = !is_gone && bits_still_hold(batch) && sk_stock_claim(&stock);
    if (done && count > 0)
        done = record(batch, orders, &stock, won, count);
    sk_stock_end(&stock);
    return done;
}

static void
take_locks(SkBatch *batch)
{
    int64 *scope_ids = palloc(list_length(batch->sales) * sizeof(int64));
    const SkRequest *first = batch->requests[0].request;
    bool is_alone = batch->request_count == 1;
    int count = 0;
    ListCell *cell;

    foreach (cell, batch->sales)
        if (((SkBatchSale *) lfirst(cell))->needs_lock)
            scope_ids[count++] = ((SkBatchSale *) lfirst(cell))->sale_id;
    sk_locks_take(&batch->locks, scope_ids, count, is_alone ? first->buyer : NULL,
                  batch->way == SK_AS_BASKETS && (!is_alone || first->request_id != NULL));
}

static bool
try_batch(SkBatch *batch)
{
    SkOrders orders;
    bool done;

    for (SkBatchRequest *it = batch->requests; it < batch->requests + batch->request_count; it++)
    {
        it->first = it;
        it->won_before = (SkWon){0};
    }

    sk_sales_refresh();
    if (!sk_batch_screen(batch))
    {
        sk_batch_allot(batch);
        return true;
    }

    sk_orders_open(&orders, &batch->locks);
    take_locks(batch);
    done = !sk_sales_have_changed() && sk_batch_look_back(batch, &orders) && sell(batch, &orders);
    sk_orders_close(&orders, done);
    return done;
}

static void
count_results(SkBatch *batch, const SkRequest *requests, int count)
{
    SkBatchSale *sale = NULL;
    ListCell *cell;

    for (const SkRequest *request = requests; request < requests + count; request++)
    {
        for (const SkItem *it = request->items; it < request->items + request->item_count; it++)
        {
            if (sale == NULL || sale->sale_id != it->sale_id)
                sale = sk_batch_sale(batch, it->sale_id);
            sale->calls[it->result]++;
        }
    }

    foreach (cell, batch->sales)
    {
        sale = lfirst(cell);
        if (sale->sale != NULL)
            sk_slot_count_calls(&sale->sale->slot, sale->calls);
        else
        {
            SkSlotRef unknown = {.key = sk_sale_key(0)};

            unknown.key.is_unknown = 1;
            sk_slot_claim(&unknown);
            sk_slot_count_calls(&unknown, sale->calls);
        }
    }
}

static void
begin_batch(SkBatch *batch, SkRequest *requests, int count)
{
    int item_count = 0;
    SkOrder **new_orders;
    SkOrder *orders;

    for (int i = 0; i < count; i++)
        item_count += requests[i].item_count;
    batch->requests = palloc(count * sizeof(SkBatchRequest));
    batch->items = palloc(item_count * sizeof(SkBatchItem));
    orders = palloc(item_count * sizeof(SkOrder));
    new_orders = palloc(item_count * sizeof(SkOrder *));

    for (SkRequest *asked = requests; asked < requests + count; asked++)
    {
        SkBatchRequest *request = &batch->requests[batch->request_count];

        for (int i = 0; asked->is_invalid && i < asked->item_count; i++)
            asked->items[i].result = SK_INVALID;
        if (asked->is_invalid)
            continue;

        batch->request_count++;
        request->request = asked;
        request->items = &batch->items[batch->item_count];
        request->new_orders = &new_orders[batch->item_count];
        for (int i = 0; i < asked->item_count; i++)
        {
            request->items[i].item = &asked->items[i];
            request->items[i].request = request;
            request->items[i].is_over_rate = false;
            request->items[i].order = request->new_orders[i] = &orders[batch->item_count++];
        }
    }
}

static bool
try_until_answered(SkBatch *batch, const SkRequest *requests, int count, bool may_wait)
{
    while (!try_batch(batch))
    {
        if (!may_wait && sk_locks_have_blocker(&batch->locks))
        {
            sk_locks_release(&batch->locks);
            return false;
        }
        sk_locks_end_try(&batch->locks, false);

        /* The sale may have ended during the wait. */
        batch->tried_at = GetCurrentTimestamp();
    }

    if (batch->way != SK_AS_OFFERS)
        count_results(batch, requests, count);
    sk_locks_release(&batch->locks);
    return true;
}

/* Others may be waiting for the rows that were swept, so rather than wait the refusals stand. */
static void
try_after_sweep(SkBatch *batch, const SkRequest *requests, int count)
{
    SkItem *refused = palloc(batch->item_count * sizeof(SkItem));

    for (int i = 0; i < batch->item_count; i++)
        refused[i] = *batch->items[i].item;
    batch->tried_at = GetCurrentTimestamp();
    if (try_until_answered(batch, requests, count, false))
        return;
    for (int i = 0; i < batch->item_count; i++)
        *batch->items[i].item = refused[i];
}

/*
 * Answers every item, and returns true. Offers alone do not wait: if an open transaction is in
 * their way, nothing is written and this returns false.
 */
bool
sk_purchase(SkWay way, SkRequest *requests, int count)
{
    SkBatch batch = {.way = way, .called_at = GetCurrentTimestamp()};

    begin_batch(&batch, requests, count);
    batch.tried_at = batch.called_at;
    if (!try_until_answered(&batch, requests, count, way != SK_AS_OFFERS))
        return false;
    if (way != SK_AS_OFFERS && sk_sweep_for_buyers(requests, count))
        try_after_sweep(&batch, requests, count);

    for (int i = 0; i < batch.item_count; i++)
        if (batch.items[i].item->order != NULL && batch.items[i].item->result != SK_OK)
            sk_await_standby_at_commit();
    return true;
}
