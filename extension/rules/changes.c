/*
 * changes.c
 *    Cancelling an order, extending its hold, and taking back some of its units.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "rules/changes.h"
#include "store/events.h"

static SkPlace
place_after(bool restock)
{
    return restock ? SK_UNITS_AVAILABLE : SK_UNITS_OUTSIDE;
}

/* A hold goes with its whole basket. A paid order goes alone. */
bool
sk_cancel(SkSettlement *settlement, const void *argument)
{
    const SkCancellation *cancellation = argument;
    SkState state = settlement->order->state;
    SkOrder **items = state == SK_HELD ? settlement->items : &settlement->order;
    int count = state == SK_HELD ? settlement->item_count : 1;
    bool restock = cancellation->restock && sk_units_can_restock(settlement->order);

    if (state == SK_CANCELLED || state == SK_EXPIRED ||
        (cancellation->has_condition && state != cancellation->if_state) ||
        (cancellation->if_payment_ref != NULL &&
         sk_text_compare(cancellation->if_payment_ref, settlement->order->payment_ref) != 0))
        return true;

    for (int i = 0; i < count; i++)
        sk_stock_plan(&settlement->stock, items[i]->sale, sk_order_live_units(items[i]),
                      state == SK_HELD ? SK_UNITS_HELD : SK_UNITS_SOLD, place_after(restock));
    if (!sk_settlement_claim(settlement, (SkChange){"cancelled", restock, 0}, items, count))
        return false;

    for (int i = 0; i < count; i++)
    {
        items[i]->state = SK_CANCELLED;
        items[i]->is_written_off = !restock;
        items[i]->expires_at = SK_NO_TIME;
        items[i]->cancelled_at = GetCurrentTimestamp();
        sk_orders_update(&settlement->orders, items[i]);
    }
    sk_events_record("cancelled", items, count);
    if (state == SK_CONFIRMED)
        *cancellation->sold_units = settlement->order->quantity - settlement->order->returned;
    return true;
}

bool
sk_extend(SkSettlement *settlement, const void *argument)
{
    TimestampTz expires_at = *(const TimestampTz *) argument;

    if (settlement->order->state != SK_HELD || settlement->order->expires_at == expires_at)
        return true;
    if (!sk_settlement_claim(settlement, (SkChange){0}, settlement->items, settlement->item_count))
        return false;

    for (int i = 0; i < settlement->item_count; i++)
    {
        settlement->items[i]->expires_at = expires_at;
        sk_orders_update(&settlement->orders, settlement->items[i]);
    }
    return true;
}

bool
sk_take_back(SkSettlement *settlement, const void *argument)
{
    const SkReturn *returned = argument;
    SkOrder *order = settlement->order;

    if (order->state != SK_CONFIRMED || returned->quantity > sk_order_live_units(order))
    {
        settlement->answer = order->state != SK_CONFIRMED ? "not_confirmed" : "too_many";
        return true;
    }

    sk_stock_plan(&settlement->stock, order->sale, returned->quantity, SK_UNITS_SOLD,
                  place_after(returned->restock));
    if (!sk_settlement_claim(
            settlement, (SkChange){"returned", returned->restock, returned->quantity}, &order, 1))
        return false;

    order->returned += returned->quantity;
    sk_orders_update(&settlement->orders, order);
    settlement->answer = "returned";
    return true;
}
