/*
 * names.h
 *    The results of a purchase and the states of an order, and their names in SQL.
 */
#ifndef SECKILL_NAMES_H
#define SECKILL_NAMES_H

/* The longest buyer_id or request_id. */
#define SK_MAX_ID_BYTES 128

typedef enum SkResult
{
    SK_OK,
    SK_REPLAYED,
    SK_REQUEST_CONFLICT,
    SK_LIMIT_REACHED,
    SK_SOLD_OUT,
    SK_INSUFFICIENT_STOCK,
    SK_NOT_STARTED,
    SK_ENDED,
    SK_PAUSED,
    SK_BAD_TOKEN,
    SK_RATE_LIMITED,
    SK_NO_SUCH_SALE,
    SK_PRICE_CHANGED,
    SK_NOT_BOUGHT,
    SK_ENTRY_REQUIRED,
    SK_NOT_INVITED,
    SK_MIXED_CURRENCIES,
    SK_INVALID
} SkResult;

#define SK_RESULT_COUNT (SK_INVALID + 1)

typedef enum SkState
{
    SK_HELD,
    SK_CONFIRMED,
    SK_CANCELLED,
    SK_EXPIRED
} SkState;

#define SK_STATE_COUNT (SK_EXPIRED + 1)

/* Both return text that lives as long as the backend. */
extern Datum sk_result_text(SkResult result);
extern Datum sk_state_text(SkState state);

extern bool sk_state_named(const text *name, SkState *state);
extern SkState sk_state_from_text(const text *name);
extern bool sk_text_is(const text *value, const char *word);
extern int sk_text_compare(const text *a, const text *b);

#endif
