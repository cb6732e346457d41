/*
 * expiry.c
 *    Expires the holds that the sweep has picked.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "entry/arguments.h"
#include "rules/expire.h"

/* seckill.expire_holds(sale_ids, order_ids, are_in_baskets): the orders expired. */
PG_FUNCTION_INFO_V1(seckill_expire_holds);
Datum
seckill_expire_holds(PG_FUNCTION_ARGS)
{
    SkArray sale_ids, order_ids, are_in_baskets;
    SkDueHold *holds;

    sk_require_writable("seckill_sweep()");
    sale_ids = sk_array_argument(fcinfo, 0, "sale_ids", NULL);
    order_ids = sk_array_argument(fcinfo, 1, "order_ids", &sale_ids);
    are_in_baskets = sk_array_argument(fcinfo, 2, "are_in_baskets", &sale_ids);
    if (order_ids.values == NULL || are_in_baskets.values == NULL)
        elog(ERROR, "every hold needs its order and whether it is in a basket");

    holds = palloc(sale_ids.count * sizeof(SkDueHold));
    for (int i = 0; i < sale_ids.count; i++)
        holds[i] =
            (SkDueHold){{DatumGetInt64(sale_ids.values[i]), DatumGetInt64(order_ids.values[i])},
                        DatumGetBool(are_in_baskets.values[i])};
    PG_RETURN_INT64(sk_expire_holds(holds, sale_ids.count, GetCurrentTimestamp()));
}
