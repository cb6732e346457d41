/*
 * The batcher.
 *
 * A free connection takes whatever is waiting: a lone buyer goes at once, and a crowd forms batches
 * while earlier ones are in flight. Sales take turns, and share a batch as long as there is room.
 *
 * Sharing must not spread trouble. Every batch has a short lock timeout, so none is stuck for long
 * behind someone's open transaction. When a batch fails, the blame is narrowed step by step:
 *
 *     several sales     each is tried in a batch of its own
 *     one sale, data    the batch is split until the purchase at fault is alone, and that fails
 *     one sale, lock    the same, on at most half of the connections. It may be one buyer whose
 *                       order is locked, so a purchase that waits alone lets the others pass.
 *     in doubt          all are tried again, which their request ids make safe: a replay also
 *                       waits for the synchronous standby
 */
#include "db/batcher.h"

#include <inttypes.h>
#include <limits.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/options.h"
#include "db/batch.h"
#include "db/sale_queue.h"

/* One batch works while the other waits for the disk. More would only make them smaller. */
#define BATCHES_PER_SALE 2

/*
 * A transaction costs the database as much as dozens of purchases in it. So once a batch has taken
 * all of a crowd, the next gathers for a moment, unless it is large already.
 */
#define CROWD_BATCH 4
#define LARGE_BATCH 64
#define GATHER_MS 1

/* All sales together may queue this many times --max-queue, so one rush cannot take every place. */
#define FULL_QUEUES 4

/* See lock_timeout_ms(). */
#define MAX_LOCK_TIMEOUT_MS 200
#define MIN_LOCK_TIMEOUT_MS 2
#define MIN_GOOD_LOCK_TIMEOUT_MS 25 /* lets a neighbouring batch commit */

/* A sale in trouble is tried this often, its wait for a lock included. */
#define RETRY_EVERY_MS 250
#define REST_MS 50

/* Each round of splitting may cost a lock timeout, so there must be few. */
#define SPLIT_WAYS 8

/* A sale's part of a batch. */
typedef struct Share
{
    SaleQueue *queue;
    int count;
} Share;

typedef struct Slot
{
    Connection connection;
    Batch batch;
    Share *shares;
    int share_count;
    bool is_troubled;
    int lock_timeout_ms;
} Slot;

typedef struct Batcher
{
    ConnectionOwner owner;
    Timer dispatch_soon;
    Timer dispatch_later;
    int64_t gather_until_us;
    Timer tick;
    SaleQueues queues;
    int unfinished;
    int troubled_in_flight;
    h2o_linklist_t finished; /* purchases whose callers have yet to be told */
    Slot slots[];
} Batcher;

static _Thread_local Batcher *own_batcher;

static int
min_int(int a, int b)
{
    return a < b ? a : b;
}

static void
finish(Batcher *batcher, Purchase *purchase)
{
    /* The limit on attempts hides whether the earlier one won. */
    if (purchase->may_have_bought && purchase->outcome.result == RESULT_RATE_LIMITED)
        purchase->outcome.result = RESULT_UNKNOWN;
    h2o_linklist_insert(&batcher->finished, &purchase->link);
}

/* Every failure but RESULT_UNKNOWN promises that nothing was bought. */
static void
fail(Batcher *batcher, Purchase *purchase, Result result)
{
    purchase->outcome = (Outcome){.result = purchase->may_have_bought ? RESULT_UNKNOWN : result};
    finish(batcher, purchase);
}

static void
tell_callers(Batcher *batcher)
{
    int64_t now_us = clock_monotonic_us();

    while (!h2o_linklist_is_empty(&batcher->finished))
    {
        Purchase *purchase = container_of(batcher->finished.next, Purchase, link);

        h2o_linklist_unlink(&purchase->link);
        batcher->unfinished--;
        metric_add(METRIC_QUEUE_DEPTH, -1);
        metrics_count_purchase(purchase->outcome.result, now_us - purchase->started_us);
        purchase->done(purchase);
    }
}

