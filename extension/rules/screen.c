/*
 * screen.c
 *    The first step of a purchase: what can be told from memory.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "rules/attempts.h"
#include "rules/batch.h"
#include "server/errors.h"
#include "shmem/filter.h"

static SkBatchSale *
add_sale(SkBatch *batch, int64 sale_id, SkSale *found)
{
    SkBatchSale *sale = palloc(sizeof(SkBatchSale));

    *sale = (SkBatchSale){.sale_id = sale_id, .sale = found, .scope = sale};
    batch->sales = lappend(batch->sales, sale);
    if (found == NULL)
        return sale;

    sk_slot_claim(&found->slot);
    if (found->settings.is_member)
    {
        sale->scope = sk_batch_sale(batch, found->scope->sale_id);
        sale->cap = sk_sale_cap(found) != NULL ? sale->scope : NULL;
    }
    else
        sk_holdings_load_filter(found);

    /* The bit before the filter: whoever bought the last unit is in the filter by then. */
    sale->bit = sk_slot_read_bit(&found->slot);
    sale->available = sale->bit.is_set ? 0 : SK_EVERY_UNIT;
    return sale;
}

SkBatchSale *
sk_batch_sale(SkBatch *batch, int64 sale_id)
{
    for (int i = list_length(batch->sales) - 1; i >= 0; i--)
        if (((SkBatchSale *) list_nth(batch->sales, i))->sale_id == sale_id)
            return list_nth(batch->sales, i);
    return add_sale(batch, sale_id, sk_sale_find(sale_id));
}

static SkTokenKind
kind_of_token(const SkBatch *batch, const SkBatchItem *item)
{
    SkBatchSale *scope = item->sale->scope;

    if (item->item->token == NULL)
        return SK_NO_TOKEN;
    if (scope->signer == NULL)
        scope->signer = sk_signer_begin(scope->sale);
    return sk_token_kind(scope->signer, item->item->token, item->request->request->buyer,
                         batch->called_at);
}

/* The window and the token. An invitation opens a group early, but not a member that opens later.
 */
static SkResult
check_admission(const SkBatch *batch, const SkBatchItem *item, SkResult window)
{
    const SkSale *sale = item->sale->sale;
    const SkSettings *rules = &sale->scope->settings;
    bool needs_token = rules->has_gate || rules->is_invite_only || rules->allocation == SK_ROOM;
    SkTokenKind kind;

    if (window != SK_NOT_STARTED && (window != SK_OK || !needs_token))
        return window;

    kind = kind_of_token(batch, item);
    if (window == SK_NOT_STARTED)
        return kind == SK_TOKEN_INVITED &&
                       sale->settings.starts_at <= Max(rules->starts_at, batch->tried_at)
                   ? SK_OK
                   : SK_NOT_STARTED;
    if (kind == SK_TOKEN_ADMITTED)
        return SK_OK;
    if (kind == SK_BAD_SIGNATURE)
        return SK_BAD_TOKEN;
    if (rules->is_invite_only && kind != SK_TOKEN_INVITED && kind != SK_TOKEN_ENTRY)
        return SK_NOT_INVITED;
    if (rules->allocation == SK_ROOM)
        return SK_ENTRY_REQUIRED;
    return kind == SK_TOKEN_ORDINARY || kind == SK_TOKEN_INVITED ? SK_OK : SK_BAD_TOKEN;
}

static bool
is_too_dear(const SkSale *sale, Numeric max_price)
{
    return max_price != NULL && sale->price != NULL &&
           DatumGetBool(DirectFunctionCall2(numeric_gt, PointerGetDatum(sale->price),
                                            NumericGetDatum(max_price)));
}

static const text *
currency_of(const SkBatchItem *item)
{
    const SkSale *sale = item->sale->sale;

    return sale != NULL && !sale->settings.is_group ? sale->currency : NULL;
}

/* A basket is paid as one, in the currency of its first item that has any. */
static bool
is_in_another_currency(const SkBatchItem *item)
{
    for (const SkBatchItem *earlier = item->request->items; earlier < item; earlier++)
        if (currency_of(earlier) != NULL && currency_of(item) != NULL)
            return sk_text_compare(currency_of(earlier), currency_of(item)) != 0;
    return false;
}

