/*
 * baskets.c
 *    Reads and writes seckill.baskets, which says what was bought together.
 *
 * A row never changes. One index serves both ways of finding it, since an order knows its buyer,
 * its request and its basket.
 */
#include "postgres.h"

#include "utils/array.h"
#include "utils/builtins.h"

#include "server/errors.h"
#include "store/baskets.h"

enum
{
    BASKET_ID,
    BASKET_BUYER_ID,
    BASKET_REQUEST_ID,
    BASKET_SALE_IDS,
    BASKET_ORDER_IDS
};

static SkTableSpec basket_table = {
    .name = "baskets",
    .columns = {[BASKET_ID] = {"basket_id", INT8OID},
                [BASKET_BUYER_ID] = {"buyer_id", TEXTOID},
                [BASKET_REQUEST_ID] = {"request_id", TEXTOID},
                [BASKET_SALE_IDS] = {"sale_ids", INT8ARRAYOID},
                [BASKET_ORDER_IDS] = {"order_ids", INT8ARRAYOID}},
    .indexes = {{"baskets_pkey", 3, {BASKET_BUYER_ID, BASKET_REQUEST_ID, BASKET_ID}}}};

static SnapshotData dirty = {.snapshot_type = SNAPSHOT_DIRTY};

SkTable *
sk_baskets_open(LOCKMODE mode)
{
    return sk_table_open(&basket_table, mode);
}

/* A basket without a request is filed under the empty string, which no request may use. */
static const text *
filing_name(const text *request_id)
{
    return request_id != NULL ? request_id : cstring_to_text("");
}

static Datum *
ids_in(SkRow row, int column, int *count)
{
    Datum *ids;

    deconstruct_array(DatumGetArrayTypeP(sk_row_get(row, column)), INT8OID, sizeof(int64),
                      FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, &ids, NULL, count);
    return ids;
}

static SkBasket
basket_in(SkRow row)
{
    SkBasket basket;
    int sale_count;
    Datum *sale_ids = ids_in(row, BASKET_SALE_IDS, &sale_count);
    Datum *order_ids = ids_in(row, BASKET_ORDER_IDS, &basket.count);

    if (sale_count != basket.count || sale_count > SK_MAX_BASKET_ITEMS)
        ereport(
            ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("basket %lld has impossible items", (long long) sk_row_int64(row, BASKET_ID)));
    basket.items = palloc(basket.count * sizeof(SkOrderKey));
    for (int i = 0; i < basket.count; i++)
        basket.items[i] = (SkOrderKey){DatumGetInt64(sale_ids[i]), DatumGetInt64(order_ids[i])};
    return basket;
}

/* Needs the buyer's lock on the keys of baskets. False if an open transaction is in the way. */
bool
sk_basket_find_by_request(SkTable *baskets, SkLocks *locks, const text *buyer,
                          const text *request_id, SkBasket *basket)
{
    ScanKeyData keys[2];

    *basket = (SkBasket){0};
    sk_key_text(&keys[0], 1, buyer);
    sk_key_text(&keys[1], 2, request_id);
    sk_table_scan(baskets, 0, &dirty, keys, lengthof(keys));
    if (!sk_table_next(baskets))
        return true;
    if (TransactionIdIsValid(sk_dirty_writer(&dirty)))
        return sk_locks_blocked_by(locks, sk_dirty_writer(&dirty));
    if (!sk_row_is_in_snapshot(baskets))
        sk_serialization_failure();
    *basket = basket_in(baskets->row);
    return true;
}

/* Of an order in a basket, in the snapshot that showed the order. */
SkBasket
sk_basket_of(const SkOrder *order, Snapshot snapshot)
{
    SkTable *baskets = sk_baskets_open(AccessShareLock);
    ScanKeyData keys[3];
    SkBasket basket;

    sk_key_text(&keys[0], 1, order->buyer);
    sk_key_text(&keys[1], 2, filing_name(order->request_id));
    sk_key_int8(&keys[2], 3, BTEqualStrategyNumber, order->basket_id);
    sk_table_scan(baskets, 0, snapshot, keys, lengthof(keys));
    if (!sk_table_next(baskets))
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                errmsg("basket %lld is missing", (long long) order->basket_id),
                errhint("If the database is being restored, wait until that has finished."));
    basket = basket_in(baskets->row);
    sk_table_close(baskets);
    return basket;
}

static SkRow
describe(SkTable *baskets, SkOrder *const *items, int count)
{
    SkRow row = sk_table_new_row(baskets);
    Datum sale_ids[SK_MAX_BASKET_ITEMS];
    Datum order_ids[SK_MAX_BASKET_ITEMS];

    for (int i = 0; i < count; i++)
    {
        sale_ids[i] = Int64GetDatum(items[i]->sale->sale_id);
        order_ids[i] = Int64GetDatum(items[i]->order_id);
    }
    sk_row_set(row, BASKET_ID, Int64GetDatum(items[0]->basket_id));
    sk_row_set_pointer(row, BASKET_BUYER_ID, items[0]->buyer);
    sk_row_set_pointer(row, BASKET_REQUEST_ID, filing_name(items[0]->request_id));
    sk_row_set_pointer(
        row, BASKET_SALE_IDS,
        construct_array(sale_ids, count, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
    sk_row_set_pointer(row, BASKET_ORDER_IDS,
                       construct_array(order_ids, count, INT8OID, sizeof(int64), FLOAT8PASSBYVAL,
                                       TYPALIGN_DOUBLE));
    return row;
}

/* For new orders, which come basket by basket. */
void
sk_baskets_insert(SkOrder *const *orders, int count)
{
    SkTable *baskets = sk_baskets_open(RowExclusiveLock);
    SkRow *rows = palloc(count * sizeof(SkRow));
    int row_count = 0;

    for (int start = 0, end = 0; start < count; start = end)
    {
        while (end < count && orders[end]->basket_id == orders[start]->basket_id)
            end++;
        rows[row_count++] = describe(baskets, orders + start, end - start);
    }
    sk_table_insert(baskets, rows, row_count);
    sk_table_close(baskets);
}
