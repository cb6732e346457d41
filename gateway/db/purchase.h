/* One buyer's attempt, as it passes from a handler to the database and back. */
#pragma once

#include "base/loop.h"
#include "base/result.h"

#define MAX_BASKET_ITEMS 50

typedef enum PurchaseKind
{
    KIND_ORDER,
    KIND_BASKET,
    KIND_ENTRY /* a place in a sale's line, which is sought like units and as safe to seek again */
} PurchaseKind;

/* What is wanted of one sale. */
typedef struct Item
{
    int64_t sale_id;
    Text token;     /* these two are printable ASCII, and may be absent */
    Text max_price; /* a numeric's text */
    int32_t quantity;
} Item;

/* The strings are the database's, and last until done() returns. */
typedef struct Outcome
{
    Result result;
    bool has_expiry;
    bool has_row;      /* the database gave this result for just this item */
    const char *state; /* NULL if there is no order */
    int64_t order_id;
    int64_t expires_at_us;
    int64_t basket_id;  /* 0 for none, like place */
    const char *ticket; /* these two are an entry's */
    int64_t place;
} Outcome;

/* The caller sets the first group of fields, zeroes the rest, and keeps it all until done(). */
typedef struct Purchase
{
    PurchaseKind kind;
    int item_count; /* more than one only in a basket */
    const Item *items;
    Outcome *item_outcomes; /* a basket's: zeroed, one for each item */
    Text buyer_id;          /* these two are UTF-8 without NUL */
    Text request_id;
    int64_t started_us;
    void (*done)(struct Purchase *purchase);

    Outcome outcome;      /* of a basket, that of the item which decided it */
    bool may_have_bought; /* an earlier try was left in doubt */
    int max_batch_size;   /* if not 0, the largest batch that it may join */
    h2o_linklist_t link;
} Purchase;
