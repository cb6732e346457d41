/*
 * stock.c
 *    The moves of units that one try makes, in any number of sales: all of them or none.
 *
 * The moves of each sale, and of each cap, add up to one change. If that takes available units, it
 * goes to a lane that has them. If it gives some, it goes to lanes that no buyer wants, so that the
 * units already on sale stay within reach until it commits. Otherwise it goes to a ledger.
 */
#include "postgres.h"

#include "server/pause.h"
#include "store/chores.h"
#include "store/stock.h"

/* A return looks at this many lanes for each that it wants, and then makes do. */
#define LOOKS_PER_LANE 4

typedef struct Share
{
    SkLane lane;
    int64 available; /* its part of the change */
} Share;

/* One sale's or cap's part in the plan. */
typedef struct Account
{
    SkSale *sale;
    int64 change[SK_UNITS_OUTSIDE + 1];
    int supply_lanes; /* how many a restock should fill, or 0 */
    SkSurvey survey;  /* once its "sale" is set */
    List *shares;
} Account;

static Account *
account_of(SkStock *stock, SkSale *sale)
{
    Account *account;
    ListCell *cell;

    foreach (cell, stock->accounts)
        if (((Account *) lfirst(cell))->sale == sale)
            return lfirst(cell);

    if (stock->accounts == NIL)
        sk_lanes_open(&stock->lanes, RowExclusiveLock);
    account = palloc0(sizeof(Account));
    account->sale = sale;
    stock->accounts = lappend(stock->accounts, account);
    return account;
}

static SkSurvey *
survey_of(SkStock *stock, Account *account, bool skips_empty)
{
    if (account->survey.sale == NULL)
        sk_survey_begin(&account->survey, &stock->lanes, account->sale, skips_empty);
    Assert(account->survey.skips_empty == skips_empty);
    return &account->survey;
}

/* At a sale's own lanes, or a cap's. What is available is exact if it is less than "enough". */
const SkSurvey *
sk_stock_look(SkStock *stock, SkSale *sale, int64 enough)
{
    SkSurvey *survey = survey_of(stock, account_of(stock, sale), true);

    sk_survey_until(survey, enough);
    return survey;
}

/* In a sale's own lanes only, or a cap's. */
void
sk_stock_plan_alone(SkStock *stock, SkSale *sale, int64 units, SkPlace from, SkPlace to)
{
    Account *account = account_of(stock, sale);

    account->change[from] -= units;
    account->change[to] += units;
}

/* The units of an order, which move alike in its sale and in the cap. */
void
sk_stock_plan(SkStock *stock, SkSale *sale, int64 units, SkPlace from, SkPlace to)
{
    sk_stock_plan_alone(stock, sale, units, from, to);
    if (sk_sale_cap(sale) != NULL)
        sk_stock_plan_alone(stock, sk_sale_cap(sale), units, from, to);
}

/* New units, to be spread over about that many lanes. */
void
sk_stock_plan_supply(SkStock *stock, SkSale *sale, int64 units, int lane_count)
{
    sk_stock_plan_alone(stock, sale, units, SK_UNITS_OUTSIDE, SK_UNITS_AVAILABLE);
    account_of(stock, sale)->supply_lanes = lane_count;
}

static int64
available_in(const SkLane *lane)
{
    return lane->units[SK_UNITS_AVAILABLE];
}

static void
choose(Account *account, const SkLane *lane, int64 available)
{
    Share *share = palloc(sizeof(Share));

    *share = (Share){*lane, available};
    account->shares = lappend(account->shares, share);
}

static bool
choose_to_take(SkStock *stock, Account *account, int64 units)
{
    const SkSurvey *survey = sk_stock_look(stock, account->sale, units);
    bool one_will_do = survey->fullest >= units;

    if (units > survey->usable)
        return sk_lanes_give_up(stock->locks, survey->seen, survey->seen_count, true);

    for (const SkLane *lane = survey->seen; units > 0; lane++)
    {
        int64 share = Min(units, available_in(lane));

        if (sk_lane_is_usable(lane) && share >= (one_will_do ? units : 1))
        {
            choose(account, lane, -share);
            units -= share;
        }
    }
    return true;
}

/* Whether writing to it keeps no further unit from the buyers. */
static bool
is_spare(const SkLane *lane)
{
    return lane->status == SK_LANE_OURS ||
           (lane->status == SK_LANE_IDLE && available_in(lane) == 0);
}

/* Each step uses up at most half of the numbers that are left. */
static void
choose_new_lanes(Account *account, int wanted)
{
    SkSurvey *survey = &account->survey;
    int half_of_the_rest = (SK_MAX_STOCK_LANES - survey->seen_count + 1) / 2;

    sk_survey_add_absent(survey, Min(wanted, half_of_the_rest));
    for (int i = 0; i < survey->seen_count && list_length(account->shares) < wanted; i++)
        if (survey->seen[i].status == SK_LANE_ABSENT)
            choose(account, &survey->seen[i], 0);
}

