/*
 * units.h
 *    What the engine asks of seats and vouchers.
 */
#ifndef SECKILL_UNITS_H
#define SECKILL_UNITS_H

#include "store/orders.h"

/* What is about to happen to some orders, as seckill.follow_orders() takes it. */
typedef struct SkChange
{
    const char *name; /* NULL if it is nothing to their units */
    bool restock;
    int32 returned; /* or 0 if it is about all their units */
} SkChange;

extern bool sk_units_follow(SkLocks *locks, SkChange change, SkOrder *const *orders, int count);
extern bool sk_units_are_lost(const SkOrder *expired);
extern bool sk_units_can_restock(const SkOrder *order);

#endif
