/*
 * gate.c
 *    What the gates ask of the engine: counting attempts, and signing and checking tokens.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "entry/arguments.h"
#include "rules/attempts.h"
#include "rules/token.h"
#include "shmem/filter.h"

static const char *const kind_names[] = {[SK_TOKEN_ORDINARY] = "ordinary",
                                         [SK_TOKEN_INVITED] = "invited",
                                         [SK_TOKEN_ADMITTED] = "admitted",
                                         [SK_TOKEN_ENTRY] = "entry"};

/* The scope of the sale or group that the first argument names. */
static SkSale *
scope_argument(FunctionCallInfo fcinfo)
{
    sk_require_version();
    sk_sales_refresh();
    return sk_sale_require(sk_sale_id_argument(fcinfo))->scope;
}

/* seckill.count_attempt(sale_id, buyer_id): whether it is within max_attempts. */
PG_FUNCTION_INFO_V1(seckill_count_attempt);
Datum
seckill_count_attempt(PG_FUNCTION_ARGS)
{
    const SkSale *scope = scope_argument(fcinfo);
    const text *buyer = sk_buyer_argument(fcinfo, 1);

    PG_RETURN_BOOL(sk_attempt_is_allowed(scope, buyer, sk_buyer_hash(&scope->slot.key, buyer),
                                         SK_ASKING_FOR_CHALLENGES, GetCurrentTimestamp()));
}

static SkTokenKind
kind_named(const text *name)
{
    for (SkTokenKind kind = 0; kind < lengthof(kind_names); kind++)
        if (sk_text_is(name, kind_names[kind]))
            return kind;
    SK_REJECT_ARGUMENT("kind", errmsg("kind must be ordinary, invited, admitted or entry"));
}

/* seckill.sign_token(sale_id, buyer_id, kind): (token, expires_at). */
PG_FUNCTION_INFO_V1(seckill_sign_token);
Datum
seckill_sign_token(PG_FUNCTION_ARGS)
{
    SkSale *scope = scope_argument(fcinfo);
    const text *buyer = sk_buyer_argument(fcinfo, 1);
    SkTokenKind kind = kind_named(DatumGetTextPP(sk_required_argument(fcinfo, 2, "kind")));
    TimestampTz expires_at = GetCurrentTimestamp() + scope->settings.token_ttl_us;
    SkSigner *signer = sk_signer_begin(scope);
    Datum values[2] = {PointerGetDatum(sk_token_make(signer, kind, buyer, expires_at)),
                       TimestampTzGetDatum(expires_at)};
    bool nulls[2] = {false, false};
    TupleDesc columns;

    sk_signer_end(signer);
    if (get_call_result_type(fcinfo, NULL, &columns) != TYPEFUNC_COMPOSITE)
        elog(ERROR, "return type must be a row type");
    return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

/* seckill.token_kind(sale_id, buyer_id, token): NULL unless the token is good. */
PG_FUNCTION_INFO_V1(seckill_token_kind);
Datum
seckill_token_kind(PG_FUNCTION_ARGS)
{
    SkSale *scope = scope_argument(fcinfo);
    const text *buyer = sk_buyer_argument(fcinfo, 1);
    SkTokenKind kind;
    SkSigner *signer;

    if (PG_ARGISNULL(2))
        PG_RETURN_NULL();

    signer = sk_signer_begin(scope);
    kind = sk_token_kind(signer, PG_GETARG_TEXT_PP(2), buyer, GetCurrentTimestamp());
    sk_signer_end(signer);
    if (kind >= lengthof(kind_names))
        PG_RETURN_NULL();
    PG_RETURN_TEXT_P(cstring_to_text(kind_names[kind]));
}
