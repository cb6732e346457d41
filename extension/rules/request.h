/*
 * request.h
 *    What a buyer asks for, and is answered.
 */
#ifndef SECKILL_REQUEST_H
#define SECKILL_REQUEST_H

#include "utils/numeric.h"

#include "store/orders.h"

/* Some units of one sale: a plain purchase, or an item of a basket. */
typedef struct SkItem
{
    int64 sale_id;
    int32 quantity;
    const text *token; /* or NULL */
    Numeric max_price; /* or NULL */

    SkResult result;
    const SkOrder *order; /* or NULL */
} SkItem;

/* What one buyer wants, all or nothing. */
typedef struct SkRequest
{
    const text *buyer;
    const text *request_id; /* or NULL */
    SkItem *items;
    int item_count;
    bool is_invalid; /* it is counted, answered so, and passed over */
} SkRequest;

typedef enum SkWay
{
    SK_AS_ORDERS, /* of one item each */
    SK_AS_BASKETS,
    SK_AS_OFFERS /* to those at the head of a line, of one item each */
} SkWay;

#endif
