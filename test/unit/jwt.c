/* Tokens that are well signed but wrong, and tokens that were tampered with. */
#include "auth/jwt.h"

#include "unit.h"

#include <openssl/hmac.h>
#include <sodium.h>

#define SECRET "0123456789abcdef0123456789abcdef"
#define HS256 "{\"alg\":\"HS256\"}"
#define NOW_S 1000

static char *
put_base64(char *out, Text bytes)
{
    sodium_bin2base64(out, 512, (const unsigned char *) bytes.base, bytes.len,
                      sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    return out + strlen(out);
}

static char *
sign(const char *header, const char *claims)
{
    static char token[2048];
    unsigned char mac[32];
    char *out =
        put_base64(put_text(put_base64(token, text_of(header)), TEXT(".")), text_of(claims));

    HMAC(EVP_sha256(), SECRET, sizeof(SECRET) - 1, (unsigned char *) token, out - token, mac, NULL);
    put_base64(put_text(out, TEXT(".")), (Text){(char *) mac, sizeof(mac)});
    return token;
}

/* The buyer, or else the complaint. One verifier serves all, as it does on a thread. */
static const char *
verify(Text token)
{
    static JwtVerifier verifier = {.rules.buyer_claim = "sub"};
    static TokenCheck check;

    if (verifier.keys.count == 0)
        key_set_add_secret(&verifier.keys, TEXT(SECRET), key_id_of(NULL));
    jwt_verify(&verifier, token, NOW_S, &check);
    return check.status == TOKEN_GOOD ? check.buyer_id : check.problem;
}

static void
assert_verdict(const char *header, const char *claims, const char *expected)
{
    const char *verdict = verify(text_of(sign(header, claims)));

    if (!strstr(verdict, expected))
        fail_msg("%s gave: %s", claims, verdict);
}

/* A space in front takes the same claims down the general path. */
static void
claims_are_judged_alike_on_both_paths(void **state)
{
    const char *cases[][2] = {
        {" {\"sub\":\"ann\",\"exp\":1001}", "ann"},
        {" {\"sub\":42,\"exp\":9223372036854775807}", "42"},
        {" {\"sub\":\"zo\\u00eb\",\"exp\":1000.5,\"roles\":[]}", "zo\xC3\xAB"},
        {" {\"sub\":\"ann\",\"exp\":2000,\"nbf\":1060}", "ann"},
        {" {\"sub\":\"ann\",\"exp\":2000,\"nbf\":1061}", "nbf"},
        {" {\"sub\":\"ann\",\"exp\":2000,\"nbf\":\"1\"}", "nbf"},
        {" {\"sub\":\"ann\",\"exp\":1000}", "expired"},
        {" {\"sub\":\"ann\",\"exp\":\"2000\"}", "needs \"exp\""},
        {" {\"sub\":\"\",\"exp\":2000}", "needs a \"sub\""},
        {" {\"exp\":2000}", "needs a \"sub\""},
        {" {\"sub\":\"a\",\"sub\":\"b\",\"exp\":2000}", "not a JSON object"},
        {" {\"sub\":\"\xFF\",\"exp\":2000}", "UTF-8"},
        {" {\"sub\":\"account:1\",\"exp\":2000}", "reserved"},
        {" {\"sub\":18446744073709551616123,\"exp\":2000}", "18446744073709551616123"},
        {" {\"sub\":\"\\\"99999999999999999999\",\"exp\":2000,\"n\":[-99999999999999999999]}",
         "\"99999999999999999999"},
        {" {\"sub\":\"sub-sha256:1\",\"exp\":2000}", "reserved"},
        {" {\"sub\":\"ann\",\"exp\":2000,\"aud\":\"blog\"}", "--jwt-audience"},
        {" {\"sub\":\"ann\",\"exp\":2000,\"events\":"
         "{\"http:\\/\\/schemas.openid.net/event/backchannel-logout\":{}}}",
         "logout"},
        {" {\"sub\":\"ann\",\"exp\":2000,\"nbf\":99999999999999999999}", "nbf"},
        {" {\"sub\":1.5,\"exp\":2000}", "needs a \"sub\""},
        {" []", "not a JSON object"},
    };

    for (size_t i = 0; i < lengthof(cases); i++)
    {
        assert_verdict(HS256, cases[i][0], cases[i][1]);
        assert_verdict(HS256, cases[i][0] + 1, cases[i][1]);
    }
}

static void
a_name_over_128_bytes_is_hashed(void **state)
{
    char claims[200];

    snprintf(claims, sizeof(claims), "{\"sub\":\"%0128d\",\"exp\":2000}", 7);
    assert_verdict(HS256, claims, "0007");
    snprintf(claims, sizeof(claims), "{\"sub\":\"%0129d\",\"exp\":2000}", 7);
    assert_verdict(HS256, claims, "sub-sha256:");
}

static void
the_header_must_agree_with_the_key(void **state)
{
    const char *headers[] = {"{\"alg\":\"none\"}", "{}", "",
                             "{\"alg\":\"HS256\",\"crit\":[\"b64\"]}"};

    for (size_t i = 0; i < lengthof(headers); i++)
        assert_verdict(headers[i], "{\"sub\":\"ann\",\"exp\":2000}", "header");
    assert_verdict("{\"alg\":\"RS256\"}", "{\"sub\":\"ann\",\"exp\":2000}", "HS256 key");
    assert_verdict("{\"alg\":\"HS256\",\"typ\":\"application/Logout+JWT\"}",
                   "{\"sub\":\"ann\",\"exp\":2000}", "logout");
}

static void
no_byte_can_be_changed_or_dropped(void **state)
{
    char *token = sign(HS256, "{\"sub\":\"ann\",\"exp\":2000}");
    Text text = text_of(token);

    for (size_t at = 0; at < text.len; at++)
    {
        char original = token[at];

        assert_string_not_equal(verify((Text){token, at}), "ann");
        for (token[at] = ' '; token[at] <= '~'; token[at]++)
            assert_int_equal(strncmp(verify(text), "The token", 9) != 0, token[at] == original);
        token[at] = original;
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(claims_are_judged_alike_on_both_paths),
        cmocka_unit_test(a_name_over_128_bytes_is_hashed),
        cmocka_unit_test(the_header_must_agree_with_the_key),
        cmocka_unit_test(no_byte_can_be_changed_or_dropped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
