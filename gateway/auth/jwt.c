/* JSON Web Tokens. The header picks the keys, and the claims are read only if one has signed. */
#include "auth/jwt.h"

#include <h2o/string_.h>
#include <jansson.h>

#define NOT_SIGNED_WITH(name) "The token is not signed with this gateway's " name " key."

static JwtHeader
parse_header(Text encoded)
{
    h2o_iovec_t json = h2o_decode_base64url(NULL, encoded.base, encoded.len);
    json_t *object =
        json_loadb(json.base, json.len, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL);
    JwtHeader header = {.key_id = key_id_of(json_string_value(json_object_get(object, "kid")))};
    Text type = text_of(json_string_value(json_object_get(object, "typ")));

    text_skip_nocase(&type, TEXT("application/"));
    header.is_logout = text_equal_nocase(type, TEXT("logout+jwt"));
    if (!json_object_get(object, "crit"))
        header.algorithm = algorithm_named(json_string_value(json_object_get(object, "alg")));
    json_decref(object);
    free(json.base);
    return header;
}

static const JwtHeader *
read_header(JwtVerifier *verifier, Text encoded)
{
    if (encoded.len == 0 ||
        !text_equal(encoded, (Text){verifier->encoded_header, verifier->encoded_header_len}))
    {
        verifier->header = parse_header(encoded);
        verifier->encoded_header_len =
            encoded.len <= sizeof(verifier->encoded_header) ? encoded.len : 0;
        put_text(verifier->encoded_header, (Text){encoded.base, verifier->encoded_header_len});
    }
    return &verifier->header;
}

/* Ids tell keys apart only where both the key and the token have one. */
static bool
may_have_signed(const Key *key, const JwtHeader *header)
{
    return key->algorithm == header->algorithm &&
           (!key_id_is_given(key->id) || !key_id_is_given(header->key_id) ||
            digest_equal(key->id, header->key_id));
}

bool
jwt_is_slow(JwtVerifier *verifier, Text token)
{
    const KeySet *set = &verifier->keys;

    for (const Key *key = set->keys; key < set->keys + set->count; key++)
    {
        Text rest = token;

        if (key->public_key && token.len <= JWT_MAX_BYTES &&
            may_have_signed(key, read_header(verifier, text_split(&rest, '.'))))
            return true;
    }
    return false;
}

static const Key *
find_signer(const KeySet *set, const JwtHeader *header, Text message, Text signature)
{
    for (const Key *key = set->keys; key < set->keys + set->count; key++)
        if (may_have_signed(key, header) && key_has_signed(key, message, signature))
            return key;
    return NULL;
}

static void
refuse_signature(const KeySet *set, const JwtHeader *header, TokenCheck *check)
{
    static const char *const not_signed[] = {[ALGORITHM_HS256] = NOT_SIGNED_WITH("HS256"),
                                             [ALGORITHM_RS256] = NOT_SIGNED_WITH("RS256"),
                                             [ALGORITHM_ES256] = NOT_SIGNED_WITH("ES256"),
                                             [ALGORITHM_EDDSA] = NOT_SIGNED_WITH("EdDSA")};
    bool names_unknown_key =
        key_id_is_given(header->key_id) && header->algorithm != ALGORITHM_HS256;

    for (const Key *key = set->keys; key < set->keys + set->count; key++)
        names_unknown_key &= !digest_equal(key->id, header->key_id);
    if (names_unknown_key)
        check->status = TOKEN_UNKNOWN_KEY;

    if (set->count == 0)
        check->problem = "This gateway has no key for JWTs.";
    else if (set->count == 1)
        check->problem = not_signed[set->keys[0].algorithm];
    else
        check->problem = "The token is not signed with any of this gateway's keys.";
}

void
jwt_verify(JwtVerifier *verifier, Text token, int64_t now_s, TokenCheck *check)
{
    Text signature = token;
    Text encoded_header = text_split(&signature, '.');
    Text payload = text_split(&signature, '.');
    Text message = {token.base, encoded_header.len + 1 + payload.len};
    const JwtHeader *header;
    const Key *key;

    check->status = TOKEN_INVALID;
    if (token.len > JWT_MAX_BYTES)
        check->problem = "The token is longer than 16384 bytes.";
    else if (!signature.base)
        check->problem = "The token is not a JWT.";
    else if ((header = read_header(verifier, encoded_header))->algorithm == ALGORITHM_UNKNOWN)
        check->problem = "The token's header must name HS256, RS256, ES256 or EdDSA, and no "
                         "critical extension.";
    else if (header->is_logout)
        check->problem = LOGOUT_PROBLEM;
    else if (!(key = find_signer(&verifier->keys, header, message, signature)))
        refuse_signature(&verifier->keys, header, check);
    else
    {
        h2o_iovec_t json = h2o_decode_base64url(NULL, payload.base, payload.len);

        claims_check(&verifier->rules, (Text){json.base, json.len}, now_s, check);
        check->key = key->fingerprint;
        free(json.base);
    }
}
