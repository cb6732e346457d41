/*
 * names.c
 *    The results of a purchase and the states of an order, and their names in SQL.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "server/compat.h"
#include "server/names.h"

static const char *const result_names[SK_RESULT_COUNT] = {
    [SK_OK] = "ok",
    [SK_REPLAYED] = "replayed",
    [SK_REQUEST_CONFLICT] = "request_conflict",
    [SK_LIMIT_REACHED] = "limit_reached",
    [SK_SOLD_OUT] = "sold_out",
    [SK_INSUFFICIENT_STOCK] = "insufficient_stock",
    [SK_NOT_STARTED] = "not_started",
    [SK_ENDED] = "ended",
    [SK_PAUSED] = "paused",
    [SK_BAD_TOKEN] = "bad_token",
    [SK_RATE_LIMITED] = "rate_limited",
    [SK_NO_SUCH_SALE] = "no_such_sale",
    [SK_PRICE_CHANGED] = "price_changed",
    [SK_NOT_BOUGHT] = "not_bought",
    [SK_ENTRY_REQUIRED] = "entry_required",
    [SK_NOT_INVITED] = "not_invited",
    [SK_MIXED_CURRENCIES] = "mixed_currencies",
    [SK_INVALID] = "invalid",
};

static const char *const state_names[SK_STATE_COUNT] = {
    [SK_HELD] = "held",
    [SK_CONFIRMED] = "confirmed",
    [SK_CANCELLED] = "cancelled",
    [SK_EXPIRED] = "expired",
};

static Datum
lasting_text(text **saved, const char *name)
{
    if (unlikely(*saved == NULL))
    {
        MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

        *saved = cstring_to_text(name);
        MemoryContextSwitchTo(caller);
    }
    return PointerGetDatum(*saved);
}

Datum
sk_result_text(SkResult result)
{
    static text *texts[SK_RESULT_COUNT];

    return lasting_text(&texts[result], result_names[result]);
}

Datum
sk_state_text(SkState state)
{
    static text *texts[SK_STATE_COUNT];

    return lasting_text(&texts[state], state_names[state]);
}

bool
sk_state_named(const text *name, SkState *state)
{
    for (*state = 0; *state < SK_STATE_COUNT; ++*state)
        if (sk_text_is(name, state_names[*state]))
            return true;
    return false;
}

/* Of a stored order. */
SkState
sk_state_from_text(const text *name)
{
    SkState state;

    if (sk_state_named(name, &state))
        return state;
    ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
            errmsg("order has the unknown state \"%s\"", text_to_cstring(name)));
}

bool
sk_text_is(const text *value, const char *word)
{
    return VARSIZE_ANY_EXHDR(value) == strlen(word) &&
           memcmp(VARDATA_ANY(value), word, strlen(word)) == 0;
}

/* An ordering in which only identical bytes are equal. NULL comes first. */
int
sk_text_compare(const text *a, const text *b)
{
    int a_length = a ? (int) VARSIZE_ANY_EXHDR(a) : -1;
    int b_length = b ? (int) VARSIZE_ANY_EXHDR(b) : -1;

    if (a == NULL || b == NULL || a_length != b_length)
        return a_length - b_length;
    return memcmp(VARDATA_ANY(a), VARDATA_ANY(b), a_length);
}
