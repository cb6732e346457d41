/*
 * rate.h
 *    Counts each buyer's attempts, in a fixed amount of shared memory.
 */
#ifndef SECKILL_RATE_H
#define SECKILL_RATE_H

#include "datatype/timestamp.h"

/* Each has an allowance of its own, so that solving a captcha does not use up a purchase. */
typedef enum SkActivity
{
    SK_BUYING,
    SK_ASKING_FOR_CHALLENGES
} SkActivity;

typedef struct SkRateLimit
{
    int32 max_attempts; /* 0 for no limit */
    int64 window_us;
    TimestampTz since; /* the sale's birth, so that one that is created again starts afresh */
} SkRateLimit;

extern void sk_rate_request_memory(void);
extern void sk_rate_attach_memory(void);
extern bool sk_rate_has_memory(void);
extern bool sk_rate_allows(const SkRateLimit *limit, uint64 buyer_hash, SkActivity activity,
                           TimestampTz now);

#endif
