/*
 * baskets.h
 *    Reads and writes seckill.baskets, which says what was bought together.
 */
#ifndef SECKILL_BASKETS_H
#define SECKILL_BASKETS_H

#include "store/orders.h"

#define SK_MAX_BASKET_ITEMS 50

typedef struct SkBasket
{
    int count; /* 0 if there is no such basket */
    SkOrderKey *items;
} SkBasket;

extern SkTable *sk_baskets_open(LOCKMODE mode);
extern bool sk_basket_find_by_request(SkTable *baskets, SkLocks *locks, const text *buyer,
                                      const text *request_id, SkBasket *basket);
extern SkBasket sk_basket_of(const SkOrder *order, Snapshot snapshot);
extern void sk_baskets_insert(SkOrder *const *orders, int count);

#endif
