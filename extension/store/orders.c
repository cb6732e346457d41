/*
 * orders.c
 *    Reads and writes seckill.order_data.
 *
 * Under a buyer's lock nobody starts to change that buyer's orders, but changes made earlier may
 * still be uncommitted. A dirty snapshot shows both the latest rows and such writers.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "server/errors.h"
#include "shmem/alarm.h"
#include "store/orders.h"

enum
{
    ORDER_SALE_ID,
    ORDER_ID,
    ORDER_CREATED_AT,
    ORDER_EXPIRES_AT,
    ORDER_PAID_AT,
    ORDER_QUANTITY,
    ORDER_WRITTEN_OFF,
    ORDER_STATE,
    ORDER_BUYER_ID,
    ORDER_REQUEST_ID,
    ORDER_PRICE,
    ORDER_CURRENCY,
    ORDER_PAYMENT_REF,
    ORDER_RETURNED,
    ORDER_BASKET_ID,
    ORDER_CANCELLED_AT,
    ORDER_UNITS,
    ORDER_IS_OFFER
};

enum
{
    BY_ID,
    BY_BUYER,
    BY_EXPIRY, /* of held orders */
    BY_PAYMENT
};

static SkTableSpec order_table = {
    .name = "order_data",
    .columns = {[ORDER_SALE_ID] = {"sale_id", INT8OID},
                [ORDER_ID] = {"order_id", INT8OID},
                [ORDER_CREATED_AT] = {"created_at", TIMESTAMPTZOID},
                [ORDER_EXPIRES_AT] = {"expires_at", TIMESTAMPTZOID},
                [ORDER_PAID_AT] = {"paid_at", TIMESTAMPTZOID},
                [ORDER_QUANTITY] = {"quantity", INT4OID},
                [ORDER_WRITTEN_OFF] = {"written_off", BOOLOID},
                [ORDER_STATE] = {"state", TEXTOID},
                [ORDER_BUYER_ID] = {"buyer_id", TEXTOID},
                [ORDER_REQUEST_ID] = {"request_id", TEXTOID},
                [ORDER_PRICE] = {"price", NUMERICOID},
                [ORDER_CURRENCY] = {"currency", TEXTOID},
                [ORDER_PAYMENT_REF] = {"payment_ref", TEXTOID},
                [ORDER_RETURNED] = {"returned", INT4OID},
                [ORDER_BASKET_ID] = {"basket_id", INT8OID},
                [ORDER_CANCELLED_AT] = {"cancelled_at", TIMESTAMPTZOID},
                [ORDER_UNITS] = {"units", TEXTARRAYOID},
                [ORDER_IS_OFFER] = {"is_offer", BOOLOID}},
    .indexes = {
        [BY_ID] = {"order_data_pkey", 2, {ORDER_SALE_ID, ORDER_ID}},
        [BY_BUYER] = {"order_data_by_buyer", 3, {ORDER_BUYER_ID, ORDER_SALE_ID, ORDER_REQUEST_ID}},
        [BY_EXPIRY] = {"order_data_by_expiry", 1, {ORDER_EXPIRES_AT}},
        [BY_PAYMENT] = {"order_data_by_payment", 1, {ORDER_PAYMENT_REF}}}};

static SnapshotData dirty = {.snapshot_type = SNAPSHOT_DIRTY};

/* The table's lock, which lasts until commit, is also what a new consumer of events waits for. */
void
sk_orders_open(SkOrders *orders, SkLocks *locks)
{
    *orders = (SkOrders){.locks = locks,
                         .table = sk_table_open(&order_table, RowExclusiveLock),
                         .tallies.locks = locks};
}

void
sk_orders_close(SkOrders *orders, bool done)
{
    sk_tallies_end(&orders->tallies, orders->table, done);
    sk_table_close(orders->table);
}

static SkOrder *
copy_order(SkTable *table, SkSale *sale)
{
    SkRow row = sk_table_copy_row(table);
    SkOrder *order = palloc(sizeof(SkOrder));

    *order = (SkOrder){.sale = sale,
                       .order_id = sk_row_int64(row, ORDER_ID),
                       .basket_id = sk_row_int64(row, ORDER_BASKET_ID),
                       .quantity = DatumGetInt32(sk_row_get(row, ORDER_QUANTITY)),
                       .returned = DatumGetInt32(sk_row_get(row, ORDER_RETURNED)),
                       .state = sk_state_from_text(sk_row_text(row, ORDER_STATE)),
                       .is_written_off = DatumGetBool(sk_row_get(row, ORDER_WRITTEN_OFF)),
                       .created_at = sk_row_time(row, ORDER_CREATED_AT),
                       .expires_at = sk_row_time(row, ORDER_EXPIRES_AT),
                       .paid_at = sk_row_time(row, ORDER_PAID_AT),
                       .cancelled_at = sk_row_time(row, ORDER_CANCELLED_AT),
                       .buyer = sk_row_text(row, ORDER_BUYER_ID),
                       .request_id = sk_row_text(row, ORDER_REQUEST_ID),
                       .payment_ref = sk_row_text(row, ORDER_PAYMENT_REF),
                       .units = DatumGetPointer(sk_row_get(row, ORDER_UNITS)),
                       .row = row};
    order->units_as_read = sk_order_live_units(order);
    return order;
}

