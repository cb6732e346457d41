/*
 * settle.h
 *    The frame shared by the functions that change an order, and its basket with it.
 */
#ifndef SECKILL_SETTLE_H
#define SECKILL_SETTLE_H

#include "rules/units.h"
#include "store/baskets.h"
#include "store/stock.h"

typedef struct SkSettlement
{
    SkLocks locks;
    SkOrders orders;
    SkStock stock;
    SkOrder *order;                      /* the one that was named */
    SkOrder *items[SK_MAX_BASKET_ITEMS]; /* of its basket, or itself alone */
    int item_count;
    bool is_whole;      /* no item has gone with a dropped sale */
    const char *answer; /* if it is left NULL, the order's state afterwards */
} SkSettlement;

/* Runs under the buyer's locks. Returns false, with nothing written, to be tried again. */
typedef bool (*SkSettleStep)(SkSettlement *settlement, const void *argument);

extern text *sk_settle(SkOrderKey key, const text *owner, SkSettleStep step, const void *argument);
extern int sk_settle_if_free(SkOrderKey key, SkSettleStep step, const void *argument);
extern bool sk_settlement_claim(SkSettlement *settlement, SkChange change, SkOrder *const *changed,
                                int count);

#endif
