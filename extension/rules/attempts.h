/*
 * attempts.h
 *    Holds buyers to max_attempts.
 */
#ifndef SECKILL_ATTEMPTS_H
#define SECKILL_ATTEMPTS_H

#include "store/sale.h"

extern bool sk_attempt_is_allowed(const SkSale *scope, const text *buyer, uint64 buyer_hash,
                                  SkActivity activity, TimestampTz now);

#endif
