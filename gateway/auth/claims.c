/* A token's claims are read, by one of two readers, and then judged. */
#include "auth/claims.h"

#include <assert.h>
#include <h2o/memory.h>
#include <jansson.h>
#include <math.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/flat_json.h"

#define CLOCK_SKEW_S 60 /* how far the issuer's clock may run ahead, for "nbf" */

#define LOGOUT_EVENT "http://schemas.openid.net/event/backchannel-logout"

/* The claims that matter, before they are judged. */
typedef struct Claims
{
    Text buyer;
    char buyer_digits[INT64_TEXT_SIZE];
    double expires_s; /* 0 if missing */
    double not_before_s;
    bool has_issuer;
    bool has_audience;
    bool has_any_audience;
    bool lacks_required;
    bool is_logout;
} Claims;

static Text
digits_of(int64_t number, char digits[static INT64_TEXT_SIZE])
{
    return (Text){digits, put_int64(digits, number) - digits};
}

/* The common shape of a shop's own tokens, which takes no allocation. */
static bool
read_flat(const ClaimRules *rules, Text json, Claims *claims)
{
    FlatMember members[FLAT_JSON_MEMBERS];
    Text buyer_claim = text_of(rules->buyer_claim);
    int count = rules->required ? -1 : flat_json_scan(json, members);

    for (const FlatMember *member = members; member - members < count; member++)
    {
        if (text_equal(member->name, buyer_claim))
            claims->buyer = member->string.base ? member->string
                                                : digits_of(member->number, claims->buyer_digits);
        if (text_equal(member->name, TEXT("exp")))
            claims->expires_s = (double) member->number;
        else if (text_equal(member->name, TEXT("nbf")))
            claims->not_before_s = member->string.base ? INFINITY : (double) member->number;
        else if (text_equal(member->name, TEXT("iss")))
            claims->has_issuer = text_equal(member->string, text_of(rules->issuer));
        else if (text_equal(member->name, TEXT("aud")))
        {
            claims->has_any_audience = true;
            claims->has_audience = text_equal(member->string, text_of(rules->audience));
        }
    }
    return count >= 0;
}

/*
 * jansson refuses a whole document for one number beyond 64 bits, which some ids are. So such a
 * number is put in quotes, which at most doubles its length.
 */
static json_t *
load(Text json)
{
    char *quoted = h2o_mem_alloc(2 * json.len + 1);
    char *out = quoted;
    bool in_string = false;
    json_t *object;

    for (size_t at = 0, length; at < json.len; at += length)
    {
        const char *start = json.base + at;
        bool is_huge;
        int64_t unused;

        length = in_string && *start == '\\' && at + 1 < json.len ? 2 : 1;
        in_string ^= *start == '"';
        while (!in_string && at + length < json.len && strchr("-0123456789", *start) &&
               strchr("0123456789+-.eE", start[length]))
            length++;
        is_huge = length > 18 && !memchr(start, '.', length) &&
                  !text_to_int64((Text){start, length}, &unused);
        out = put_text(out, (Text){"\"", is_huge});
        out = put_text(put_text(out, (Text){start, length}), (Text){"\"", is_huge});
    }
    object = json_loadb(quoted, out - quoted, JSON_REJECT_DUPLICATES, NULL);
    free(quoted);
    return object;
}

/* A string, or a whole number's digits: as in SQL, the buyer 42 is the buyer "42". */
static Text
text_of_value(const json_t *value, char digits[static INT64_TEXT_SIZE])
{
    return json_is_integer(value) ? digits_of(json_integer_value(value), digits)
                                  : text_of(json_string_value(value));
}

static bool
value_is(const json_t *value, Text expected)
{
    char digits[INT64_TEXT_SIZE];

    if (json_is_boolean(value))
        return text_equal_nocase(json_is_true(value) ? TEXT("true") : TEXT("false"), expected);
    return expected.len > 0 && text_equal(text_of_value(value, digits), expected);
}

static bool
value_is_or_has(const json_t *value, Text expected)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (value_is(json_array_get(value, i), expected))
            return true;
    return value_is(value, expected);
}

/* A name with dots, unless a claim has just that name, is a path into nested objects. */
static const json_t *
find_claim(const json_t *object, Text name)
{
    const json_t *claim = json_object_getn(object, name.base, name.len);

    if (claim)
        return claim;
    while (object && name.base)
    {
        Text step = text_split(&name, '.');

        object = json_object_getn(object, step.base, step.len);
    }
    return object;
}

/* OAuth's scopes are words in one string, in no order. */
static bool
has_scopes(const json_t *claim, Text wanted)
{
    while (wanted.base)
    {
        Text scope = text_split(&wanted, ' ');
        Text granted = text_of(json_string_value(claim));
        bool is_granted = scope.len == 0 || value_is_or_has(claim, scope);

        while (granted.base && !is_granted)
            is_granted = text_equal(text_split(&granted, ' '), scope);
        if (!is_granted)
            return false;
    }
    return true;
}