static bool
may_send(const Batcher *batcher, const SaleQueue *queue, int64_t now_us)
{
    if (queue->standing == STANDING_GOOD)
        return queue->batches_in_flight < BATCHES_PER_SALE &&
               (now_us >= batcher->gather_until_us || queue->length >= LARGE_BATCH);
    if (queue->batches_in_flight > 0 || now_us < queue->rest_until_us)
        return false;
    return queue->standing == STANDING_SUSPECT || batcher->troubled_in_flight == 0 ||
           batcher->troubled_in_flight < options.purchase_connections / 2;
}

/* What a batch that is being formed can still take. */
typedef struct Room
{
    int purchases;
    int items;
    int sale_count;
    int64_t sales[MAX_BATCH_SALES]; /* only baskets need to know which */
} Room;

static bool
take_basket(Room *room, const Purchase *basket)
{
    if (basket->item_count > room->items || basket->item_count > MAX_BATCH_SALES - room->sale_count)
        return false;
    room->items -= basket->item_count;
    for (const Item *item = basket->items; item < basket->items + basket->item_count; item++)
    {
        int at = 0;

        while (at < room->sale_count && room->sales[at] != item->sale_id)
            at++;
        room->sales[at] = item->sale_id;
        room->sale_count += at == room->sale_count;
    }
    return true;
}

/* How many from the front of the queue go in the batch, up to the number wanted. */
static int
take_room(Room *room, SaleQueue *queue, int wanted)
{
    h2o_linklist_t *at = queue->purchases.next;
    int count = 0;

    wanted = min_int(wanted, room->purchases);
    if (queue->kind != KIND_BASKET)
        count = room->sale_count++ < MAX_BATCH_SALES ? wanted : 0;
    else
        for (; count < wanted && take_basket(room, container_of(at, Purchase, link)); at = at->next)
            count++;
    room->purchases = count < wanted ? 0 : room->purchases - count;
    return count;
}

/* Picks the queues for a batch, in rotation. */
static void
choose_shares(Batcher *batcher, Slot *slot, int64_t now_us)
{
    h2o_linklist_t *rotation = &batcher->queues.rotation;
    Room room;

    room.purchases = options.max_batch;
    room.items = MAX_BATCH_ITEMS;
    room.sale_count = 0;
    slot->share_count = 0;
    for (h2o_linklist_t *at = rotation->next; at != rotation && room.purchases > 0; at = at->next)
    {
        SaleQueue *queue = container_of(at, SaleQueue, in_rotation);
        int max_size = queue_first(queue)->max_batch_size;
        bool goes_alone =
            queue->standing != STANDING_GOOD || max_size > 0 || queue->kind == KIND_ENTRY;
        bool may_join = slot->share_count == 0 || (!goes_alone && queue->kind == slot->batch.kind);
        int count;

        if (!may_join || !may_send(batcher, queue, now_us))
            continue;
        count = take_room(&room, queue, min_int(queue->length, max_size > 0 ? max_size : INT_MAX));
        if (count > 0)
            slot->shares[slot->share_count++] = (Share){queue, count};
        slot->batch.kind = queue->kind;
        if (goes_alone)
            return;
    }
}

static int
compare_shares(const void *a, const void *b)
{
    int64_t left = ((const Share *) a)->queue->sale_id;
    int64_t right = ((const Share *) b)->queue->sale_id;

    return (left > right) - (left < right);
}

/*
 * A batch that waits for a lock keeps a connection from every other queue. So the queues share one
 * timeout among them, and a round of stuck ones takes about as long however many they are.
 */
static int
lock_timeout_ms(const Batcher *batcher, Standing standing)
{
    int least_ms = standing == STANDING_GOOD ? MIN_GOOD_LOCK_TIMEOUT_MS : MIN_LOCK_TIMEOUT_MS;
    int share_ms = MAX_LOCK_TIMEOUT_MS / batcher->queues.count;

    return min_int(share_ms > least_ms ? share_ms : least_ms, options.request_timeout_ms / 10);
}

