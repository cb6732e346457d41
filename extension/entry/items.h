/*
 * items.h
 *    A purchase's items from SQL's arrays, and their answers as columns.
 */
#ifndef SECKILL_ITEMS_H
#define SECKILL_ITEMS_H

#include "entry/arguments.h"
#include "rules/purchase.h"

/* result, order_id, state, expires_at */
#define SK_OUTCOME_COLUMNS 4

/* Arrays of one length. Without "sale_ids" every item is of "sale_id". */
typedef struct SkItemArrays
{
    int64 sale_id;
    SkArray sale_ids;
    SkArray quantities;
    SkArray tokens;
    SkArray max_prices;
} SkItemArrays;

extern const char *sk_item_read(const SkItemArrays *arrays, int i, SkItem *item);
extern const char *sk_item_fault(const SkItem *item);
extern bool sk_request_is_valid(const SkRequest *request);
extern void sk_item_describe(const SkItem *item, Datum values[SK_OUTCOME_COLUMNS],
                             bool nulls[SK_OUTCOME_COLUMNS]);

#endif
