/*
 * A batch on the wire: one statement with binary arrays.
 *
 * Orders take one call whatever their sales, and so do baskets. So traffic that is spread over many
 * sales still shares a round trip and a commit, and the extension sees to it that none deadlock.
 */
#include "db/batch.h"

#include <endian.h>

#define INT8_OID 20
#define INT4_OID 23
#define TEXT_OID 25
#define ARRAY_HEADER_BYTES 20
#define MAX_ARRAYS 7

typedef enum Array
{
    NO_MORE,

    /* An element for each purchase. */
    BUYER_IDS,
    REQUEST_IDS,

    /* For each item. */
    BASKETS,
    SALE_IDS,
    TOKENS, /* these three have defaults */
    QUANTITIES,
    MAX_PRICES
} Array;

/* The columns that every statement begins with, and then those of orders, baskets and entries. */
enum
{
    POSITION,
    RESULT,

    ORDER_ID,
    STATE,
    EXPIRES_AT,
    BASKET_ID,
    ITEM,

    TICKET = RESULT + 1,
    PLACE
};

/* Most of a rush hears sold_out, which needs no row. The first shows that there was an answer. */
#define BUY_SQL                                                                                    \
    "SELECT n, result, order_id, state, expires_at FROM seckill_execute_many($1::int8[], "         \
    "$2::text[], $3::text[], $4::int4[], $5::text[], $6::text[]::numeric[]) "                      \
    "WHERE result <> 'sold_out' OR n = 1"
#define CHECKOUT_SQL                                                                               \
    "SELECT basket, result, order_id, state, expires_at, basket_id, n "                            \
    "FROM seckill_checkout_batch($1::text[], $2::text[], $3::int4[], $4::int8[], $5::int4[], "     \
    "$6::text[], $7::text[]::numeric[])"
#define ENTER_SQL                                                                                  \
    "SELECT n, result, ticket, place "                                                             \
    "FROM seckill_enter_batch(($1::int8[])[1], $2::text[], $3::text[], $4::int4[])"

/* A statement, and the arrays that are its parameters. */
typedef struct Form
{
    const char *sql;
    Array arrays[MAX_ARRAYS + 1];
} Form;

static const Form forms[] = {
    [KIND_ORDER] = {BUY_SQL, {SALE_IDS, BUYER_IDS, TOKENS, QUANTITIES, REQUEST_IDS, MAX_PRICES}},
    [KIND_BASKET] = {CHECKOUT_SQL,
                     {BUYER_IDS, REQUEST_IDS, BASKETS, SALE_IDS, QUANTITIES, TOKENS, MAX_PRICES}},
    [KIND_ENTRY] = {ENTER_SQL, {SALE_IDS, BUYER_IDS, TOKENS, QUANTITIES}},
};

static char *
put_word(char *out, int32_t value)
{
    uint32_t bytes = htobe32(value);

    return mempcpy(out, &bytes, sizeof(bytes));
}

static char *
put_int4_element(char *out, int32_t value)
{
    return put_word(put_word(out, 4), value);
}

static char *
put_int8_element(char *out, int64_t value)
{
    return put_word(put_word(put_word(out, 8), (int32_t) (value >> 32)), (int32_t) value);
}

static char *
put_text_element(char *out, Text text)
{
    return text.base ? put_text(put_word(out, (int32_t) text.len), text) : put_word(out, -1);
}

/* For an item of purchase i. */
static char *
put_element(char *out, const Batch *batch, Array array, int i, const Item *item)
{
    switch (array)
    {
        case BUYER_IDS:
            return put_text_element(out, batch->purchases[i]->buyer_id);
        case REQUEST_IDS:
            return put_text_element(out, batch->purchases[i]->request_id);
        case BASKETS:
            return put_int4_element(out, i + 1);
        case SALE_IDS:
            return put_int8_element(out, item->sale_id);
        case TOKENS:
            return put_text_element(out, item->token);
        case QUANTITIES:
            return put_int4_element(out, item->quantity);
        default:
            return put_text_element(out, item->max_price);
    }
}

static char *
put_array(char *header, const Batch *batch, Array array)
{
    static const int32_t types[] = {
        [BUYER_IDS] = TEXT_OID, [REQUEST_IDS] = TEXT_OID, [BASKETS] = INT4_OID,
        [SALE_IDS] = INT8_OID,  [TOKENS] = TEXT_OID,      [QUANTITIES] = INT4_OID,
        [MAX_PRICES] = TEXT_OID};
    char *out = header + ARRAY_HEADER_BYTES;
    int32_t length = 0;

    for (int i = 0; i < batch->count; i++)
    {
        const Purchase *purchase = batch->purchases[i];
        int count = array >= BASKETS ? purchase->item_count : 1;

        for (int item = 0; item < count; item++)
            out = put_element(out, batch, array, i, &purchase->items[item]);
        length += count;
    }
    header = put_word(header, 1);                                      /* dimensions */
    header = put_word(header, array == TOKENS || array == MAX_PRICES); /* may have NULLs */
    header = put_word(header, types[array]);
    header = put_word(header, length);
    put_word(header, 1); /* lower bound */
    return out;
}

