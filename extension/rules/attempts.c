/*
 * attempts.c
 *    Holds buyers to max_attempts.
 *
 * The counts are in shared memory. A server that has not preloaded the library has none, and counts
 * in a table, as the plain edition does.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/builtins.h"

#include "rules/attempts.h"
#include "server/catalog.h"

/* Counts an attempt, and tells whether it is within the limit. */
bool
sk_attempt_is_allowed(const SkSale *scope, const text *buyer, uint64 buyer_hash,
                      SkActivity activity, TimestampTz now)
{
    static const Oid argument_types[] = {INT8OID, TEXTOID, TEXTOID};

    if (scope->settings.rate.max_attempts == 0)
        return true;
    if (sk_rate_has_memory())
        return sk_rate_allows(&scope->settings.rate, buyer_hash, activity, now);

    return DatumGetBool(OidFunctionCall3(
        sk_function_oid("allows_attempt", argument_types, lengthof(argument_types)),
        Int64GetDatum(scope->sale_id), PointerGetDatum(buyer),
        CStringGetTextDatum(activity == SK_BUYING ? "buying" : "gate")));
}
