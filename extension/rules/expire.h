/*
 * expire.h
 *    Puts the units of lapsed holds back on sale.
 */
#ifndef SECKILL_EXPIRE_H
#define SECKILL_EXPIRE_H

#include "store/orders.h"

extern int64 sk_expire(const int64 *sale_id, int max_orders);
extern int64 sk_expire_holds(SkDueHold *holds, int count, TimestampTz now);

#endif
