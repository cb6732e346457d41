/* What a token says, once its signature is believed. A pure function. */
#pragma once

#include "base/text.h"

#define MAX_BUYER_BYTES 128

/* No token may claim such an id: a built-in account's, or the hash of a name that is too long. */
#define ACCOUNT_PREFIX "account:"
#define LONG_NAME_PREFIX "sub-sha256:"

#define LOGOUT_PROBLEM "A logout token does not sign anyone in."

/* The options --jwt-*. Only the first is required. */
typedef struct ClaimRules
{
    const char *buyer_claim;
    const char *issuer;
    const char *audience;
    const char *required; /* claim=value, comma-separated */
} ClaimRules;

typedef enum TokenStatus
{
    TOKEN_INVALID,
    TOKEN_GOOD,
    TOKEN_EXPIRED,
    TOKEN_UNKNOWN_KEY, /* it names a public key that is not in the set */
    TOKEN_UNDECIDED    /* the same, and the provider cannot be asked */
} TokenStatus;

typedef struct TokenCheck
{
    TokenStatus status;
    const char *problem; /* unless it is good: a sentence for the client, in static memory */

    /* Of a good token. */
    int64_t expires_s;
    uint64_t key;                       /* the fingerprint of the public key that signed it */
    char buyer_id[MAX_BUYER_BYTES + 1]; /* valid UTF-8, not empty */
} TokenCheck;

/* Sets all but the key. */
void claims_check(const ClaimRules *rules, Text json, int64_t now_s, TokenCheck *check);
