/*
 * orders.h
 *    Reads and writes seckill.order_data.
 */
#ifndef SECKILL_ORDERS_H
#define SECKILL_ORDERS_H

#include "utils/numeric.h"

#include "store/sale.h"
#include "store/tallies.h"

typedef struct SkOrder
{
    SkSale *sale;
    int64 order_id;
    int64 basket_id; /* 0 if it is in none */
    int32 quantity;
    int32 returned;
    SkState state;
    bool is_written_off;
    bool is_offer; /* known only in a new order */
    TimestampTz created_at;
    TimestampTz expires_at; /* these three may be SK_NO_TIME */
    TimestampTz paid_at;
    TimestampTz cancelled_at;
    const text *buyer;
    const text *request_id;  /* or NULL */
    const text *payment_ref; /* or NULL */
    const void *units;       /* a text[] of the labels that its buyer may see, or NULL */

    /* The rest is private to orders.c, and zero in a new order. */
    SkRow row;
    int32 units_as_read;
} SkOrder;

typedef struct SkOrderKey
{
    int64 sale_id;
    int64 order_id;
} SkOrderKey;

/* The orders as one try sees them. */
typedef struct SkOrders
{
    SkLocks *locks;
    SkTable *table;
    SkTallies tallies;
} SkOrders;

extern void sk_orders_open(SkOrders *orders, SkLocks *locks);
extern void sk_orders_close(SkOrders *orders, bool done);

/*
 * These need the buyer's lock. They return false, with the try blocked, if an open transaction is
 * changing what they were asked for. *order is NULL if there is none, or no more.
 */
extern void sk_orders_scan_buyer(SkOrders *orders, int64 sale_id, const text *buyer,
                                 const text *request_id);
extern void sk_orders_scan_id(SkOrders *orders, SkOrderKey key);
extern bool sk_orders_next(SkOrders *orders, SkSale *sale, SkOrder **order);
extern bool sk_orders_find_to_change(SkOrders *orders, SkSale *sale, int64 order_id,
                                     SkOrder **order);

/* And so do these. */
extern bool sk_orders_claim(SkOrders *orders, SkOrder *const *changed, int count);
extern void sk_orders_update(SkOrders *orders, SkOrder *order);
extern void sk_orders_insert(SkOrders *orders, SkOrder *const *new_orders, int count);

/* These need nothing. */
extern Numeric sk_order_price(const SkOrder *order);
extern const text *sk_order_currency(const SkOrder *order);
extern SkOrder *sk_orders_peek(SkOrders *orders, SkOrderKey key, Snapshot snapshot);
extern bool sk_orders_have_ids(SkOrders *orders, int64 sale_id, int64 first, int64 last,
                               int64 *highest);

typedef struct SkDueHold
{
    SkOrderKey key;
    bool is_in_basket;
} SkDueHold;

extern SkTable *sk_holds_scan(TimestampTz due_by);
extern bool sk_holds_next(SkTable *holds, SkDueHold *hold);
extern TimestampTz sk_holds_next_due(void);

typedef void (*SkBuyerVisitor)(const text *buyer, const void *argument);

extern bool sk_orders_visit_buyers(SkOrderKey *from, int *budget, SkBuyerVisitor visit,
                                   const void *argument);

/* The units that it keeps from the stock, and that count towards the limit. */
static inline int32
sk_order_live_units(const SkOrder *order)
{
    return order->state == SK_HELD || order->state == SK_CONFIRMED
               ? order->quantity - order->returned
               : 0;
}

#endif
