/* A queue for each sale and kind of purchase, and the rotation in which they are served. */
#pragma once

#include "db/purchase.h"

#define QUEUE_BUCKET_BITS 12

/* How a sale's last batch went, which decides how its next is sent. */
typedef enum Standing
{
    STANDING_GOOD,
    STANDING_SUSPECT,  /* it failed together with other sales */
    STANDING_TROUBLED, /* it failed by itself */
    STANDING_LOCKED    /* the same, waiting for a lock */
} Standing;

typedef struct SaleQueue
{
    PurchaseKind kind;
    int64_t sale_id;          /* of baskets, the lowest among their items */
    h2o_linklist_t purchases; /* oldest first */
    int length;
    int batches_in_flight;
    Standing standing;
    int64_t rest_until_us;
    bool is_aside;              /* of one purchase, and not in the table */
    h2o_linklist_t in_rotation; /* linked while anyone waits */
    struct SaleQueue *next_in_bucket;
} SaleQueue;

typedef struct SaleQueues
{
    h2o_linklist_t rotation;
    int count;
    uint64_t hash_multiplier;
    SaleQueue *buckets[1 << QUEUE_BUCKET_BITS];
} SaleQueues;

void queues_init(SaleQueues *queues);

/* The queue that the purchase belongs in, created if there is none. */
SaleQueue *queues_get(SaleQueues *queues, const Purchase *purchase);

/* Moves one of its purchases to a new queue that nobody can join, and returns that. */
SaleQueue *queues_set_aside(SaleQueues *queues, SaleQueue *queue, Purchase *purchase);

/* Frees the queue if nothing waits in it or is in flight from it. */
void queues_release(SaleQueues *queues, SaleQueue *queue);

/* Sends the queue to the end of the rotation. */
void queues_rotate(SaleQueues *queues, SaleQueue *queue);

void queue_push_back(SaleQueues *queues, SaleQueue *queue, Purchase *purchase);

/* For a retry: at the front, but behind any older one that another batch has put back. */
void queue_put_back(SaleQueues *queues, SaleQueue *queue, Purchase *purchase);

Purchase *queue_pop(SaleQueue *queue);

static inline Purchase *
queue_first(SaleQueue *queue)
{
    return queue->length > 0 ? container_of(queue->purchases.next, Purchase, link) : NULL;
}
