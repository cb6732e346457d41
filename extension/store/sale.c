/*
 * sale.c
 *    The settings of sales and groups, as each backend remembers them.
 *
 * A trigger turns every change to seckill.sale_data into a relcache invalidation. PostgreSQL
 * delivers those to all backends before the commit returns, prepared transactions and standbys
 * included, so a control takes effect for the next call everywhere.
 *
 * The message cannot name the sale. So it only starts a new epoch, in which a sale's row is read
 * again when it is next used, and all else that is known of the sale stays. It is about the empty
 * view seckill.sale_signal, so that no plan or cached definition goes with it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "server/catalog.h"
#include "server/errors.h"
#include "server/table.h"
#include "store/sale.h"

#define MAX_REMEMBERED_SALES 8192
#define SIGNAL_NAME "sale_signal"

enum
{
    SALE_ID,
    SALE_GROUP_ID,
    SALE_IS_GROUP,
    SALE_SUPPLIED,
    SALE_UNITS_OF,
    SALE_CREATED_AT,
    SALE_STARTS_AT,
    SALE_ENDS_AT,
    SALE_PAUSED,
    SALE_PER_BUYER,
    SALE_PRICE,
    SALE_CURRENCY,
    SALE_GATE,
    SALE_INVITE_ONLY,
    SALE_ALLOCATION,
    SALE_MAX_ATTEMPTS,
    SALE_ATTEMPT_WINDOW,
    SALE_HOLD,
    SALE_OFFER_HOLD,
    SALE_TOKEN_TTL
};

enum
{
    BY_ID,
    BY_GROUP
};

static SkTableSpec sale_table = {
    .name = "sale_data",
    .columns = {[SALE_ID] = {"sale_id", INT8OID},
                [SALE_GROUP_ID] = {"group_id", INT8OID},
                [SALE_IS_GROUP] = {"is_group", BOOLOID},
                [SALE_SUPPLIED] = {"supplied", INT8OID},
                [SALE_UNITS_OF] = {"units_of", INT8OID},
                [SALE_CREATED_AT] = {"created_at", TIMESTAMPTZOID},
                [SALE_STARTS_AT] = {"starts_at", TIMESTAMPTZOID},
                [SALE_ENDS_AT] = {"ends_at", TIMESTAMPTZOID},
                [SALE_PAUSED] = {"paused", BOOLOID},
                [SALE_PER_BUYER] = {"per_buyer", INT4OID},
                [SALE_PRICE] = {"price", NUMERICOID},
                [SALE_CURRENCY] = {"currency", TEXTOID},
                [SALE_GATE] = {"gate", TEXTOID},
                [SALE_INVITE_ONLY] = {"invite_only", BOOLOID},
                [SALE_ALLOCATION] = {"allocation", TEXTOID},
                [SALE_MAX_ATTEMPTS] = {"max_attempts", INT4OID},
                [SALE_ATTEMPT_WINDOW] = {"attempt_window", INTERVALOID},
                [SALE_HOLD] = {"hold", INTERVALOID},
                [SALE_OFFER_HOLD] = {"offer_hold", INTERVALOID},
                [SALE_TOKEN_TTL] = {"token_ttl", INTERVALOID}},
    .indexes = {[BY_ID] = {"sale_data_pkey", 1, {SALE_ID}},
                [BY_GROUP] = {"sale_data_by_group", 2, {SALE_GROUP_ID, SALE_ID}}}};

enum
{
    SECRET_SALE_ID,
    SECRET_VALUE
};

static SkTableSpec secret_table = {
    .name = "secrets",
    .columns = {[SECRET_SALE_ID] = {"sale_id", INT8OID}, [SECRET_VALUE] = {"secret", BYTEAOID}},
    .indexes = {{"secrets_pkey", 1, {SECRET_SALE_ID}}}};

static MemoryContext memory;
static HTAB *sales;
static Oid instance;
static Oid signal_relation;
static uint64 epoch;
static bool have_changed = true;

static void
notice_change(Datum argument, Oid relation)
{
    if (relation == InvalidOid || relation == signal_relation || relation == instance)
        have_changed = true;
}

static void
forget_sales(void)
{
    HASHCTL sizes = {.keysize = sizeof(int64), .entrysize = sizeof(SkSale)};

    if (memory == NULL)
    {
        memory = AllocSetContextCreate(CacheMemoryContext, "seckill sales", ALLOCSET_DEFAULT_SIZES);
        CacheRegisterRelcacheCallback(notice_change, 0);
    }

    sales = NULL; /* in case what follows runs out of memory */
    MemoryContextReset(memory);
    sizes.hcxt = memory;
    sales = hash_create("seckill sales", 16, &sizes, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

/* Comes first in every try, and ends the life of the pointers of the last. */
void
sk_sales_refresh(void)
{
    if (sk_sales_have_changed())
    {
        Oid present = sk_relation_oid(sale_table.name);

        if (present != instance)
            sales = NULL;
        instance = present;
        signal_relation = sk_relation_oid(SIGNAL_NAME);
        epoch++;
        have_changed = false;
    }
    if (sales == NULL || hash_get_num_entries(sales) >= MAX_REMEMBERED_SALES)
        forget_sales();
}

/* Whether a sale that was found since the last refresh may be out of date. */
bool
sk_sales_have_changed(void)
{
    AcceptInvalidationMessages();
    return have_changed;
}

/* Halfway through an update script the view may not be there yet. */
void
sk_sales_announce_change(void)
{
    Oid relation = sk_relation_oid(SIGNAL_NAME);

    CacheInvalidateRelcacheByRelid(OidIsValid(relation) ? relation
                                                        : sk_relation_oid(sale_table.name));
}

static bool
seek(SkTable *table, int index, int64 id, Snapshot snapshot)
{
    ScanKeyData key;

    sk_key_int8(&key, 1, BTEqualStrategyNumber, id);
    sk_table_scan(table, index, snapshot, &key, 1);
    return sk_table_next(table);
}

/* A day is 24 hours here, whatever the caller's time zone does. NULL is 0. */
static int64
microseconds(SkRow row, int column)
{
    const Interval *span = DatumGetIntervalP(sk_row_get(row, column));

    if (span == NULL)
        return 0;
    return ((int64) span->month * DAYS_PER_MONTH + span->day) * USECS_PER_DAY + span->time;
}

/* One that this code does not know is taken for the strictest. */
static SkAllocation
allocation_named(const text *name)
{
    if (sk_text_is(name, "first_come"))
        return SK_FIRST_COME;
    if (sk_text_is(name, "waitlist"))
        return SK_WAITLIST;
    return sk_text_is(name, "draw") ? SK_DRAW : SK_ROOM;
}

static int64
scope_id_in(SkRow row)
{
    return sk_row_int64(row, sk_row_is_null(row, SALE_GROUP_ID) ? SALE_ID : SALE_GROUP_ID);
}

/* An empty sale may be getting its first, which its lanes show a moment before we are told. */
static bool
may_have_units(SkRow row)
{
    return !sk_row_is_null(row, SALE_UNITS_OF) ||
           (!sk_row_is_null(row, SALE_SUPPLIED) && sk_row_int64(row, SALE_SUPPLIED) == 0);
}

/* Where there are offers, hold and offer_hold each stand in for the other. */
static SkSettings
settings_in(SkRow row)
{
    SkAllocation allocation = allocation_named(sk_row_text(row, SALE_ALLOCATION));
    int64 hold_us = microseconds(row, SALE_HOLD);
    int64 offer_hold_us =
        allocation == SK_WAITLIST || allocation == SK_DRAW ? microseconds(row, SALE_OFFER_HOLD) : 0;

    return (SkSettings){.is_group = DatumGetBool(sk_row_get(row, SALE_IS_GROUP)),
                        .is_member = !sk_row_is_null(row, SALE_GROUP_ID),
                        .has_lanes = !sk_row_is_null(row, SALE_SUPPLIED),
                        .may_have_units = may_have_units(row),
                        .scope_id = scope_id_in(row),
                        .starts_at = sk_row_time(row, SALE_STARTS_AT),
                        .ends_at = sk_row_time(row, SALE_ENDS_AT),
                        .is_paused = DatumGetBool(sk_row_get(row, SALE_PAUSED)),
                        .per_buyer = DatumGetInt32(sk_row_get(row, SALE_PER_BUYER)),
                        .has_gate = !sk_text_is(sk_row_text(row, SALE_GATE), "open"),
                        .is_invite_only = DatumGetBool(sk_row_get(row, SALE_INVITE_ONLY)),
                        .allocation = allocation,
                        .rate = {.max_attempts = DatumGetInt32(sk_row_get(row, SALE_MAX_ATTEMPTS)),
                                 .window_us = microseconds(row, SALE_ATTEMPT_WINDOW),
                                 .since = sk_row_time(row, SALE_CREATED_AT)},
                        .hold_us = hold_us > 0 ? hold_us : offer_hold_us,
                        .offer_hold_us = offer_hold_us > 0 ? offer_hold_us : hold_us,
                        .token_ttl_us = microseconds(row, SALE_TOKEN_TTL)};
}

static void
replace_varlena(struct varlena **value, SkRow row, int column)
{
    MemoryContext caller = MemoryContextSwitchTo(memory);
    struct varlena *old = *value;

    *value = sk_row_copy_varlena(row, column);
    MemoryContextSwitchTo(caller);
    if (old != NULL)
        pfree(old);
}

static void
inherit_varlena(struct varlena **value, const struct varlena *of_group)
{
    if (*value == NULL && of_group != NULL)
        *value = memcpy(MemoryContextAlloc(memory, VARSIZE_ANY(of_group)), of_group,
                        VARSIZE_ANY(of_group));
}

static SkSale *
remember(SkRow row)
{
    int64 sale_id = sk_row_int64(row, SALE_ID);
    SkSaleKey key = {.sale_id = sale_id, .database = MyDatabaseId, .instance = instance};
    bool is_known;
    SkSale *sale = hash_search(sales, &sale_id, HASH_ENTER, &is_known);

    if (!is_known)
        *sale = (SkSale){.sale_id = sale_id, .slot.key = key};
    sale->settings = settings_in(row);
    replace_varlena(&sale->price, row, SALE_PRICE);
    replace_varlena(&sale->currency, row, SALE_CURRENCY);
    sale->has_secret = false;
    sale->checked_id_block = 0;
    sale->scope = sale;
    return sale;
}

/* A member whose group is missing, as halfway through a restore, does not exist yet. */
static SkSale *
read_sale(int64 sale_id)
{
    SkTable *table = sk_table_open(&sale_table, AccessShareLock);
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    SkSale *sale = seek(table, BY_ID, sale_id, snapshot) ? remember(table->row) : NULL;

    if (sale != NULL && sale->settings.is_member)
    {
        SkSale *group = hash_search(sales, &sale->settings.scope_id, HASH_FIND, NULL);

        if (group == NULL || group->read_in_epoch != epoch)
            group =
                seek(table, BY_ID, sale->settings.scope_id, snapshot) ? remember(table->row) : NULL;
        sale->scope = group;
        if (group == NULL || !group->settings.is_group)
            sale = NULL;
        else
        {
            inherit_varlena(&sale->price, group->price);
            inherit_varlena(&sale->currency, group->currency);
        }
    }
    if (sale != NULL)
        sale->read_in_epoch = sale->scope->read_in_epoch = epoch;

    sk_table_close(table);
    UnregisterSnapshot(snapshot);
    return sale;
}

/* A sale or a group with its latest settings, or NULL. */
SkSale *
sk_sale_find(int64 sale_id)
{
    SkSale *sale = hash_search(sales, &sale_id, HASH_FIND, NULL);

    return likely(sale != NULL && sale->read_in_epoch == epoch) ? sale : read_sale(sale_id);
}

SkSale *
sk_sale_require(int64 sale_id)
{
    SkSale *sale = sk_sale_find(sale_id);

    if (sale == NULL)
        ereport(ERROR, errcode(ERRCODE_NO_DATA_FOUND),
                errmsg("sale %lld does not exist", (long long) sale_id),
                sk_errcause("no_such_sale", NULL));
    return sale;
}

/* SK_SECRET_BYTES of it, or NULL if the sale has just been dropped. */
const uint8 *
sk_sale_secret(SkSale *sale)
{
    SkTable *table;
    Snapshot snapshot;
    const bytea *secret;

    if (likely(sale->has_secret))
        return sale->secret;

    table = sk_table_open(&secret_table, AccessShareLock);
    snapshot = RegisterSnapshot(GetLatestSnapshot());
    secret = seek(table, 0, sale->sale_id, snapshot) ? sk_row_text(table->row, SECRET_VALUE) : NULL;
    sale->has_secret = secret != NULL && VARSIZE_ANY_EXHDR(secret) == SK_SECRET_BYTES;
    if (sale->has_secret)
        memcpy(sale->secret, VARDATA_ANY(secret), SK_SECRET_BYTES);
    else if (!sk_sale_is_gone(sale->sale_id, snapshot))
        ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
                errmsg("the secret of sale %lld is missing", (long long) sale->sale_id));
    sk_table_close(table);
    UnregisterSnapshot(snapshot);
    return sale->has_secret ? sale->secret : NULL;
}

