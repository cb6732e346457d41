/*
 * confirm.c
 *    Tells what a payment bought: every item of a basket, or none.
 *
 * Payment notices arrive late and more than once, so the answer for a payment must never flip
 * from "refund it" to "keep it". A payment that bought nothing is therefore written down in
 * seckill.rejected_payments, and that table is asked first.
 *
 * The ledger hears of every payment but the ordinary one, which its orders describe in full.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"
#include "utils/timestamp.h"

#include "rules/changes.h"
#include "rules/line.h"
#include "store/events.h"
#include "store/holdings.h"
#include "store/payments.h"

typedef enum Verdict
{
    PAYMENT_KEPT, /* it pays for the order, or once did */
    PAYMENT_REJECTED,
    PAYMENT_UNDECIDED /* try again */
} Verdict;

static Verdict
accept_payment(SkSettlement *settlement, SkOrder *const *items, int count, const text *payment_ref)
{
    bool is_news = items[0]->state == SK_HELD || items[0]->state == SK_EXPIRED;
    SkChange change = {.name = items[0]->state == SK_EXPIRED ? "revived" : "confirmed"};
    TimestampTz now = GetCurrentTimestamp();

    if (!sk_settlement_claim(settlement, change, items, count))
        return PAYMENT_UNDECIDED;

    for (int i = 0; i < count; i++)
    {
        /* One that was cancelled alone is paid for too, and will be refunded. */
        if (is_news)
            items[i]->state = SK_CONFIRMED;
        items[i]->expires_at = SK_NO_TIME;
        items[i]->payment_ref = payment_ref;
        if (items[i]->paid_at == SK_NO_TIME)
            items[i]->paid_at = now;
        sk_orders_update(&settlement->orders, items[i]);
    }
    if (is_news)
        sk_events_record("confirmed", items, count);
    return PAYMENT_KEPT;
}

/* What the basket would take from a sale, or from a group through all its members. */
static int64
units_wanted(const SkSettlement *settlement, const SkSale *sale)
{
    int64 units = 0;

    for (int i = 0; i < settlement->item_count; i++)
        if (settlement->items[i]->sale == sale || settlement->items[i]->sale->scope == sale)
            units += settlement->items[i]->quantity;
    return units;
}

/* The limit and the stock of a sale, or those of a group. */
static Verdict
check_room(SkSettlement *settlement, SkSale *sale)
{
    int64 units = units_wanted(settlement, sale);
    const SkSurvey *survey;

    if (sale->settings.per_buyer > 0)
    {
        int64 live_units;
        int count;
        const int64 *sale_ids = sk_sale_ids_in(sale, &count);

        if (!sk_holding_in_sales(&settlement->orders, sale_ids, count, settlement->order->buyer,
                                 &live_units))
            return PAYMENT_UNDECIDED;
        if (sk_sale_passes_limit(sale, live_units + units))
            return PAYMENT_REJECTED;
    }
    if (!sale->settings.has_lanes)
        return PAYMENT_KEPT;

    survey = sk_stock_look(&settlement->stock, sale, units);
    if (survey->available < units)
        return survey->is_gone ? PAYMENT_UNDECIDED : PAYMENT_REJECTED;
    return PAYMENT_KEPT;
}

/* An expired order is taken again if limits, stock and the line allow, even after the sale's end.
 */
static Verdict
revive(SkSettlement *settlement, const text *payment_ref)
{
    Verdict verdict = settlement->is_whole ? PAYMENT_KEPT : PAYMENT_REJECTED;

    for (int i = 0; verdict == PAYMENT_KEPT && i < settlement->item_count; i++)
    {
        const SkOrder *item = settlement->items[i];

        verdict = check_room(settlement, item->sale);
        if (verdict == PAYMENT_KEPT && item->sale->settings.is_member)
            verdict = check_room(settlement, item->sale->scope);
        if (verdict == PAYMENT_KEPT && (sk_line_comes_first(item->sale) || sk_units_are_lost(item)))
            verdict = PAYMENT_REJECTED;
        sk_stock_plan(&settlement->stock, item->sale, item->quantity, SK_UNITS_AVAILABLE,
                      SK_UNITS_SOLD);
    }
    if (verdict != PAYMENT_KEPT)
        return verdict;
    return accept_payment(settlement, settlement->items, settlement->item_count, payment_ref);
}

