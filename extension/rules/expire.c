/*
 * expire.c
 *    Puts the units of lapsed holds back on sale.
 *
 * One transaction expires orders of many buyers and sales, and so holds rows while it goes on.
 * It therefore never waits for another: what is in use is passed over, and left for the next sweep.
 */
#include "postgres.h"

#include "lib/qunique.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "rules/expire.h"
#include "rules/line.h"
#include "rules/settle.h"
#include "rules/units.h"
#include "server/pause.h"
#include "store/events.h"

/* Holds are sorted by sale this many at a time. */
#define HOLDS_PER_ROUND 4096

/* A try keeps the sale's buyers waiting, so it is kept to a millisecond or two. */
#define ORDERS_PER_TRY 256

static int
compare_holds(const void *left, const void *right)
{
    const SkDueHold *a = left;
    const SkDueHold *b = right;

    if (a->is_in_basket != b->is_in_basket)
        return a->is_in_basket ? 1 : -1;
    if (a->key.sale_id != b->key.sale_id)
        return a->key.sale_id < b->key.sale_id ? -1 : 1;
    return (a->key.order_id > b->key.order_id) - (a->key.order_id < b->key.order_id);
}

static bool
has_lapsed(const SkOrder *order, TimestampTz now)
{
    return order->state == SK_HELD && order->expires_at <= now;
}

static bool
expire_orders(SkOrders *orders, SkStock *stock, SkOrder *const *lapsed, int count)
{
    for (int i = 0; i < count; i++)
        sk_stock_plan(stock, lapsed[i]->sale, lapsed[i]->quantity, SK_UNITS_HELD,
                      SK_UNITS_AVAILABLE);
    if (!sk_stock_claim(stock) || !sk_orders_claim(orders, lapsed, count) ||
        !sk_units_follow(orders->locks, (SkChange){"expired", true, 0}, lapsed, count))
        return false;

    sk_stock_write(stock);
    for (int i = 0; i < count; i++)
    {
        lapsed[i]->state = SK_EXPIRED;
        sk_orders_update(orders, lapsed[i]);
    }
    sk_events_record("expired", lapsed, count);
    return true;
}

static bool
expire_basket(SkSettlement *settlement, const void *now)
{
    if (has_lapsed(settlement->order, *(const TimestampTz *) now))
        return expire_orders(&settlement->orders, &settlement->stock, settlement->items,
                             settlement->item_count);
    settlement->answer = "not due";
    return true;
}

/* Expires those of one sale's holds that are still due, and returns how many. */
static int
expire_in_sale(const SkDueHold *holds, int hold_count, TimestampTz now)
{
    SkOrder *lapsed[ORDERS_PER_TRY];
    SkLocks locks = {0};
    SkStock stock = {.locks = &locks};
    SkOrders orders;
    int64 scope_id;
    int count = 0;
    SkSale *sale;

    sk_sales_refresh();
    sale = sk_sale_find(holds[0].key.sale_id);
    if (sale == NULL)
        return 0;

    scope_id = sale->scope->sale_id;
    sk_orders_open(&orders, &locks);
    sk_locks_take(&locks, &scope_id, 1, NULL, false);
    for (int i = 0; i < hold_count; i++)
        if (sk_orders_find_to_change(&orders, sale, holds[i].key.order_id, &lapsed[count]) &&
            lapsed[count] != NULL && has_lapsed(lapsed[count], now))
            count++;
    if (!expire_orders(&orders, &stock, lapsed, count))
        count = 0;

    sk_stock_end(&stock);
    sk_orders_close(&orders, count > 0);
    sk_locks_release(&locks);
    return count;
}

/* Expires those of these holds that are still due and free, and returns how many orders. */
int64
sk_expire_holds(SkDueHold *holds, int count, TimestampTz now)
{
    MemoryContext scratch =
        AllocSetContextCreate(CurrentMemoryContext, "seckill expiry", ALLOCSET_DEFAULT_SIZES);
    MemoryContext caller = MemoryContextSwitchTo(scratch);
    int64 expired = 0;

    qsort(holds, count, sizeof(SkDueHold), compare_holds);
    count = (int) qunique(holds, count, sizeof(SkDueHold), compare_holds);
    for (int start = 0, end; start < count; start = end)
    {
        for (end = start + 1; end < count && end - start < ORDERS_PER_TRY; end++)
            if (holds[end].is_in_basket || holds[end].key.sale_id != holds[start].key.sale_id)
                break;
        expired += holds[start].is_in_basket
                       ? sk_settle_if_free(holds[start].key, expire_basket, &now)
                       : expire_in_sale(holds + start, end - start, now);
        MemoryContextReset(scratch);
        CHECK_FOR_INTERRUPTS();
    }

    MemoryContextSwitchTo(caller);
    MemoryContextDelete(scratch);
    return expired;
}

static bool
is_within(int64 sale_id, const int64 *wanted_id)
{
    const SkSale *sale;

    if (wanted_id == NULL || sale_id == *wanted_id)
        return true;
    sk_sales_refresh();
    sale = sk_sale_find(sale_id);
    return sale != NULL && sale->scope->sale_id == *wanted_id;
}

/*
 * Expires the lapsed holds of one sale or group, or (NULL) of all, and returns how many. Those that
 * it cannot have do not count towards "max_orders", which only whole baskets can take it past.
 */
int64
sk_expire(const int64 *sale_id, int max_orders)
{
    SkDueHold *holds = palloc(HOLDS_PER_ROUND * sizeof(SkDueHold));
    TimestampTz now = GetCurrentTimestamp();
    bool has_more = sk_may_sweep();
    SkTable *scan = sk_holds_scan(now);
    int64 expired = 0;

    while (has_more && expired < max_orders)
    {
        int room = (int) Min(max_orders - expired, HOLDS_PER_ROUND);
        int count = 0;

        while (count < room && (has_more = sk_holds_next(scan, &holds[count])))
        {
            count += is_within(holds[count].key.sale_id, sale_id);
            sk_pause_point("during_expiry_scan");
        }
        sk_pause_point("after_finding_due");
        expired += sk_expire_holds(holds, count, now);
    }
    sk_table_close(scan);
    return expired;
}