/* Asks the table itself, since a drop is visible a moment before its invalidation arrives. */
bool
sk_sale_is_gone(int64 sale_id, Snapshot snapshot)
{
    SkTable *table = sk_table_open(&sale_table, AccessShareLock);
    bool is_gone = !seek(table, BY_ID, sale_id, snapshot);

    sk_table_close(table);
    have_changed |= is_gone;
    return is_gone;
}

/*
 * False, with the try blocked, while the sale is being dropped. A drop first deletes the secret,
 * which nothing else ever changes, and then takes the scope whole. So a try that has its locks and
 * gets true here has ended before the drop touches anything else.
 */
bool
sk_sale_is_staying(const SkSale *sale, SkLocks *locks)
{
    SkTable *table = sk_table_open(&secret_table, AccessShareLock);
    SnapshotData dirty;
    bool is_going;

    InitDirtySnapshot(dirty);
    is_going = seek(table, 0, sale->sale_id, &dirty) && TransactionIdIsValid(dirty.xmax);
    sk_table_close(table);
    return !is_going || sk_locks_blocked_by(locks, dirty.xmax);
}

/* Straight from the table, for triggers. A sale that is not there yet is its own scope. */
int64
sk_sale_scope_id(int64 sale_id)
{
    SkTable *table = sk_table_open(&sale_table, AccessShareLock);
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    int64 scope_id = seek(table, BY_ID, sale_id, snapshot) ? scope_id_in(table->row) : sale_id;

    sk_table_close(table);
    UnregisterSnapshot(snapshot);
    return scope_id;
}