/* The claims borrow from the object. jansson has refused NUL and invalid UTF-8. */
static void
read_object(const ClaimRules *rules, const json_t *object, Claims *claims)
{
    const json_t *not_before = json_object_get(object, "nbf");
    const json_t *audience = json_object_get(object, "aud");

    claims->buyer =
        text_of_value(find_claim(object, text_of(rules->buyer_claim)), claims->buyer_digits);
    claims->expires_s = json_number_value(json_object_get(object, "exp"));
    claims->not_before_s =
        !not_before || json_is_number(not_before) ? json_number_value(not_before) : INFINITY;
    claims->has_issuer = value_is(json_object_get(object, "iss"), text_of(rules->issuer));
    claims->has_audience = value_is_or_has(audience, text_of(rules->audience));
    claims->has_any_audience = audience && !json_is_null(audience);
    claims->is_logout = json_object_get(json_object_get(object, "events"), LOGOUT_EVENT) != NULL;
    for (Text pairs = text_of(rules->required); pairs.base;)
    {
        Text value = text_split(&pairs, ',');
        Text name = text_trim(text_split(&value, '='));
        const json_t *claim = find_claim(object, name);

        claims->lacks_required |= text_list_has(TEXT("scope,scp"), name)
                                      ? !has_scopes(claim, text_trim(value))
                                      : !value_is_or_has(claim, text_trim(value));
    }
}

static bool
starts_with(Text text, Text prefix)
{
    return text.len >= prefix.len && text_equal((Text){text.base, prefix.len}, prefix);
}

static const char *
objection(const ClaimRules *rules, const Claims *claims, int64_t now_s)
{
    Text buyer = claims->buyer;

    if (claims->is_logout)
        return LOGOUT_PROBLEM;
    if (claims->expires_s <= 0)
        return "The token needs \"exp\", as a number of seconds since 1970.";
    if (claims->expires_s <= (double) now_s)
        return "The token has expired.";
    if (claims->not_before_s > (double) now_s + CLOCK_SKEW_S)
        return "The token's \"nbf\" is not a time that has come.";
    if (rules->issuer && !claims->has_issuer)
        return "The token's \"iss\" is not the one in --jwt-issuer.";
    if (rules->audience && !claims->has_audience)
        return "The token's \"aud\" lacks the one in --jwt-audience.";
    if (!rules->audience && claims->has_any_audience)
        return "The token has an \"aud\", so --jwt-audience must be set to it.";
    if (claims->lacks_required)
        return "The token lacks a claim or value of --jwt-require.";
    if (buyer.len == 0)
        return "The token needs a \"sub\", or the --jwt-buyer-claim in its place.";
    if (starts_with(buyer, TEXT(ACCOUNT_PREFIX)) || starts_with(buyer, TEXT(LONG_NAME_PREFIX)))
        return "A buyer's id that starts with \"" ACCOUNT_PREFIX "\" or \"" LONG_NAME_PREFIX
               "\" is reserved.";
    return NULL;
}

static void
judge(const ClaimRules *rules, const Claims *claims, int64_t now_s, TokenCheck *check)
{
    unsigned char hash[crypto_hash_sha256_BYTES];

    if ((check->problem = objection(rules, claims, now_s)))
    {
        if (claims->expires_s > 0 && claims->expires_s <= (double) now_s)
            check->status = TOKEN_EXPIRED;
        return;
    }
    check->status = TOKEN_GOOD;
    check->expires_s =
        claims->expires_s < (double) INT64_MAX ? (int64_t) claims->expires_s : INT64_MAX;
    assert(claims->buyer.base);
    if (claims->buyer.len <= MAX_BUYER_BYTES)
    {
        *put_text(check->buyer_id, claims->buyer) = '\0';
        return;
    }
    crypto_hash_sha256(hash, (const unsigned char *) claims->buyer.base, claims->buyer.len);
    sodium_bin2hex(stpcpy(check->buyer_id, LONG_NAME_PREFIX), 2 * sizeof(hash) + 1, hash,
                   sizeof(hash));
}

void
claims_check(const ClaimRules *rules, Text json, int64_t now_s, TokenCheck *check)
{
    Claims claims = {0};
    json_t *object;

    check->status = TOKEN_INVALID;
    if (read_flat(rules, json, &claims))
    {
        judge(rules, &claims, now_s, check);
        return;
    }
    check->problem = "The token's claims are not a JSON object in UTF-8 without NUL.";
    object = load(json);
    if (json_is_object(object))
    {
        read_object(rules, object, &claims);
        judge(rules, &claims, now_s, check);
    }
    json_decref(object);
}
