/*
 * payments.c
 *    Reads and writes seckill.rejected_payments. Both need the buyer's lock.
 */
#include "postgres.h"
#include "utils/snapmgr.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "store/payments.h"

enum
{
    REJECTED_SALE_ID,
    REJECTED_ORDER_ID,
    REJECTED_AT,
    REJECTED_PAYMENT_REF
};

static SkTableSpec rejected_table = {
    .name = "rejected_payments",
    .columns = {[REJECTED_SALE_ID] = {"sale_id", INT8OID},
                [REJECTED_ORDER_ID] = {"order_id", INT8OID},
                [REJECTED_AT] = {"rejected_at", TIMESTAMPTZOID},
                [REJECTED_PAYMENT_REF] = {"payment_ref", TEXTOID}},
    .indexes = {{"rejected_payments_pkey",
                 3,
                 {REJECTED_SALE_ID, REJECTED_ORDER_ID, REJECTED_PAYMENT_REF}}}};

/* A payment without a reference is filed under the empty string, which no other may use. */
static const text *
filing_name(const text *payment_ref)
{
    return payment_ref != NULL ? payment_ref : cstring_to_text("");
}

/* Returns false if an open transaction is rejecting it. */
bool
sk_payment_find_rejection(SkLocks *locks, const SkOrder *order, const text *payment_ref,
                          bool *is_rejected)
{
    SkTable *rejected = sk_table_open(&rejected_table, AccessShareLock);
    SnapshotData dirty;
    ScanKeyData keys[3];

    InitDirtySnapshot(dirty);
    sk_key_int8(&keys[0], 1, BTEqualStrategyNumber, order->sale->sale_id);
    sk_key_int8(&keys[1], 2, BTEqualStrategyNumber, order->order_id);
    sk_key_text(&keys[2], 3, filing_name(payment_ref));
    sk_table_scan(rejected, 0, &dirty, keys, lengthof(keys));
    *is_rejected = sk_table_next(rejected);
    sk_table_close(rejected);

    return !*is_rejected || !TransactionIdIsValid(sk_dirty_writer(&dirty)) ||
           sk_locks_blocked_by(locks, sk_dirty_writer(&dirty));
}

/* For each of the orders, so that the answer is the same whichever item of a basket is asked. */
void
sk_payment_reject(SkOrder *const *orders, int count, const text *payment_ref)
{
    SkTable *rejected = sk_table_open(&rejected_table, RowExclusiveLock);
    SkRow *rows = palloc(count * sizeof(SkRow));

    for (int i = 0; i < count; i++)
    {
        SkRow row = rows[i] = sk_table_new_row(rejected);

        sk_row_set(row, REJECTED_SALE_ID, Int64GetDatum(orders[i]->sale->sale_id));
        sk_row_set(row, REJECTED_ORDER_ID, Int64GetDatum(orders[i]->order_id));
        sk_row_set_time(row, REJECTED_AT, GetCurrentTimestamp());
        sk_row_set_pointer(row, REJECTED_PAYMENT_REF, filing_name(payment_ref));
    }
    sk_table_insert(rejected, rows, count);
    sk_table_close(rejected);
}
