/*
 * A session's token is 256 random bits in a cookie. The database keeps only its SHA-256, so a
 * leaked backup signs nobody in. Any gateway looks a token up there, and believes the answer for
 * SESSION_CACHE_US.
 */
#include "auth/session.h"

#include <sodium.h>

#include "base/clock.h"
#include "forward/gather.h"

typedef struct Lookup
{
    TokenHash hash;
    int64_t asked_us;
    SessionOwner owner;
    OwnerHandler done;
    void *context;
} Lookup;

void
session_new_token(char token[static SESSION_TOKEN_LENGTH + 1])
{
    unsigned char random[SESSION_TOKEN_LENGTH / 2];

    randombytes_buf(random, sizeof random);
    sodium_bin2hex(token, SESSION_TOKEN_LENGTH + 1, random, sizeof random);
}

TokenHash
session_hash(Text token)
{
    TokenHash hash;

    crypto_hash_sha256(hash.bytes, (const unsigned char *) token.base, token.len);
    return hash;
}

const char *
session_hash_parameter(Request *request, Text token)
{
    TokenHash hash = session_hash(token);
    size_t hex_size = 2 * sizeof hash.bytes + 1;
    char *bytea = request_alloc(request, 2 + hex_size);

    sodium_bin2hex(stpcpy(bytea, "\\x"), hex_size, hash.bytes, sizeof hash.bytes);
    return bytea;
}

static void
finish(Request *request, const Lookup *lookup)
{
    lookup->done(request, lookup->owner.buyer_id[0] ? &lookup->owner : NULL, lookup->context);
}

static void
on_found(Request *request, Row row, void *context)
{
    Lookup *lookup = context;
    SessionOwner *owner = &lookup->owner;

    if (row.rows != NULL)
    {
        snprintf(owner->buyer_id, sizeof owner->buyer_id, "%s", row_string(row, "buyer_id"));
        snprintf(owner->login, sizeof owner->login, "%s", row_string(row, "login"));
    }
    session_cache_put(&lookup->hash, lookup->asked_us, owner);
    finish(request, lookup);
}

void
session_find(Request *request, Text token, OwnerHandler done, void *context)
{
    static _Thread_local Gather lookups = {
        .sql = "SELECT * FROM"
               " seckill.session_find(ARRAY(SELECT json_array_elements_text($1::json)::bytea))",
        .on_row = on_found,
    };
    Lookup *lookup = request_alloc(request, sizeof *lookup);

    lookup->hash = session_hash(token);
    lookup->asked_us = clock_monotonic_us();
    lookup->done = done;
    lookup->context = context;
    if (token.len != SESSION_TOKEN_LENGTH ||
        session_cache_get(&lookup->hash, lookup->asked_us, &lookup->owner))
        finish(request, lookup);
    else
        gather_ask(&lookups, request, json_string(session_hash_parameter(request, token)), lookup);
}
