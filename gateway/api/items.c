/*
 * The bodies of purchases. Whatever the database would raise an error for is refused here, since
 * an error fails a whole batch.
 */
#include "api/items.h"

#include "base/flat_json.h"
#include "http/input.h"
#include "http/reply.h"

#define MAX_TOKEN_BYTES 512
#define MAX_PRICE_BYTES 64

static bool
is_price(Text text)
{
    size_t digits = 0;

    for (size_t i = 0; i < text.len; i++)
        digits += text.base[i] >= '0' && text.base[i] <= '9';
    return digits > 0 && text.len <= MAX_PRICE_BYTES &&
           text.len == digits + (memchr(text.base, '.', text.len) != NULL);
}

/* The usual body, without allocating. False if it is any other, good or bad. */
static bool
read_flat(Text body, bool has_price, Item *item)
{
    FlatMember members[FLAT_JSON_MEMBERS];
    int count = body.len > 0 ? flat_json_scan(body, members) : 0;

    for (const FlatMember *member = members; member - members < count; member++)
    {
        if (text_equal(member->name, TEXT("token")) && member->string.base)
            item->token = member->string;
        else if (text_equal(member->name, TEXT("quantity")) && member->number >= 1 &&
                 member->number <= INT32_MAX)
            item->quantity = (int32_t) member->number;
        else if (text_equal(member->name, TEXT("max_price")) && has_price &&
                 is_price(member->string))
            item->max_price = member->string;
        else
            return false;
    }
    return count >= 0;
}

static bool
read_price(Request *request, const json_t *value, Text *price)
{
    if (!value || json_is_null(value))
        return true;
    if (json_is_number(value))
    {
        *price = text_of(json_to_text(value));
        request_on_end(request, free, (char *) price->base);
    }
    else
        *price = text_trim(text_of(json_string_value(value)));
    if (is_price(*price) || (json_is_number(value) && json_number_value(value) >= 0))
        return true;
    reply_problem(request, 400, "invalid", "\"max_price\" must be an amount such as \"19.90\".");
    return false;
}

static bool
read_object(Request *request, json_t *object, Item *item)
{
    const char *token = NULL;
    int64_t quantity = 1;

    if (!request_int_member(request, object, "quantity", 1, INT32_MAX, &quantity) ||
        !request_string_member(request, object, "token", &token))
        return false;
    item->quantity = (int32_t) quantity;
    item->token = text_of(token);
    return read_price(request, json_object_get(object, "max_price"), &item->max_price);
}

static bool
check_token(Request *request, Item *item)
{
    item->token = text_trim(item->token);
    if (item->token.len <= MAX_TOKEN_BYTES && text_is_printable(item->token))
        return true;
    reply_refusal(request, "bad_token");
    return false;
}

bool
item_read(Request *request, bool has_price, Item *item)
{
    const char *const members[] = {"quantity", "token", has_price ? "max_price" : NULL, NULL};
    json_t *body;

    *item = (Item){.sale_id = request->sale_id, .quantity = 1};
    return (read_flat(request_body(request), has_price, item) ||
            ((body = request_json(request, members)) && read_object(request, body, item))) &&
           check_token(request, item);
}

static bool
read_item(Request *request, json_t *object, Item *items, int index)
{
    static const char *const members[] = {"sale_id", "quantity", "token", "max_price", NULL};
    Item *item = &items[index];

    if (!json_to_int64(json_object_get(object, "sale_id"), &item->sale_id))
    {
        reply_problem(request, 400, "invalid",
                      "Item %d must be an object with a whole number as its \"sale_id\".",
                      index + 1);
        return false;
    }
    for (int earlier = 0; earlier < index; earlier++)
        if (items[earlier].sale_id == item->sale_id)
        {
            reply_problem(request, 400, "invalid",
                          "Items %d and %d are for the same sale. Add up their quantities.",
                          earlier + 1, index + 1);
            return false;
        }
    return request_check_members(request, object, members) && read_object(request, object, item) &&
           check_token(request, item);
}

bool
items_read_basket(Request *request, Purchase *basket)
{
    json_t *body = request_json(request, (const char *const[]){"lines", NULL});
    json_t *list = json_object_get(body, "lines");
    size_t count = json_array_size(list);
    Item *items;

    if (!body)
        return false;
    if (count < 1 || count > MAX_BASKET_ITEMS)
    {
        reply_problem(request, 400, "invalid", "\"lines\" must be a list of 1 to %d items.",
                      MAX_BASKET_ITEMS);
        return false;
    }
    basket->items = items = request_alloc(request, count * sizeof(Item));
    basket->item_outcomes = request_alloc(request, count * sizeof(Outcome));
    basket->item_count = (int) count;
    for (int i = 0; i < basket->item_count; i++)
        if (!read_item(request, json_array_get(list, i), items, i))
            return false;
    return true;
}
