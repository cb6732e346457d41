/* Verifies JSON Web Tokens. A token may choose among the keys, but the key decides the algorithm.
 */
#pragma once

#include "auth/claims.h"
#include "auth/key.h"

#define JWT_MAX_BYTES 16384

typedef struct JwtHeader
{
    Algorithm algorithm; /* unknown also if the header is bad in another way */
    KeyId key_id;
    bool is_logout;
} JwtHeader;

/* Each thread needs its own. Set the first two members, and zero the rest. */
typedef struct JwtVerifier
{
    ClaimRules rules;
    KeySet keys;

    /* Nearly all tokens have the same header, so keeping the last one saves parsing it. */
    JwtHeader header;
    size_t encoded_header_len;
    char encoded_header[512];
} JwtVerifier;

/* Whether verifying the token takes a public key, which costs as much as many purchases. */
bool jwt_is_slow(JwtVerifier *verifier, Text token);

void jwt_verify(JwtVerifier *verifier, Text token, int64_t now_s, TokenCheck *check);