/* An array that holds only defaults is sent as NULL, which the database need not take apart. */
static bool
is_needed(const Batch *batch, Array array)
{
    if (array < TOKENS)
        return true;
    for (int i = 0; i < batch->count; i++)
    {
        const Purchase *purchase = batch->purchases[i];

        for (const Item *item = purchase->items; item < purchase->items + purchase->item_count;
             item++)
            if (array == QUANTITIES
                    ? item->quantity != 1
                    : (array == TOKENS ? item->token : item->max_price).base != NULL)
                return true;
    }
    return false;
}

static void
reserve_buffer(Batch *batch)
{
    size_t size = MAX_ARRAYS * ARRAY_HEADER_BYTES;

    /* In each array an element takes a length word, and a number takes at most 8 bytes. */
    for (int i = 0; i < batch->count; i++)
    {
        const Purchase *purchase = batch->purchases[i];

        size += purchase->buyer_id.len + purchase->request_id.len;
        for (const Item *item = purchase->items; item < purchase->items + purchase->item_count;
             item++)
            size += MAX_ARRAYS * (4 + 8) + item->token.len + item->max_price.len;
    }
    if (size > batch->buffer_size)
    {
        batch->buffer = h2o_mem_realloc(batch->buffer, size);
        batch->buffer_size = size;
    }
}

void
batch_send(Batch *batch, Connection *connection, int lock_timeout_ms)
{
    static const int binary[MAX_ARRAYS] = {1, 1, 1, 1, 1, 1, 1};
    const Form *form = &forms[batch->kind];
    const char *values[MAX_ARRAYS] = {0};
    int lengths[MAX_ARRAYS] = {0};
    int count = 0;
    char *out;

    reserve_buffer(batch);
    out = batch->buffer;
    for (const Array *array = form->arrays; *array != NO_MORE; array++, count++)
    {
        if (!is_needed(batch, *array))
            continue;
        values[count] = out;
        out = put_array(out, batch, *array);
        lengths[count] = (int) (out - values[count]);
    }
    connection_send(connection, &(Statement){form->sql, "lock_timeout", lock_timeout_ms, count,
                                             values, lengths, binary});
}

static Outcome
read_outcome(Row row, PurchaseKind kind)
{
    Outcome outcome = {.result = result_named(value_text(row, RESULT)), .has_row = true};

    if (kind == KIND_ENTRY)
    {
        outcome.ticket = value_text(row, TICKET).base;
        outcome.place = value_integer(row, PLACE);
    }
    else if ((outcome.state = value_text(row, STATE).base))
    {
        outcome.order_id = value_integer(row, ORDER_ID);
        outcome.has_expiry = value_time(row, EXPIRES_AT, &outcome.expires_at_us);
        outcome.basket_id = kind == KIND_BASKET ? value_integer(row, BASKET_ID) : 0;
    }
    return outcome;
}

/* The first item that was refused on its own account decides, or else the first of all. */
static Outcome
decide_basket(const Purchase *basket)
{
    const Outcome *items = basket->item_outcomes;
    const Outcome *decisive = items;

    for (const Outcome *item = items + basket->item_count; item-- > items;)
    {
        if (!item->has_row)
            return (Outcome){.result = RESULT_UNKNOWN};
        if (item->result != RESULT_NOT_BOUGHT)
            decisive = item;
    }
    return *decisive;
}

void
batch_read(const Batch *batch, const Rows *rows)
{
    Result without_row =
        batch->kind == KIND_ORDER && PQntuples(rows) > 0 ? RESULT_SOLD_OUT : RESULT_UNKNOWN;

    for (int i = 0; i < batch->count; i++)
        if (batch->purchases[i])
            batch->purchases[i]->outcome = (Outcome){.result = without_row};
    for (Row row = {rows, 0}; row.index < PQntuples(rows); row.index++)
    {
        uint64_t i = value_integer(row, POSITION) - 1;
        Purchase *purchase = i < (uint64_t) batch->count ? batch->purchases[i] : NULL;
        uint64_t item = batch->kind == KIND_BASKET ? value_integer(row, ITEM) - 1 : 0;

        if (purchase && batch->kind != KIND_BASKET)
            purchase->outcome = read_outcome(row, batch->kind);
        else if (purchase && item < (uint64_t) purchase->item_count)
            purchase->item_outcomes[item] = read_outcome(row, batch->kind);
    }
    for (int i = 0; i < batch->count && batch->kind == KIND_BASKET; i++)
        if (batch->purchases[i])
            batch->purchases[i]->outcome = decide_basket(batch->purchases[i]);
}