/* Of an order that was read: the price of a unit as it was bought, or NULL. */
Numeric
sk_order_price(const SkOrder *order)
{
    return sk_row_is_null(order->row, ORDER_PRICE)
               ? NULL
               : DatumGetNumeric(sk_row_get(order->row, ORDER_PRICE));
}

const text *
sk_order_currency(const SkOrder *order)
{
    return sk_row_text(order->row, ORDER_CURRENCY);
}

/* All of a buyer's orders in a sale, or that of one request. */
void
sk_orders_scan_buyer(SkOrders *orders, int64 sale_id, const text *buyer, const text *request_id)
{
    ScanKeyData keys[3];

    sk_key_text(&keys[0], 1, buyer);
    sk_key_int8(&keys[1], 2, BTEqualStrategyNumber, sale_id);
    sk_key_text(&keys[2], 3, request_id);
    sk_table_scan(orders->table, BY_BUYER, &dirty, keys, request_id != NULL ? 3 : 2);
}

static void
scan_ids(SkTable *table, SkOrderKey key, StrategyNumber strategy, Snapshot snapshot)
{
    ScanKeyData keys[2];

    sk_key_int8(&keys[0], 1, BTEqualStrategyNumber, key.sale_id);
    sk_key_int8(&keys[1], 2, strategy, key.order_id);
    sk_table_scan(table, BY_ID, snapshot, keys, lengthof(keys));
}

void
sk_orders_scan_id(SkOrders *orders, SkOrderKey key)
{
    scan_ids(orders->table, key, BTEqualStrategyNumber, &dirty);
}

bool
sk_orders_next(SkOrders *orders, SkSale *sale, SkOrder **order)
{
    *order = NULL;
    if (!sk_table_next(orders->table))
        return true;
    if (TransactionIdIsValid(sk_dirty_writer(&dirty)))
        return sk_locks_blocked_by(orders->locks, sk_dirty_writer(&dirty));
    if (!sk_row_is_in_snapshot(orders->table))
        sk_serialization_failure();
    *order = copy_order(orders->table, sale);
    return true;
}

/* A shop's own lock on the row is in the way too. */
bool
sk_orders_find_to_change(SkOrders *orders, SkSale *sale, int64 order_id, SkOrder **order)
{
    TransactionId locker;
    SkTally *tally;

    sk_orders_scan_id(orders, (SkOrderKey){sale->sale_id, order_id});
    if (!sk_orders_next(orders, sale, order))
        return false;
    if (*order == NULL)
        return true;

    locker = sk_row_locker(orders->table);
    if (TransactionIdIsValid(locker))
        return sk_locks_blocked_by(orders->locks, locker);
    return sk_tally_read(&orders->tallies, sale->sale_id, (*order)->buyer, &tally);
}

/*
 * The last step before writing. Plain SQL takes none of our locks, so it may have touched an order
 * since that was read. Then this returns false, and the next try sees who it was.
 */
bool
sk_orders_claim(SkOrders *orders, SkOrder *const *changed, int count)
{
    for (int i = 0; i < count; i++)
        if (!sk_table_lock_row(orders->table, &changed[i]->row.slot->tts_tid))
            return false;
    return true;
}

/* The columns that change in an order's life. */
static void
set_progress(SkRow row, const SkOrder *order)
{
    sk_row_set(row, ORDER_STATE, sk_state_text(order->state));
    sk_row_set(row, ORDER_RETURNED, Int32GetDatum(order->returned));
    sk_row_set(row, ORDER_WRITTEN_OFF, BoolGetDatum(order->is_written_off));
    sk_row_set_pointer(row, ORDER_PAYMENT_REF, order->payment_ref);
    sk_row_set_time(row, ORDER_EXPIRES_AT, order->expires_at);
    sk_row_set_time(row, ORDER_PAID_AT, order->paid_at);
    sk_row_set_time(row, ORDER_CANCELLED_AT, order->cancelled_at);
    sk_row_set_pointer(row, ORDER_UNITS, order->units);
}

static SkTally *
tally_of(SkOrders *orders, const SkOrder *order)
{
    return sk_tally_known(&orders->tallies, order->sale->sale_id, order->buyer);
}

/* Writes back an order that this try has claimed. */
void
sk_orders_update(SkOrders *orders, SkOrder *order)
{
    SkTally *tally = tally_of(orders, order);

    set_progress(order->row, order);
    sk_table_update(orders->table, order->row);

    if (tally != NULL)
        sk_tally_change(tally, order->order_id, order->units_as_read, sk_order_live_units(order));
    if (order->state == SK_HELD)
        sk_alarm_ring_at(order->expires_at);
}