/*
 * The sales that can have orders in a scope, in ascending order. A member counts from the moment
 * that it is inserted, since the transaction that creates it may sell it too.
 */
int64 *
sk_sale_ids_in(const SkSale *scope, int *count)
{
    int room = 16;
    int64 *ids = palloc(room * sizeof(int64));
    TransactionId creator;
    Snapshot snapshot;
    SkTable *table;

    ids[0] = scope->sale_id;
    *count = !scope->settings.is_group;
    if (!scope->settings.is_group)
        return ids;

    table = sk_table_open(&sale_table, AccessShareLock);
    snapshot = RegisterSnapshot(GetLatestSnapshot());
    for (bool found = seek(table, BY_GROUP, scope->sale_id, SnapshotAny); found;
         found = sk_table_next(table))
    {
        int64 id = sk_row_int64(table->row, SALE_ID);

        if (*count == room)
            ids = repalloc(ids, (room *= 2) * sizeof(int64));
        if ((*count == 0 || ids[*count - 1] != id) &&
            (table_tuple_satisfies_snapshot(table->relation, table->row.slot, snapshot) ||
             sk_row_is_newer(table, snapshot, &creator)))
            ids[(*count)++] = id;
    }
    sk_table_close(table);
    UnregisterSnapshot(snapshot);
    return ids;
}

/* Memory that is released together with the remembered sales. */
MemoryContext
sk_sale_memory(void)
{
    return memory;
}

SkSaleKey
sk_sale_key(int64 sale_id)
{
    return (SkSaleKey){
        .sale_id = sale_id, .database = MyDatabaseId, .instance = sk_relation_oid(sale_table.name)};
}

/* SK_OK if both the sale and its group are on, or else why not. */
SkResult
sk_sale_check_window(const SkSale *sale, TimestampTz now)
{
    const SkSettings *own = &sale->settings;
    const SkSettings *scope = &sale->scope->settings;

    if (now >= own->ends_at || now >= scope->ends_at)
        return SK_ENDED;
    if (own->is_paused || scope->is_paused)
        return SK_PAUSED;
    return now < own->starts_at || now < scope->starts_at ? SK_NOT_STARTED : SK_OK;
}
