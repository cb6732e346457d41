/*
 * services.c
 *    What the rules in SQL ask of the engine: moving units, numbers, and waiting.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xlog.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "entry/arguments.h"
#include "rules/supply.h"
#include "server/numbers.h"
#include "server/settings.h"
#include "server/standby.h"
#include "shmem/alarm.h"
#include "store/events.h"
#include "store/survey.h"

/* seckill.change_stock(sale_id, delta, lanes): the units available afterwards. */
PG_FUNCTION_INFO_V1(seckill_change_stock);
Datum
seckill_change_stock(PG_FUNCTION_ARGS)
{
    int64 sale_id;
    int64 delta;

    sk_require_writable("seckill_restock()");
    sale_id = sk_sale_id_argument(fcinfo);
    delta = DatumGetInt64(sk_required_argument(fcinfo, 1, "delta"));
    if (delta > 0)
        sk_supply_add(sale_id, delta, DatumGetInt32(sk_required_argument(fcinfo, 2, "lanes")));
    else if (delta < 0)
        sk_supply_withdraw(sale_id, -delta);

    sk_sales_refresh();
    PG_RETURN_INT64(sk_survey_available(sk_sale_require(sale_id), SK_EVERY_UNIT));
}

/* seckill.write_off_sold(sale_id, units) */
PG_FUNCTION_INFO_V1(seckill_write_off_sold);
Datum
seckill_write_off_sold(PG_FUNCTION_ARGS)
{
    sk_require_writable("seckill_drop_sale()");
    sk_supply_write_off(sk_sale_id_argument(fcinfo),
                        DatumGetInt64(sk_required_argument(fcinfo, 1, "units")));
    PG_RETURN_VOID();
}

/* seckill.remove_lanes(sale_id): (held, sold). */
PG_FUNCTION_INFO_V1(seckill_remove_lanes);
Datum
seckill_remove_lanes(PG_FUNCTION_ARGS)
{
    int64 units[SK_UNITS_OUTSIDE];
    bool nulls[2] = {false, false};
    TupleDesc columns;
    Datum values[2];

    sk_require_writable("seckill_drop_sale()");
    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
        elog(ERROR, "return type must be a row type");

    sk_supply_remove_lanes(sk_sale_id_argument(fcinfo), units);
    values[0] = Int64GetDatum(units[SK_UNITS_HELD]);
    values[1] = Int64GetDatum(units[SK_UNITS_SOLD]);
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

/* seckill.next_id(sequence). Update scripts may call it, so it asks for no version. */
PG_FUNCTION_INFO_V1(seckill_next_id);
Datum
seckill_next_id(PG_FUNCTION_ARGS)
{
    Oid sequence = DatumGetObjectId(sk_required_argument(fcinfo, 0, "sequence"));

    PreventCommandIfReadOnly("nextval()");
    PG_RETURN_INT64(sk_draw_numbers(sequence, 1, 0));
}

/* seckill.event_horizon(after, through) */
PG_FUNCTION_INFO_V1(seckill_event_horizon);
Datum
seckill_event_horizon(PG_FUNCTION_ARGS)
{
    int64 after;

    sk_require_version();
    PreventCommandDuringRecovery("seckill_events()");
    after = DatumGetInt64(sk_required_argument(fcinfo, 0, "after"));
    PG_RETURN_INT64(PG_ARGISNULL(1) ? after : sk_events_horizon(after, PG_GETARG_INT64(1)));
}

/* seckill.await_writers() */
PG_FUNCTION_INFO_V1(seckill_await_writers);
Datum
seckill_await_writers(PG_FUNCTION_ARGS)
{
    sk_require_writable("seckill_subscribe()");
    sk_events_await_writers();
    PG_RETURN_VOID();
}

/* What a standby shows, that standby has. */
PG_FUNCTION_INFO_V1(seckill_await_standby);
Datum
seckill_await_standby(PG_FUNCTION_ARGS)
{
    if (!RecoveryInProgress())
    {
        sk_require_writable("seckill_await_standby()");
        sk_await_standby_at_commit();
    }
    PG_RETURN_VOID();
}

/* seckill.wake_worker(). Triggers call it, which work whatever the version. */
PG_FUNCTION_INFO_V1(seckill_wake_worker);
Datum
seckill_wake_worker(PG_FUNCTION_ARGS)
{
    sk_alarm_ring_at(GetCurrentTimestamp());
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(seckill_has_worker);
Datum
seckill_has_worker(PG_FUNCTION_ARGS)
{
    sk_require_version();
    PG_RETURN_BOOL(sk_slots_exist() && sk_expiry_worker);
}