static SkResult
refusal_for(const SkBatch *batch, const SkBatchItem *item)
{
    const SkSale *sale = item->sale->sale;
    SkResult result = sk_sale_check_window(sale, batch->tried_at);

    if (batch->way == SK_AS_OFFERS)
        return result;
    if (item->is_over_rate)
        return SK_RATE_LIMITED;
    result = check_admission(batch, item, result);
    if (result != SK_OK)
        return result;
    if (is_too_dear(sale, item->item->max_price))
        return SK_PRICE_CHANGED;
    return is_in_another_currency(item) ? SK_MIXED_CURRENCIES : SK_OK;
}

/* A basket is one attempt in each of its scopes. */
static bool
is_over_rate(const SkBatch *batch, const SkBatchItem *item)
{
    const SkBatchSale *scope = item->sale->scope;

    for (const SkBatchItem *earlier = item->request->items; earlier < item; earlier++)
        if (earlier->sale->scope == scope)
            return earlier->is_over_rate;
    return !sk_attempt_is_allowed(scope->sale, item->request->request->buyer, item->buyer_hash,
                                  SK_BUYING, batch->called_at);
}

/* Returns whether the item cannot be answered from memory. */
static bool
screen_item(SkBatch *batch, SkBatchItem *item)
{
    const SkRequest *request = item->request->request;
    SkBatchSale *sale = item->sale;
    const SkSale *scope = sale->scope->sale;
    bool has_key = request->request_id != NULL;
    bool has_limit;
    bool may_buy;

    item->refusal = SK_NO_SUCH_SALE;
    if (sale->sale == NULL || sale->sale->settings.is_group)
        return false;

    item->buyer_hash = sk_buyer_hash(&scope->slot.key, request->buyer);
    if (!batch->is_counted && batch->way != SK_AS_OFFERS)
        item->is_over_rate = is_over_rate(batch, item);
    item->refusal = refusal_for(batch, item);

    /* For someone who may buy, the filter's word counts only under the buyer's lock. */
    may_buy = item->refusal == SK_OK && !sale->bit.is_set && !(sale->cap && sale->cap->bit.is_set);
    has_limit = sale->sale->settings.per_buyer > 0 || scope->settings.per_buyer > 0;
    item->looks_back = may_buy || ((has_key || (item->refusal == SK_OK && has_limit)) &&
                                   !sk_filter_rules_out(&scope->slot, item->buyer_hash));

    /* A basket's key may have been used for other sales, of which the filter says nothing. */
    return item->looks_back || (has_key && batch->way == SK_AS_BASKETS);
}

/* The members of a group count as one, since they share its lock. */
static void
find_sales(SkBatch *batch)
{
    SkBatchSale *last = NULL;
    int named_count = 0;

    batch->sales = NIL;
    for (SkBatchItem *item = batch->items; item < batch->items + batch->item_count; item++)
    {
        if (last == NULL || last->sale_id != item->item->sale_id)
        {
            int known_count = list_length(batch->sales);

            last = sk_batch_sale(batch, item->item->sale_id);
            named_count += list_length(batch->sales) > known_count &&
                           (last->scope == last || list_length(batch->sales) > known_count + 1);
        }
        if (named_count > SK_MAX_SALES_PER_TRY)
            ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                    errmsg("sale_ids must name at most %d different sales", SK_MAX_SALES_PER_TRY),
                    sk_errcause("invalid", "sale_ids"));
        *item = (SkBatchItem){.item = item->item,
                              .request = item->request,
                              .is_over_rate = item->is_over_rate,
                              .sale = last,
                              .first_in_sale = item,
                              .first_in_scope = item,
                              .order = item->order};
    }
}

/* Applies the rules, and marks the scopes that must be locked. Returns whether there are any. */
bool
sk_batch_screen(SkBatch *batch)
{
    bool needs_locks = false;
    ListCell *cell;

    find_sales(batch);
    for (SkBatchItem *item = batch->items; item < batch->items + batch->item_count; item++)
        if (screen_item(batch, item))
            needs_locks = item->sale->scope->needs_lock = true;

    batch->is_counted = true;
    foreach (cell, batch->sales)
        if (((SkBatchSale *) lfirst(cell))->signer != NULL)
            sk_signer_end(((SkBatchSale *) lfirst(cell))->signer);
    return needs_locks;
}