/* Whether it is a first payment of just the price, in the orders' currency, for all their units. */
static bool
is_ordinary(const SkSettlement *settlement, const SkPayment *payment)
{
    Numeric total = int64_to_numeric(0);

    for (int i = 0; i < settlement->item_count; i++)
    {
        const SkOrder *item = settlement->items[i];

        if (sk_order_live_units(item) != item->quantity || item->paid_at != SK_NO_TIME ||
            (payment->currency != NULL &&
             sk_text_compare(payment->currency, sk_order_currency(item)) != 0))
            return false;
        if (payment->amount == NULL)
            continue;
        if (sk_order_price(item) == NULL)
            return false;
        total = numeric_add_opt_error(
            total,
            numeric_mul_opt_error(sk_order_price(item), int64_to_numeric(item->quantity), NULL),
            NULL);
    }
    return settlement->is_whole &&
           (payment->amount == NULL ||
            DatumGetBool(DirectFunctionCall2(numeric_eq, NumericGetDatum(total),
                                             NumericGetDatum(payment->amount))));
}

/* Items are held together and expire together. Only confirmed ones can differ. */
static Verdict
judge(SkSettlement *settlement, const SkPayment *payment, const char **outcome)
{
    bool is_unpaid = settlement->order->state == SK_EXPIRED;
    bool was_paid_by_hand = false;

    for (int i = 0; i < settlement->item_count; i++)
    {
        const SkOrder *item = settlement->items[i];

        /* A notice without a reference stands for whichever payment there was. */
        if (item->paid_at != SK_NO_TIME &&
            (payment->reference == NULL ||
             sk_text_compare(payment->reference, item->payment_ref) == 0))
            return PAYMENT_KEPT;

        /* Confirmed at purchase, or by hand: the first payment with a name is its payment. */
        is_unpaid |=
            item->state == SK_HELD || (item->state == SK_CONFIRMED && item->payment_ref == NULL);
        was_paid_by_hand |= item->paid_at != SK_NO_TIME;
    }

    if (!is_unpaid || !is_ordinary(settlement, payment))
    {
        *outcome = was_paid_by_hand ? "named" : "accepted";
        if (!sk_ledger_may_buy(settlement->order, payment))
            return PAYMENT_REJECTED;
    }

    if (settlement->order->state == SK_EXPIRED)
        return revive(settlement, payment->reference);
    for (int i = 0; settlement->order->state == SK_HELD && i < settlement->item_count; i++)
        sk_stock_plan(&settlement->stock, settlement->items[i]->sale,
                      settlement->items[i]->quantity, SK_UNITS_HELD, SK_UNITS_SOLD);
    return accept_payment(settlement, settlement->items, settlement->item_count,
                          payment->reference);
}

bool
sk_confirm(SkSettlement *settlement, const void *argument)
{
    const SkNotice *notice = argument;
    const char *outcome = NULL;
    bool was_rejected;
    Verdict verdict;

    if (!sk_payment_find_rejection(&settlement->locks, settlement->order, notice->payment.reference,
                                   &was_rejected))
        return false;

    verdict = was_rejected ? PAYMENT_REJECTED : judge(settlement, &notice->payment, &outcome);
    if (verdict == PAYMENT_UNDECIDED)
        return false;
    if (verdict == PAYMENT_REJECTED)
        settlement->answer = "refund_needed";
    if (verdict == PAYMENT_REJECTED && !was_rejected)
    {
        /* Whoever renames or drops one of the orders must wait, and then see the refund. */
        if (!sk_orders_claim(&settlement->orders, settlement->items, settlement->item_count))
            return false;
        sk_payment_reject(settlement->items, settlement->item_count, notice->payment.reference);
        outcome = "rejected";

        /* Nothing in it changes, but a drop with an older snapshot fails on the new version. */
        sk_orders_update(&settlement->orders, settlement->order);
    }
    *notice->outcome = outcome;
    return true;
}
