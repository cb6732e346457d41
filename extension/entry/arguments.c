/*
 * arguments.c
 *    What every SQL-callable function checks first.
 *
 * None of the functions is STRICT: a NULL where a value is needed must be an error, because a
 * NULL result is too easily taken for a refusal.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "entry/arguments.h"
#include "server/compat.h"

#define MAX_ARRAY_LENGTH 10000

/* Also makes everything that the transaction has written so far visible to the call. */
void
sk_require_writable(const char *function)
{
    sk_require_version();
    PreventCommandDuringRecovery(function);
    PreventCommandIfReadOnly(function);
    PreventCommandIfParallelMode(function);
    CommandCounterIncrement();
}

Datum
sk_required_argument(FunctionCallInfo fcinfo, int number, const char *name)
{
    if (PG_ARGISNULL(number))
        SK_REJECT_ARGUMENT(name, errmsg("%s must not be null", name));
    return PG_GETARG_DATUM(number);
}

text *
sk_optional_text(FunctionCallInfo fcinfo, int number)
{
    return PG_ARGISNULL(number) ? NULL : PG_GETARG_TEXT_PP(number);
}

/* NULL fits. */
bool
sk_length_fits(const text *value, int max_bytes)
{
    return value == NULL ||
           (VARSIZE_ANY_EXHDR(value) >= 1 && VARSIZE_ANY_EXHDR(value) <= (Size) max_bytes);
}

void
sk_require_length(const text *value, int max_bytes, const char *name)
{
    if (!sk_length_fits(value, max_bytes))
        SK_REJECT_ARGUMENT(name, errmsg("%s must be 1 to %d bytes long", name, max_bytes),
                           errdetail("It is %d bytes long.", (int) VARSIZE_ANY_EXHDR(value)));
}

text *
sk_buyer_argument(FunctionCallInfo fcinfo, int number)
{
    text *buyer = DatumGetTextPP(sk_required_argument(fcinfo, number, "buyer_id"));

    sk_require_length(buyer, SK_MAX_ID_BYTES, "buyer_id");
    return buyer;
}

/* With a "model" the argument is optional, and must be as long as that one. */
SkArray
sk_array_argument(FunctionCallInfo fcinfo, int number, const char *name, const SkArray *model)
{
    SkArray result = {.name = name};
    ArrayType *array;
    int16 width;
    bool is_by_value;
    char alignment;

    if (model != NULL && PG_ARGISNULL(number))
        return result;

    array = DatumGetArrayTypeP(sk_required_argument(fcinfo, number, name));
    if (ARR_NDIM(array) > 1)
        SK_REJECT_ARGUMENT(name, errmsg("%s must have one dimension", name));

    result.count = ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array));
    if (model != NULL && result.count != model->count)
        SK_REJECT_ARGUMENT(
            name, errmsg("%s must have as many elements as %s", name, model->name),
            errdetail("It has %d, and %s has %d.", result.count, model->name, model->count));
    if (result.count > MAX_ARRAY_LENGTH)
        SK_REJECT_ARGUMENT(name, errmsg("a batch may have at most %d elements", MAX_ARRAY_LENGTH),
                           errdetail("This one has %d.", result.count));

    get_typlenbyvalalign(ARR_ELEMTYPE(array), &width, &is_by_value, &alignment);
    deconstruct_array(array, ARR_ELEMTYPE(array), width, is_by_value, alignment, &result.values,
                      &result.nulls, &result.count);
    return result;
}
