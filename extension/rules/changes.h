/*
 * changes.h
 *    The steps for sk_settle() that change an order after its purchase.
 */
#ifndef SECKILL_CHANGES_H
#define SECKILL_CHANGES_H

#include "rules/ledger.h"
#include "rules/settle.h"

typedef struct SkNotice
{
    SkPayment payment;
    const char **outcome; /* set if the ledger has to book the payment */
} SkNotice;

typedef struct SkCancellation
{
    bool restock;
    bool has_condition;
    SkState if_state;
    const text *if_payment_ref; /* or NULL */
    int32 *sold_units;          /* set if a confirmed order is cancelled */
} SkCancellation;

typedef struct SkReturn
{
    int32 quantity;
    bool restock;
} SkReturn;

/* The argument is an SkNotice, an SkCancellation, the new TimestampTz, and an SkReturn. */
extern bool sk_confirm(SkSettlement *settlement, const void *argument);
extern bool sk_cancel(SkSettlement *settlement, const void *argument);
extern bool sk_extend(SkSettlement *settlement, const void *argument);
extern bool sk_take_back(SkSettlement *settlement, const void *argument);

#endif