static void
send_shares(Batcher *batcher, Slot *slot)
{
    Batch *batch = &slot->batch;

    qsort(slot->shares, slot->share_count, sizeof(Share), compare_shares);
    for (Share *share = slot->shares; share < slot->shares + slot->share_count; share++)
    {
        for (int i = 0; i < share->count; i++)
            batch->purchases[batch->count++] = queue_pop(share->queue);
        share->queue->batches_in_flight++;
        queues_rotate(&batcher->queues, share->queue);
    }
    slot->is_troubled = slot->shares[0].queue->standing >= STANDING_TROUBLED;
    batcher->troubled_in_flight += slot->is_troubled;
    metric_add(METRIC_BATCHES, 1);
    metric_add(METRIC_BATCHED_PURCHASES, batch->count);
    slot->lock_timeout_ms = lock_timeout_ms(batcher, slot->shares[0].queue->standing);
    batch_send(batch, &slot->connection, slot->lock_timeout_ms);
}

static void
dispatch(Batcher *batcher)
{
    int64_t now_us = clock_monotonic_us();

    for (Slot *slot = batcher->slots; slot < batcher->slots + options.purchase_connections; slot++)
    {
        if (slot->connection.state != CONNECTION_IDLE)
            continue;
        choose_shares(batcher, slot, now_us);
        if (slot->share_count == 0)
            break;
        send_shares(batcher, slot);
        if (slot->batch.count >= CROWD_BATCH && h2o_linklist_is_empty(&batcher->queues.rotation))
            batcher->gather_until_us = now_us + GATHER_MS * US_PER_MS;
    }
    if (now_us < batcher->gather_until_us)
        timer_start(&batcher->dispatch_later);
}

/* Newest first, so that each queue regains its order. */
static void
retry_all(Batcher *batcher, const Slot *slot)
{
    Purchase **next = slot->batch.purchases + slot->batch.count;

    for (int share = slot->share_count - 1; share >= 0; share--)
        for (int i = 0; i < slot->shares[share].count; i++)
            if (*--next)
            {
                metric_add(METRIC_RETRIES, 1);
                queue_put_back(&batcher->queues, slot->shares[share].queue, *next);
            }
}

static void
retry_in_parts(Batcher *batcher, const Slot *slot)
{
    const Batch *batch = &slot->batch;

    for (int i = 0; i < batch->count; i++)
        if (batch->purchases[i])
            batch->purchases[i]->max_batch_size = (batch->count + SPLIT_WAYS - 1) / SPLIT_WAYS;
    retry_all(batcher, slot);
}

static void
fail_all(Batcher *batcher, const Batch *batch, Result result)
{
    for (int i = 0; i < batch->count; i++)
        if (batch->purchases[i])
            fail(batcher, batch->purchases[i], result);
}

static void
put_in_doubt(const Batch *batch)
{
    for (int i = 0; i < batch->count; i++)
        if (batch->purchases[i])
            batch->purchases[i]->may_have_bought = true;
}

static void
set_standing(Slot *slot, Standing standing)
{
    for (int i = 0; i < slot->share_count; i++)
        slot->shares[i].queue->standing = standing;
}

static void
rest(SaleQueue *queue, Standing standing, int rest_ms)
{
    queue->standing = standing;
    queue->rest_until_us = clock_monotonic_us() + rest_ms * US_PER_MS;
}

static void
handle_lock_timeout(Batcher *batcher, Slot *slot)
{
    SaleQueue *queue = slot->shares[0].queue;
    Purchase *loner = slot->batch.count == 1 ? slot->batch.purchases[0] : NULL;
    bool holds_others_up = queue->length > 0;
    int rest_ms = queue->standing >= STANDING_TROUBLED ? RETRY_EVERY_MS - slot->lock_timeout_ms : 0;

    rest(queue, STANDING_LOCKED, rest_ms);
    retry_in_parts(batcher, slot);
    if (loner && holds_others_up)
        rest(queues_set_aside(&batcher->queues, queue, loner), STANDING_LOCKED, rest_ms);
}

