/*
 * ledger.h
 *    Asks the ledger, whose rules are SQL.
 */
#ifndef SECKILL_LEDGER_H
#define SECKILL_LEDGER_H

#include "store/orders.h"

/* Each may be NULL. */
typedef struct SkPayment
{
    const text *reference;
    Numeric amount;
    const text *currency;
} SkPayment;

/* This one runs during a try. */
extern bool sk_ledger_may_buy(const SkOrder *order, const SkPayment *payment);

/* These run after the try that changed the order. */
extern void sk_ledger_book_payment(SkOrderKey key, const SkPayment *payment, const char *outcome);
extern void sk_ledger_book_cancellation(SkOrderKey key, int32 units, bool refund);

#endif