/* The buyers' tallies, if they can have any, have been read. */
void
sk_orders_insert(SkOrders *orders, SkOrder *const *new_orders, int count)
{
    SkRow *rows = palloc(count * sizeof(SkRow));
    TimestampTz first_due = DT_NOEND;

    for (int i = 0; i < count; i++)
    {
        SkRow row = rows[i] = sk_table_new_row(orders->table);
        const SkOrder *order = new_orders[i];
        SkTally *tally = tally_of(orders, order);

        sk_row_set(row, ORDER_SALE_ID, Int64GetDatum(order->sale->sale_id));
        sk_row_set(row, ORDER_ID, Int64GetDatum(order->order_id));
        sk_row_set_or_null(row, ORDER_BASKET_ID, Int64GetDatum(order->basket_id),
                           order->basket_id == 0);
        sk_row_set_time(row, ORDER_CREATED_AT, order->created_at);
        sk_row_set(row, ORDER_QUANTITY, Int32GetDatum(order->quantity));
        sk_row_set_pointer(row, ORDER_BUYER_ID, order->buyer);
        sk_row_set_pointer(row, ORDER_REQUEST_ID, order->request_id);
        sk_row_set_pointer(row, ORDER_PRICE, order->sale->price);
        sk_row_set_pointer(row, ORDER_CURRENCY, order->sale->currency);
        sk_row_set(row, ORDER_IS_OFFER, BoolGetDatum(order->is_offer));
        set_progress(row, order);

        if (tally != NULL)
            sk_tally_add_latest(tally, order->order_id, order->quantity);
        if (order->state == SK_HELD)
            first_due = Min(first_due, order->expires_at);
    }
    sk_table_insert(orders->table, rows, count);

    if (first_due != DT_NOEND)
        sk_alarm_ring_at(first_due);
}

/* An order without its sale, to learn which locks it needs; or NULL. */
SkOrder *
sk_orders_peek(SkOrders *orders, SkOrderKey key, Snapshot snapshot)
{
    SkOrder *order;

    scan_ids(orders->table, key, BTEqualStrategyNumber, snapshot);
    order = sk_table_next(orders->table) ? copy_order(orders->table, NULL) : NULL;
    sk_table_end_scan(orders->table);
    return order;
}

/* Whether the sale has an order with an id in that range. If so, also gives its highest id. */
bool
sk_orders_have_ids(SkOrders *orders, int64 sale_id, int64 first, int64 last, int64 *highest)
{
    Datum id;

    scan_ids(orders->table, (SkOrderKey){sale_id, first}, BTGreaterEqualStrategyNumber,
             SnapshotAny);
    if (!sk_table_next(orders->table) || sk_row_int64(orders->table->row, ORDER_ID) > last ||
        !sk_table_highest_key(orders->table, BY_ID, sale_id, &id))
        return false;
    *highest = DatumGetInt64(id);
    return true;
}

/* The longest overdue come first. The caller closes the table. */
SkTable *
sk_holds_scan(TimestampTz due_by)
{
    SkTable *holds = sk_table_open(&order_table, AccessShareLock);
    ScanKeyData key;

    sk_key_int8(&key, 1, BTLessEqualStrategyNumber, due_by);
    sk_table_scan(holds, BY_EXPIRY, &dirty, &key, 1);
    return holds;
}

/* The next that nobody is changing or locking. One that is extended meanwhile can come twice. */
bool
sk_holds_next(SkTable *holds, SkDueHold *hold)
{
    while (sk_table_next(holds))
    {
        CHECK_FOR_INTERRUPTS();
        if (TransactionIdIsValid(sk_dirty_writer(&dirty)) ||
            TransactionIdIsValid(sk_row_locker(holds)))
            continue;
        *hold = (SkDueHold){
            {sk_row_int64(holds->row, ORDER_SALE_ID), sk_row_int64(holds->row, ORDER_ID)},
            !sk_row_is_null(holds->row, ORDER_BASKET_ID)};
        return true;
    }
    return false;
}

/* When the first hold lapses, uncommitted ones included. On a subscriber none ever does. */
TimestampTz
sk_holds_next_due(void)
{
    SkTable *holds = sk_holds_scan(DT_NOEND);
    TimestampTz due = !sk_table_is_subscribed(holds) && sk_table_next(holds)
                          ? sk_row_time(holds->row, ORDER_EXPIRES_AT)
                          : DT_NOEND;

    sk_table_close(holds);
    return due;
}

/*
 * Visits the buyers of a sale's orders from an id on: those of dead and uncommitted rows too, and
 * some more than once. Returns false if the budget ran out, with "from" at the next order.
 */
bool
sk_orders_visit_buyers(SkOrderKey *from, int *budget, SkBuyerVisitor visit, const void *argument)
{
    SkTable *table = sk_table_open(&order_table, AccessShareLock);

    /* This keeps a row that is updated during the scan from being pruned before it is seen. */
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    bool has_more;

    scan_ids(table, *from, BTGreaterEqualStrategyNumber, SnapshotAny);
    while ((has_more = sk_table_next(table)))
    {
        int64 order_id = sk_row_int64(table->row, ORDER_ID);

        if (--*budget < 0 && order_id != from->order_id)
        {
            from->order_id = order_id;
            break;
        }
        visit(sk_row_text(table->row, ORDER_BUYER_ID), argument);
    }
    sk_table_close(table);
    UnregisterSnapshot(snapshot);
    return !has_more;
}