static void
handle_rollback(Batcher *batcher, Slot *slot, const char *sqlstate)
{
    const Batch *batch = &slot->batch;

    if (slot->share_count > 1)
    {
        set_standing(slot, STANDING_SUSPECT);
        retry_all(batcher, slot);
    }
    else if (sqlstate_in(sqlstate, "55P03"))
        handle_lock_timeout(batcher, slot);
    else if (sqlstate_in(sqlstate, "08,40,57") ||
             (slot->connection.session.is_router && sqlstate_in(sqlstate, "XX")))
    {
        /* A conflict, a cancel or a shard out of reach: it may pass. */
        rest(slot->shares[0].queue, STANDING_TROUBLED, REST_MS);
        retry_all(batcher, slot);
    }
    else if (sqlstate_in(sqlstate, SQLSTATE_READ_ONLY))
        fail_all(batcher, batch, RESULT_READ_ONLY);
    else if (batch->count > 1 && sqlstate_in(sqlstate, "22,23,53200,54,P0"))
        retry_in_parts(batcher, slot);
    else
        fail_all(batcher, batch, sqlstate_in(sqlstate, "22") ? RESULT_INVALID : RESULT_FAILED);
}

/* A batch of several sales is tried again one by one, and the next message names the sale. */
static void
log_failure(const Slot *slot, const DatabaseError *error)
{
    const SaleQueue *queue = slot->shares[0].queue;

    if (slot->share_count > 1)
        log_sparingly("a batch for %d sales failed: %s (SQLSTATE %s)", slot->share_count,
                      error->message, error->sqlstate);
    else
        log_sparingly("%s for sale %" PRId64 " failed: %s (SQLSTATE %s)",
                      queue->kind == KIND_BASKET ? "a batch of baskets" : "a batch", queue->sale_id,
                      error->message, error->sqlstate);
}

static void
handle_answer(Batcher *batcher, Slot *slot, const Answer *answer)
{
    const Batch *batch = &slot->batch;

    switch (answer->verdict)
    {
        case COMMITTED:
            set_standing(slot, STANDING_GOOD);
            batch_read(batch, answer->rows);
            for (int i = 0; i < batch->count; i++)
                if (batch->purchases[i])
                    finish(batcher, batch->purchases[i]);
            break;
        case ROLLED_BACK:
            log_failure(slot, &answer->error);
            if (slot->connection.session.is_router)
                put_in_doubt(batch);
            handle_rollback(batcher, slot, answer->error.sqlstate);
            break;
        case IN_DOUBT:
            put_in_doubt(batch);
            /* A frozen shard gives no error, and must not take all connections and other sales. */
            if (slot->connection.session.is_router)
                set_standing(slot, slot->share_count > 1 ? STANDING_SUSPECT : STANDING_TROUBLED);
            retry_all(batcher, slot);
            break;
    }
}

static bool
is_connected(const Batcher *batcher)
{
    for (int i = 0; i < options.purchase_connections; i++)
        if (connection_is_up(&batcher->slots[i].connection))
            return true;
    return false;
}

/*
 * The last fifth of a purchase's time is kept for the database's answer, so that overload ends in
 * a plain "nothing was bought" and not in doubt.
 */
static void
expire_waiting(Batcher *batcher, int64_t now_us)
{
    int64_t cutoff_us = now_us - options.request_timeout_ms * US_PER_MS * 4 / 5;
    Result result = is_connected(batcher) ? RESULT_TIMED_OUT : RESULT_UNAVAILABLE;
    h2o_linklist_t *rotation = &batcher->queues.rotation;

    for (h2o_linklist_t *at = rotation->next; at != rotation;)
    {
        SaleQueue *queue = container_of(at, SaleQueue, in_rotation);

        at = at->next;
        if (queue->standing == STANDING_LOCKED && queue_first(queue)->started_us <= cutoff_us)
            log_sparingly("refusing buyers of sale %" PRId64 ": another transaction holds a lock "
                          "that they need, and seckill_health() may name it",
                          queue->sale_id);
        while (queue->length > 0 && queue_first(queue)->started_us <= cutoff_us)
            fail(batcher, queue_pop(queue), result);
        queues_release(&batcher->queues, queue);
    }
}

