/*
 * settle.c
 *    The frame shared by the functions that change an order, and its basket with it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "rules/settle.h"
#include "server/pause.h"
#include "server/standby.h"

/* Finds the buyer and the basket's items, with no lock. NULL if there is no such order. */
static const text *
peek(SkSettlement *settlement, SkOrderKey *key, SkBasket *basket)
{
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    const SkOrder *order = sk_orders_peek(&settlement->orders, *key, snapshot);

    *basket =
        order != NULL && order->basket_id != 0 ? sk_basket_of(order, snapshot) : (SkBasket){1, key};
    UnregisterSnapshot(snapshot);
    return order != NULL ? order->buyer : NULL;
}

static bool
read_items(SkSettlement *settlement, SkOrderKey key, SkBasket basket, const text *buyer)
{
    for (const SkOrderKey *item = basket.items; item < basket.items + basket.count; item++)
    {
        SkSale *sale = sk_sale_find(item->sale_id);
        SkOrder *order = NULL;

        if (sale != NULL &&
            !(sk_sale_is_staying(sale, &settlement->locks) &&
              sk_orders_find_to_change(&settlement->orders, sale, item->order_id, &order)))
            return false;
        if (order == NULL)
            continue;

        /* The buyer has been renamed since the peek, so these are the wrong locks. */
        if (sk_text_compare(order->buyer, buyer) != 0)
            return false;
        settlement->items[settlement->item_count++] = order;
        if (item->sale_id == key.sale_id)
            settlement->order = order;
    }
    settlement->is_whole = settlement->item_count == basket.count;
    return true;
}

/* Leaves settlement->order NULL if there is no such order, or it is not "owner"'s. */
static bool
find_order(SkSettlement *settlement, SkOrderKey key, const text *owner)
{
    int64 scope_ids[SK_MAX_BASKET_ITEMS];
    int scope_count = 0;
    SkBasket basket;
    const text *buyer = peek(settlement, &key, &basket);

    if (buyer == NULL || (owner != NULL && sk_text_compare(buyer, owner) != 0))
        return true;

    sk_sales_refresh();
    for (int i = 0; i < basket.count; i++)
    {
        const SkSale *sale = sk_sale_find(basket.items[i].sale_id);

        if (sale != NULL)
            scope_ids[scope_count++] = sale->scope->sale_id;
    }
    if (scope_count == 0)
        return true;

    sk_locks_take(&settlement->locks, scope_ids, scope_count, buyer, false);
    return !sk_sales_have_changed() && read_items(settlement, key, basket, buyer);
}

static bool
try_settling(SkSettlement *settlement, SkOrderKey key, const text *owner, SkSettleStep step,
             const void *argument)
{
    bool done;

    settlement->order = NULL;
    settlement->answer = NULL;
    settlement->item_count = 0;
    settlement->stock = (SkStock){.locks = &settlement->locks};
    sk_orders_open(&settlement->orders, &settlement->locks);

    done = find_order(settlement, key, owner) &&
           (settlement->order == NULL || step(settlement, argument));

    sk_stock_end(&settlement->stock);
    sk_orders_close(&settlement->orders, done);
    return done;
}

/* Claims these orders and the lanes for what is planned, and makes the moves. */
bool
sk_settlement_claim(SkSettlement *settlement, SkChange change, SkOrder *const *changed, int count)
{
    sk_pause_point("before_claim");
    if (!sk_stock_claim(&settlement->stock) ||
        !sk_orders_claim(&settlement->orders, changed, count) ||
        !sk_units_follow(&settlement->locks, change, changed, count))
        return false;
    sk_stock_write(&settlement->stock);
    return true;
}

/* Applies "step" to an order, which must be "owner"'s unless that is NULL. Returns the answer. */
text *
sk_settle(SkOrderKey key, const text *owner, SkSettleStep step, const void *argument)
{
    SkSettlement settlement = {0};

    while (
        !sk_locks_end_try(&settlement.locks, try_settling(&settlement, key, owner, step, argument)))
        ;
    if (settlement.order == NULL)
        return cstring_to_text("no_such_order");

    sk_await_standby_at_commit();
    return settlement.answer != NULL ? cstring_to_text(settlement.answer)
                                     : DatumGetTextPP(sk_state_text(settlement.order->state));
}

/*
 * The same for a caller who must not wait. Returns how many items there were, or 0 if the step
 * could not be taken or left an answer.
 */
int
sk_settle_if_free(SkOrderKey key, SkSettleStep step, const void *argument)
{
    SkSettlement settlement = {0};
    bool done;

    do
    {
        done = try_settling(&settlement, key, NULL, step, argument);
        sk_locks_release(&settlement.locks);
        CHECK_FOR_INTERRUPTS();
    } while (!done && !sk_locks_have_blocker(&settlement.locks));
    return done && settlement.order != NULL && settlement.answer == NULL ? settlement.item_count
                                                                         : 0;
}
