/*
 * triggers.c
 *    Keeps the caches true when SQL writes to the private tables.
 *
 * The purchase path goes round triggers and sees to the caches itself. These are for the control
 * functions, pg_restore, logical replication and repairs by hand. They also fire inside upgrade
 * scripts, so they find columns by name and do not ask for a matching version.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "utils/inval.h"
#include "utils/timestamp.h"

#include "shmem/alarm.h"
#include "shmem/filter.h"
#include "shmem/locks.h"
#include "store/order_ids.h"
#include "store/sale.h"

static TriggerData *
row_trigger(FunctionCallInfo fcinfo)
{
    if (!CALLED_AS_TRIGGER(fcinfo) ||
        !TRIGGER_FIRED_FOR_ROW(((TriggerData *) fcinfo->context)->tg_event))
        ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
                errmsg("function must be fired as a row-level trigger"));
    return (TriggerData *) fcinfo->context;
}

/* A column of the row as it now is, or as it was before a DELETE. */
static NullableDatum
column(const TriggerData *trigger, const char *name, Oid type)
{
    TupleDesc columns = RelationGetDescr(trigger->tg_relation);
    int number = SPI_fnumber(columns, name);
    NullableDatum result;

    if (SPI_gettypeid(columns, number) != type)
        elog(ERROR, "column \"%s\" is missing or has another type", name);
    result.value =
        SPI_getbinval(trigger->tg_newtuple ? trigger->tg_newtuple : trigger->tg_trigtuple, columns,
                      number, &result.isnull);
    return result;
}

static Datum
former_buyer(const TriggerData *trigger)
{
    TriggerData before = *trigger;

    before.tg_newtuple = NULL;
    return column(&before, "buyer_id", TEXTOID).value;
}

static SkSaleKey
sale_of(const TriggerData *trigger)
{
    return sk_sale_key(DatumGetInt64(column(trigger, "sale_id", INT8OID).value));
}

PG_FUNCTION_INFO_V1(seckill_sale_written);
Datum
seckill_sale_written(PG_FUNCTION_ARGS)
{
    TriggerData *trigger = row_trigger(fcinfo);
    NullableDatum group_id = column(trigger, "group_id", INT8OID);
    SkSaleKey key = sale_of(trigger);

    sk_sales_announce_change();
    if (!TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
        sk_slots_forget_sale(&key);

    /* A restore may have brought the member's orders first, when their scope was not known. */
    if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event) && !group_id.isnull)
    {
        key.sale_id = DatumGetInt64(group_id.value);
        sk_slots_forget_sale(&key);
    }
    return PointerGetDatum(NULL);
}

PG_FUNCTION_INFO_V1(seckill_lane_written);
Datum
seckill_lane_written(PG_FUNCTION_ARGS)
{
    SkSaleKey key = sale_of(row_trigger(fcinfo));

    sk_slot_clear_bit(&key, SK_EVERY_LANE);
    return PointerGetDatum(NULL);
}

PG_FUNCTION_INFO_V1(seckill_order_written);
Datum
seckill_order_written(PG_FUNCTION_ARGS)
{
    TriggerData *trigger = row_trigger(fcinfo);
    NullableDatum buyer = column(trigger, "buyer_id", TEXTOID);
    NullableDatum expires_at = column(trigger, "expires_at", TIMESTAMPTZOID);
    SkSaleKey key = sale_of(trigger);

    if (TRIGGER_FIRED_BY_INSERT(trigger->tg_event))
        sk_order_ids_announce_load();
    key.sale_id = sk_sale_scope_id(key.sale_id);
    if (!buyer.isnull)
        sk_filter_add(sk_buyer_hash(&key, DatumGetTextPP(buyer.value)));
    if (!buyer.isnull && TRIGGER_FIRED_BY_UPDATE(trigger->tg_event))
        sk_locks_pass_through(key.sale_id, DatumGetTextPP(former_buyer(trigger)));
    if (!expires_at.isnull)
        sk_alarm_ring_at(DatumGetTimestampTz(expires_at.value));
    return PointerGetDatum(NULL);
}

PG_FUNCTION_INFO_V1(seckill_consumer_written);
Datum
seckill_consumer_written(PG_FUNCTION_ARGS)
{
    CacheInvalidateRelcache(row_trigger(fcinfo)->tg_relation);
    return PointerGetDatum(NULL);
}