static void
choose_emptiest(Account *account)
{
    const SkSurvey *survey = &account->survey;
    const SkLane *emptiest = NULL;

    for (const SkLane *lane = survey->seen; lane < survey->seen + survey->seen_count; lane++)
        if (sk_lane_is_usable(lane) &&
            (emptiest == NULL || available_in(lane) < available_in(emptiest)))
            emptiest = lane;
    if (emptiest != NULL)
        choose(account, emptiest, 0);
}

/*
 * Spare lanes come first. A restock adds lanes rather than touch one that has units. A return,
 * which leaves half of the lanes to other returns, does so only when every lane is in use.
 */
static bool
choose_to_give(SkStock *stock, Account *account, int64 units)
{
    SkSurvey *survey = survey_of(stock, account, false);
    bool is_supply = account->supply_lanes > 0;
    int wanted = is_supply ? account->supply_lanes : (survey->guessed_count + 1) / 2;
    int usable = 0;
    const SkLane *lane;
    ListCell *cell;

    wanted = (int) Min(wanted, units);
    for (int i = 0; list_length(account->shares) < wanted; i++)
    {
        lane = i < survey->seen_count ? &survey->seen[i] : sk_survey_next(survey);
        if (lane == NULL || (!is_supply && usable >= LOOKS_PER_LANE * wanted))
            break;
        usable += sk_lane_is_usable(lane);
        if (is_spare(lane))
            choose(account, lane, 0);
    }

    if (!survey->is_gone && list_length(account->shares) < wanted && (is_supply || usable == 0))
        choose_new_lanes(account, is_supply ? wanted : 1);
    if (account->shares == NIL)
        choose_emptiest(account);
    if (account->shares == NIL)
        return sk_lanes_give_up(stock->locks, survey->seen, survey->seen_count, false);

    foreach (cell, account->shares)
        ((Share *) lfirst(cell))->available =
            units / list_length(account->shares) +
            (foreach_current_index(cell) < units % list_length(account->shares));
    return true;
}

/* The one that this backend used last, or else the first that is free, or else a new one. */
static bool
choose_ledger(SkStock *stock, Account *account)
{
    SkLane ledgers[SK_MAX_LEDGERS];
    const SkLane *chosen = NULL;
    int home = -1 - sk_lanes_home_ledger(account->sale);

    for (int i = 0; i < SK_MAX_LEDGERS && (chosen == NULL || !sk_lane_is_usable(chosen)); i++)
    {
        sk_lane_read(&stock->lanes, account->sale, -1 - (home + i) % SK_MAX_LEDGERS, &ledgers[i]);
        if (sk_lane_is_usable(&ledgers[i]) ||
            (chosen == NULL && ledgers[i].status == SK_LANE_ABSENT))
            chosen = &ledgers[i];
    }

    if (chosen == NULL)
        return sk_lanes_give_up(stock->locks, ledgers, SK_MAX_LEDGERS, false);
    choose(account, chosen, 0);
    return true;
}

static bool
claim(SkStock *stock, Account *account)
{
    const int64 *change = account->change;
    int64 units = change[SK_UNITS_AVAILABLE];
    bool is_chosen;

    if (units == 0 && change[SK_UNITS_HELD] == 0 && change[SK_UNITS_SOLD] == 0)
        return true;

    is_chosen = units < 0   ? choose_to_take(stock, account, -units)
                : units > 0 ? choose_to_give(stock, account, units)
                            : choose_ledger(stock, account);
    sk_pause_point("after_survey");
    if (!is_chosen)
        return false;
    if (list_length(account->shares) > 1)
        return sk_locks_require_whole(stock->locks);
    return sk_lane_claim(&stock->lanes, stock->locks, account->sale,
                         &((Share *) linitial(account->shares))->lane);
}

/* False if some move cannot be made now. The locks have then been told what to do about it. */
bool
sk_stock_claim(SkStock *stock)
{
    ListCell *cell;

    foreach (cell, stock->accounts)
        if (!claim(stock, lfirst(cell)))
            return false;
    return true;
}

static void
write_account(SkStock *stock, Account *account)
{
    SkSale *sale = account->sale;
    bool gives = account->change[SK_UNITS_AVAILABLE] > 0;
    bool ends_holds = account->change[SK_UNITS_HELD] < 0;
    SkLaneBits written = 0;
    ListCell *cell;

    /* The first lane also takes the change of the totals. */
    foreach (cell, account->shares)
    {
        Share *share = lfirst(cell);

        account->change[SK_UNITS_AVAILABLE] = share->available;
        sk_lane_write(&stock->lanes, sale, &share->lane, account->change);
        account->change[SK_UNITS_HELD] = account->change[SK_UNITS_SOLD] = 0;
        written |= SK_LANE_BIT(share->lane.number);
    }

    /* Every return of stock comes through here. */
    if (gives)
        sk_slot_clear_bit(&sale->slot.key, written);
    sk_chores_note_move(sale, gives, ends_holds);
}

void
sk_stock_write(SkStock *stock)
{
    ListCell *cell;

    foreach (cell, stock->accounts)
        write_account(stock, lfirst(cell));
}

void
sk_stock_end(SkStock *stock)
{
    if (stock->accounts != NIL)
        sk_lanes_close(&stock->lanes);
    stock->accounts = NIL;
}