static void
expire_in_flight(Batcher *batcher, Batch *batch, int64_t now_us)
{
    int64_t cutoff_us = now_us - options.request_timeout_ms * US_PER_MS;

    for (int i = 0; i < batch->count; i++)
        if (batch->purchases[i] && batch->purchases[i]->started_us <= cutoff_us)
        {
            fail(batcher, batch->purchases[i], RESULT_UNKNOWN);
            batch->purchases[i] = NULL;
        }
}

static void
on_answer(Connection *connection, const Answer *answer)
{
    Batcher *batcher = container_of(connection->owner, Batcher, owner);
    Slot *slot = container_of(connection, Slot, connection);

    handle_answer(batcher, slot, answer);
    for (int i = 0; i < slot->share_count; i++)
    {
        slot->shares[i].queue->batches_in_flight--;
        queues_release(&batcher->queues, slot->shares[i].queue);
    }
    slot->batch.count = 0;
    batcher->troubled_in_flight -= slot->is_troubled;

    /* In this order, the database works on the next batch while the answers are written. */
    dispatch(batcher);
    tell_callers(batcher);
}

static void
on_connected(Connection *connection)
{
    dispatch(container_of(connection->owner, Batcher, owner));
}

static void
on_dispatch_soon(Timer *timer)
{
    dispatch(own_batcher);
}

static void
on_tick(Timer *timer)
{
    Batcher *batcher = container_of(timer, Batcher, tick);
    int64_t now_us = clock_monotonic_us();

    for (Slot *slot = batcher->slots; slot < batcher->slots + options.purchase_connections; slot++)
    {
        expire_in_flight(batcher, &slot->batch, now_us);
        connection_tick(&slot->connection, now_us);
    }
    expire_waiting(batcher, now_us);
    dispatch(batcher);
    tell_callers(batcher);
    timer_start(timer);
}

void
batcher_start(Loop *loop, Database *database)
{
    Batcher *batcher = own_batcher =
        alloc_zeroed(sizeof(Batcher) + options.purchase_connections * sizeof(Slot));

    batcher->owner =
        (ConnectionOwner){loop, database, options.request_timeout_ms, on_connected, on_answer};
    queues_init(&batcher->queues);
    h2o_linklist_init_anchor(&batcher->finished);
    for (Slot *slot = batcher->slots; slot < batcher->slots + options.purchase_connections; slot++)
    {
        slot->batch.purchases = alloc_zeroed(options.max_batch * sizeof(Purchase *));
        slot->shares = alloc_zeroed(options.max_batch * sizeof(Share));
        connection_init(&slot->connection, &batcher->owner);
    }
    timer_init(&batcher->dispatch_soon, loop, 0, on_dispatch_soon);
    timer_init(&batcher->dispatch_later, loop, GATHER_MS, on_dispatch_soon);
    timer_init(&batcher->tick, loop, TICK_MS, on_tick);
    timer_start(&batcher->tick);
}

bool
batcher_submit(Purchase *purchase)
{
    Batcher *batcher = own_batcher;
    SaleQueue *queue = queues_get(&batcher->queues, purchase);

    if (queue->length >= options.max_queue ||
        batcher->unfinished >= FULL_QUEUES * options.max_queue)
    {
        queues_release(&batcher->queues, queue);
        metrics_count_purchase(RESULT_QUEUE_FULL, 0);
        return false;
    }
    queue_push_back(&batcher->queues, queue, purchase);
    batcher->unfinished++;
    metric_add(METRIC_QUEUE_DEPTH, 1);
    timer_start(&batcher->dispatch_soon);
    return true;
}

void
batcher_poll(void)
{
    for (int i = 0; i < options.purchase_connections; i++)
        connection_poll(&own_batcher->slots[i].connection);
}

bool
batcher_is_empty(void)
{
    return !own_batcher || own_batcher->unfinished == 0;
}
