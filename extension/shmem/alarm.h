/*
 * alarm.h
 *    How backends and workers tell the launcher when a database needs a visit.
 */
#ifndef SECKILL_ALARM_H
#define SECKILL_ALARM_H

#include "datatype/timestamp.h"

#define SK_MAX_WORKERS 4

/* Databases share alarms by their OID. Sharing one costs only a needless visit. */
#define SK_ALARM_COUNT 1024
#define SK_ALARM_OF(database) ((database) % SK_ALARM_COUNT)

extern void sk_alarm_request_memory(void);
extern void sk_alarm_attach_memory(void);

extern void sk_alarm_ring_at(TimestampTz due_at);
extern void sk_alarm_collect(TimestampTz due_at[SK_ALARM_COUNT]);

extern void sk_alarm_report_success(int worker);
extern bool sk_alarm_collect_success(int worker);
extern void sk_alarm_set_worker_needed(bool is_needed);
extern bool sk_alarm_is_worker_needed(void);

#endif
