/*
 * settling.c
 *    SQL's functions for after the purchase: arguments in, a word out.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "entry/arguments.h"
#include "rules/changes.h"
#include "rules/expire.h"
#include "store/events.h"

#define MAX_PAYMENT_REF_BYTES 256

static SkOrderKey
named_order(FunctionCallInfo fcinfo)
{
    SkOrderKey key = {.sale_id = sk_sale_id_argument(fcinfo)};

    key.order_id = DatumGetInt64(sk_required_argument(fcinfo, 1, "order_id"));
    return key;
}

/* Applies "step" to the order that the first two arguments name. */
static Datum
settle(FunctionCallInfo fcinfo, const text *owner, SkSettleStep step, const void *argument)
{
    PG_RETURN_TEXT_P(sk_settle(named_order(fcinfo), owner, step, argument));
}

PG_FUNCTION_INFO_V1(seckill_confirm);
Datum
seckill_confirm(PG_FUNCTION_ARGS)
{
    const char *outcome = NULL;
    SkNotice notice = {.outcome = &outcome};
    Datum answer;

    sk_require_writable("seckill_confirm()");
    notice.payment.reference = sk_optional_text(fcinfo, 2);
    notice.payment.amount = PG_ARGISNULL(3) ? NULL : PG_GETARG_NUMERIC(3);
    notice.payment.currency = sk_optional_text(fcinfo, 4);
    sk_require_length(notice.payment.reference, MAX_PAYMENT_REF_BYTES, "payment_ref");

    answer = settle(fcinfo, NULL, sk_confirm, &notice);
    if (outcome != NULL)
        sk_ledger_book_payment(named_order(fcinfo), &notice.payment, outcome);
    return answer;
}

PG_FUNCTION_INFO_V1(seckill_cancel);
Datum
seckill_cancel(PG_FUNCTION_ARGS)
{
    int32 sold_units = 0;
    SkCancellation cancellation = {.sold_units = &sold_units};
    Datum answer;
    bool refund;

    sk_require_writable("seckill_cancel()");
    cancellation.restock = DatumGetBool(sk_required_argument(fcinfo, 2, "restock"));
    cancellation.has_condition = !PG_ARGISNULL(3);
    if (cancellation.has_condition && !sk_state_named(PG_GETARG_TEXT_PP(3), &cancellation.if_state))
        SK_REJECT_ARGUMENT("if_state",
                           errmsg("if_state must be held, confirmed, cancelled or expired"));
    cancellation.if_payment_ref = sk_optional_text(fcinfo, 4);
    refund = DatumGetBool(sk_required_argument(fcinfo, 5, "refund"));

    answer = settle(fcinfo, NULL, sk_cancel, &cancellation);
    if (sold_units > 0)
        sk_ledger_book_cancellation(named_order(fcinfo), sold_units, refund);
    return answer;
}

PG_FUNCTION_INFO_V1(seckill_release);
Datum
seckill_release(PG_FUNCTION_ARGS)
{
    SkCancellation cancellation = {.restock = true, .has_condition = true, .if_state = SK_HELD};

    sk_require_writable("seckill_release()");
    return settle(fcinfo, sk_buyer_argument(fcinfo, 2), sk_cancel, &cancellation);
}

PG_FUNCTION_INFO_V1(seckill_extend);
Datum
seckill_extend(PG_FUNCTION_ARGS)
{
    TimestampTz expires_at;

    sk_require_writable("seckill_extend()");
    expires_at = DatumGetTimestampTz(sk_required_argument(fcinfo, 2, "expires_at"));
    if (TIMESTAMP_NOT_FINITE(expires_at))
        SK_REJECT_ARGUMENT("expires_at", errmsg("expires_at must be finite"),
                           errhint("To keep an order for good, confirm it."));
    return settle(fcinfo, NULL, sk_extend, &expires_at);
}

/* seckill.take_back(sale_id, order_id, quantity, restock), for seckill_return(). */
PG_FUNCTION_INFO_V1(seckill_take_back);
Datum
seckill_take_back(PG_FUNCTION_ARGS)
{
    SkReturn returned;

    sk_require_writable("seckill_return()");
    returned.quantity = DatumGetInt32(sk_required_argument(fcinfo, 2, "quantity"));
    returned.restock = DatumGetBool(sk_required_argument(fcinfo, 3, "restock"));
    return settle(fcinfo, NULL, sk_take_back, &returned);
}

/* seckill.record_run(kind, sale_id, order_ids, quantities, buyer_ids, state, payment_ref, data) */
PG_FUNCTION_INFO_V1(seckill_record_run);
Datum
seckill_record_run(PG_FUNCTION_ARGS)
{
    SkEventRun run = {.expires_at = SK_NO_TIME};

    sk_require_writable("seckill.record_run()");
    run.kind = DatumGetTextPP(sk_required_argument(fcinfo, 0, "kind"));
    run.sale_id = DatumGetInt64(sk_required_argument(fcinfo, 1, "sale_id"));
    run.order_ids = DatumGetArrayTypeP(sk_required_argument(fcinfo, 2, "order_ids"));
    run.quantities = DatumGetArrayTypeP(sk_required_argument(fcinfo, 3, "quantities"));
    run.buyer_ids = DatumGetArrayTypeP(sk_required_argument(fcinfo, 4, "buyer_ids"));
    run.state = DatumGetTextPP(sk_required_argument(fcinfo, 5, "state"));
    run.payment_ref = sk_optional_text(fcinfo, 6);
    run.data = DatumGetArrayTypeP(sk_required_argument(fcinfo, 7, "data"));
    sk_events_record_run(&run);
    PG_RETURN_VOID();
}

PG_FUNCTION_INFO_V1(seckill_expire);
Datum
seckill_expire(PG_FUNCTION_ARGS)
{
    int64 sale_id;
    int max_orders;

    sk_require_writable("seckill_expire()");
    sale_id = PG_ARGISNULL(0) ? 0 : PG_GETARG_INT64(0);
    max_orders = PG_ARGISNULL(1) ? PG_INT32_MAX : PG_GETARG_INT32(1);
    if (max_orders < 1)
        SK_REJECT_ARGUMENT("max_orders", errmsg("max_orders must be at least 1"));
    PG_RETURN_INT64(sk_expire(PG_ARGISNULL(0) ? NULL : &sale_id, max_orders));
}
