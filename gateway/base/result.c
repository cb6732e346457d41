/* The table of results. A new one of the extension's needs only a row at its end. */
#include "base/result.h"

#define ROW(word, ...)                                                                             \
    {                                                                                              \
        .code = {TEXT_FIELDS(word)}, .status = __VA_ARGS__                                         \
    }
#define OVERLOAD(word, why) ROW(word, 503, why " Nothing was bought.", "overloaded")

const ResultWords results[MAX_RESULTS] = {
    [RESULT_OK] = ROW("ok", 201),
    [RESULT_SOLD_OUT] = ROW("sold_out", 409, "No unit is available."),
    [RESULT_REPLAYED] = ROW("replayed", 200),
    [RESULT_LIMIT_REACHED] = ROW("limit_reached", 409, "This would pass the limit per buyer."),
    [RESULT_RATE_LIMITED] =
        ROW("rate_limited", 429, "This buyer has passed the sale's max_attempts."),
    [RESULT_INVALID] =
        ROW("invalid", 400, "The database cannot accept this buyer id, key or quantity."),
    [RESULT_NOT_BOUGHT] = ROW("not_bought", 409, "Another item of the basket was refused."),
    [RESULT_BAD_ANSWER] =
        ROW("bad_answer", 403, "The answer is wrong, or the challenge is used or expired."),
    [RESULT_QUEUE_FULL] = OVERLOAD("queue_full", "Too many purchases are waiting (--max-queue)."),
    [RESULT_TIMED_OUT] =
        OVERLOAD("timed_out", "The purchase waited too long (--request-timeout-ms)."),
    [RESULT_UNAVAILABLE] =
        OVERLOAD("database_unavailable",
                 "The database could not be reached in time (--request-timeout-ms)."),
    [RESULT_READ_ONLY] =
        OVERLOAD("read_only", "The database is a standby or read-only, or its standby is away."),
    [RESULT_FAILED] =
        ROW("database_error", 500,
            "The database refused the purchase; the gateway's log says why. Nothing was bought.",
            "error"),
    [RESULT_UNKNOWN] = ROW("unknown", 504,
                           "The outcome was not learned in time (--request-timeout-ms). Send the "
                           "purchase again with request_id as its Idempotency-Key."),
    ROW("entered", 200),
    ROW("entry_required", 409, "This sale serves those who have entered its line."),
    ROW("request_conflict", 422, "This Idempotency-Key was used for another purchase."),
    ROW("insufficient_stock", 409, "Fewer units are available than were asked for."),
    ROW("not_started", 409, "The sale has not started."),
    ROW("ended", 409, "The sale has ended."),
    ROW("paused", 409, "The sale is paused."),
    ROW("bad_token", 403, "The sale's token is missing, altered, expired or not this buyer's."),
    ROW("no_such_sale", 404, "There is no such sale."),
    ROW("price_changed", 409, "The price is above max_price."),
    ROW("mixed_currencies", 409, "The items of a basket must be in one currency."),
    ROW("spans_shards", 409,
        "The basket's sales are on different servers, so they cannot be bought as one."),
    ROW("no_line", 409, "There is no line to enter: this buyer can simply buy."),
    ROW("not_admitted", 409, "This buyer has not been admitted from the waiting room."),
    ROW("not_invited", 403, "This sale is for invited buyers."),
};

Result
result_named(Text code)
{
    for (Result result = 0; results[result].status; result++)
        if (text_equal(code, results[result].code))
            return result;
    return RESULT_FAILED;
}
