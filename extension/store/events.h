/*
 * events.h
 *    Writes what happens to orders into seckill.event_runs, and tells how far it can be read.
 */
#ifndef SECKILL_EVENTS_H
#define SECKILL_EVENTS_H

#include "utils/array.h"

#include "store/orders.h"

/* The columns of a row, but for its numbers and its time. */
typedef struct SkEventRun
{
    const text *kind;
    int64 sale_id;
    const ArrayType *order_ids;
    const ArrayType *quantities;
    const ArrayType *buyer_ids;
    const text *state;
    const text *payment_ref; /* or NULL */
    TimestampTz expires_at;  /* or SK_NO_TIME */
    const void *units;       /* or NULL */
    const ArrayType *data;   /* or NULL */
} SkEventRun;

extern void sk_events_record(const char *kind, SkOrder *const *orders, int count);
extern void sk_events_record_run(const SkEventRun *run);
extern int64 sk_events_horizon(int64 after, int64 through);
extern void sk_events_await_writers(void);

#endif
