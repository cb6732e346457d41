/*
 * ledger.c
 *    Asks the ledger, whose rules are SQL: extension/sql/money/ledger.sql.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "rules/ledger.h"
#include "server/catalog.h"

#define MAX_ARGUMENTS 6

static NullableDatum
nullable(const void *value)
{
    return (NullableDatum){PointerGetDatum(value), value == NULL};
}

static Datum
call(const char *name, const Oid *types, const NullableDatum *arguments, int count)
{
    LOCAL_FCINFO(fcinfo, MAX_ARGUMENTS);
    FmgrInfo function;

    Assert(count <= MAX_ARGUMENTS);
    fmgr_info(sk_function_oid(name, types, count), &function);
    InitFunctionCallInfoData(*fcinfo, &function, count, DEFAULT_COLLATION_OID, NULL, NULL);
    memcpy(fcinfo->args, arguments, count * sizeof(NullableDatum));
    return FunctionCallInvoke(fcinfo);
}

bool
sk_ledger_may_buy(const SkOrder *order, const SkPayment *payment)
{
    static const Oid types[] = {INT8OID, INT8OID, NUMERICOID, TEXTOID};
    NullableDatum arguments[] = {{Int64GetDatum(order->sale->sale_id), false},
                                 {Int64GetDatum(order->order_id), false},
                                 nullable(payment->amount),
                                 nullable(payment->currency)};
    Datum answer;

    PushActiveSnapshot(GetLatestSnapshot());
    answer = call("may_buy", types, arguments, lengthof(types));
    PopActiveSnapshot();
    return DatumGetBool(answer);
}

void
sk_ledger_book_payment(SkOrderKey key, const SkPayment *payment, const char *outcome)
{
    static const Oid types[] = {INT8OID, INT8OID, NUMERICOID, TEXTOID, TEXTOID, TEXTOID};
    NullableDatum arguments[] = {
        {Int64GetDatum(key.sale_id), false}, {Int64GetDatum(key.order_id), false},
        nullable(payment->amount),           nullable(payment->currency),
        nullable(payment->reference),        {CStringGetTextDatum(outcome), false}};

    call("book_payment", types, arguments, lengthof(types));
}

void
sk_ledger_book_cancellation(SkOrderKey key, int32 units, bool refund)
{
    static const Oid types[] = {INT8OID, INT8OID, INT4OID, TEXTOID, BOOLOID};
    NullableDatum arguments[] = {{Int64GetDatum(key.sale_id), false},
                                 {Int64GetDatum(key.order_id), false},
                                 {Int32GetDatum(units), false},
                                 {CStringGetTextDatum("cancelled"), false},
                                 {BoolGetDatum(refund), false}};

    call("book_loss", types, arguments, lengthof(types));
}
