/*
 * sale.h
 *    The settings of sales and groups, as each backend remembers them.
 */
#ifndef SECKILL_SALE_H
#define SECKILL_SALE_H

#include "datatype/timestamp.h"
#include "utils/snapshot.h"

#include "shmem/locks.h"
#include "shmem/rate.h"
#include "shmem/slots.h"

#define SK_SECRET_BYTES 32

typedef enum SkAllocation
{
    SK_FIRST_COME,
    SK_WAITLIST,
    SK_DRAW,
    SK_ROOM
} SkAllocation;

typedef struct SkSettings
{
    bool is_group;
    bool is_member;
    bool has_lanes; /* false in a group without a cap */
    bool may_have_units;
    int64 scope_id;
    TimestampTz starts_at;
    TimestampTz ends_at;
    bool is_paused;
    int32 per_buyer; /* 0 for no limit */

    /* These count only in a scope. */
    bool has_gate;
    bool is_invite_only;
    SkAllocation allocation;
    SkRateLimit rate;
    int64 hold_us; /* 0 to confirm at once */
    int64 offer_hold_us;
    int64 token_ttl_us;
} SkSettings;

/* A sale or a group. Its address and settings hold until the next sk_sales_refresh(). */
typedef struct SkSale
{
    int64 sale_id;
    struct SkSale *scope; /* its group, or else itself */
    SkSettings settings;
    struct varlena *price; /* its own, or else its group's, or NULL */
    text *currency;        /* likewise */
    SkSlotRef slot;

    struct SkLaneHints *lane_hints; /* private to lanes.c, in sk_sale_memory() */
    uint64 checked_id_block;        /* private to order_ids.c; 0 after a change */

    /* The rest is private to sale.c. */
    uint64 read_in_epoch;
    bool has_secret;
    uint8 secret[SK_SECRET_BYTES];
} SkSale;

extern void sk_sales_refresh(void);
extern bool sk_sales_have_changed(void);
extern void sk_sales_announce_change(void);

extern SkSale *sk_sale_find(int64 sale_id);
extern SkSale *sk_sale_require(int64 sale_id);
extern const uint8 *sk_sale_secret(SkSale *sale);
extern bool sk_sale_is_gone(int64 sale_id, Snapshot snapshot);
extern bool sk_sale_is_staying(const SkSale *sale, SkLocks *locks);
extern int64 sk_sale_scope_id(int64 sale_id);
extern int64 *sk_sale_ids_in(const SkSale *scope, int *count);

extern MemoryContext sk_sale_memory(void);
extern SkSaleKey sk_sale_key(int64 sale_id);
extern SkResult sk_sale_check_window(const SkSale *sale, TimestampTz now);

/* The group whose cap the sale draws on, or NULL. */
static inline SkSale *
sk_sale_cap(const SkSale *sale)
{
    return sale->settings.is_member && sale->scope->settings.has_lanes ? sale->scope : NULL;
}

static inline bool
sk_sale_passes_limit(const SkSale *sale, int64 live_units)
{
    return sale->settings.per_buyer > 0 && live_units > sale->settings.per_buyer;
}

#endif
