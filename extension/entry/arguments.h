/*
 * arguments.h
 *    What every SQL-callable function checks first.
 */
#ifndef SECKILL_ARGUMENTS_H
#define SECKILL_ARGUMENTS_H

#include "fmgr.h"

#include "server/errors.h"
#include "server/names.h"
#include "server/version.h"

/* Raises 22023 about an argument, with ereport()'s errmsg() and errdetail(). */
#define SK_REJECT_ARGUMENT(name, ...)                                                              \
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), sk_errcause("invalid", name),         \
            __VA_ARGS__)

/* An array argument. Without "values" the argument itself was NULL. */
typedef struct SkArray
{
    const char *name;
    Datum *values;
    bool *nulls;
    int count;
} SkArray;

extern void sk_require_writable(const char *function);

extern Datum sk_required_argument(FunctionCallInfo fcinfo, int number, const char *name);
extern text *sk_optional_text(FunctionCallInfo fcinfo, int number);
extern bool sk_length_fits(const text *value, int max_bytes);
extern void sk_require_length(const text *value, int max_bytes, const char *name);
extern text *sk_buyer_argument(FunctionCallInfo fcinfo, int number);
extern SkArray sk_array_argument(FunctionCallInfo fcinfo, int number, const char *name,
                                 const SkArray *model);

static inline int64
sk_sale_id_argument(FunctionCallInfo fcinfo)
{
    return DatumGetInt64(sk_required_argument(fcinfo, 0, "sale_id"));
}

static inline bool
sk_array_has(const SkArray *array, int i)
{
    return array->values != NULL && !array->nulls[i];
}

static inline const text *
sk_array_text(const SkArray *array, int i)
{
    return sk_array_has(array, i) ? DatumGetTextPP(array->values[i]) : NULL;
}

#endif
