/* However people type their phone number or address, it is one login. */
#include "auth/login.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <string.h>

static void
assert_login(const char *typed, unsigned calling_code, const char *expected)
{
    Login login, again;

    assert_null(login_normalize(typed, strlen(typed), calling_code, &login));
    assert_string_equal(login.text, expected);

    /* The spelling that a buyer is shown signs in too. */
    assert_null(login_normalize(expected, strlen(expected), calling_code, &again));
    assert_string_equal(again.text, expected);
}

static void
assert_refused(const char *typed, size_t length, const char *reason)
{
    Login login;
    const char *problem = login_normalize(typed, length, 0, &login);

    assert_non_null(problem);
    assert_non_null(strstr(problem, reason));
}

static void
an_address_has_one_spelling(void **state)
{
    static const char *const spellings[] = {
        "ann@example.com",   "Ann@EXAMPLE.com",       "  ann@example.com\r\n",
        "ann @ example.com", "\uFEFFann@example.com", "\u3000ＡＮＮ＠ｅｘａｍｐｌｅ．ｃｏｍ\u00A0",
        "ann@example。com",  "a\u200Bnn@example.com", "ann@example.com\u2028",
    };

    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        assert_login(spellings[i], 86, "ann@example.com");
    assert_login("JO\u0308RG@Bücher.de", 0, "jörg@bücher.de");
    assert_login("o'neil+sales@example.com", 0, "o'neil+sales@example.com");
}

static void
a_phone_number_has_one_spelling(void **state)
{
    static const char *const spellings[] = {
        "+8613800138000",
        "+86 138-0013-8000",
        "0086 138.0013.8000",
        "(+86) 138 0013 8000",
        "＋８６ １３８００１３８０００",
        "+86\u2011138\u20130013\u22128000",
    };

    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
    {
        assert_login(spellings[i], 0, "8613800138000");
        assert_login(spellings[i], 44, "+8613800138000");
    }
    /* Copied from a phone's contacts, between marks of direction. */
    assert_login("\u202A+86 138 0013 8000\u202C", 0, "8613800138000");
}

static void
a_national_number_is_in_the_shops_country(void **state)
{
    assert_login("138 0013 8000", 86, "+8613800138000");
    assert_login("(020) 7946 0000", 44, "+442079460000");
    assert_login("+44 (0)20 7946 0000", 44, "+442079460000");
    assert_login("(212) 555-0100", 1, "+12125550100");
    assert_login("1-212-555-0100", 1, "+12125550100");
    assert_login("(020) 7946 0000", 0, "02079460000");
}

static void
a_domain_has_one_spelling_and_stays_itself(void **state)
{
    assert_login("ann@XN--bcher-kva.example", 0, "ann@bücher.example");
    assert_login("ann@BÜCHER。example", 0, "ann@bücher.example");
    assert_login("bob@straße.example", 0, "bob@straße.example");
    assert_login("bob@xn--strae-oqa.example", 0, "bob@straße.example");
    assert_login("WEIẞ.Strauß@STRAẞE.example", 0, "weiß.strauß@straße.example");
    assert_login("ΝΙΚΟΣ@βόλος.example", 0, "νικοσ@βόλος.example");
    assert_login("cy@r3--a_b.example", 0, "cy@r3--a_b.example");
    assert_login("cy@xn--0.example", 0, "cy@xn--0.example");
    assert_refused("cy@-ü.example", strlen("cy@-ü.example"), "domain");
}

static void
a_trunk_prefix_is_no_part_of_a_number(void **state)
{
    assert_login("+44 0 7700 900123", 44, "+447700900123");
    assert_login("+44 0 7700 900123", 0, "447700900123");
    assert_login("0049 0151 2345678", 44, "+491512345678");
    assert_login("+353 085 012 3456", 44, "+353850123456");
    assert_login("+1 1 212 555 0100", 44, "+12125550100");
    assert_login("8 812 555 01 00", 7, "+78125550100");
    assert_login("812 555 01 00", 7, "+78125550100");
    assert_login("06 6988 0000", 39, "+390669880000");
    assert_refused("+44 0000 1", 10, "6 to 15 digits");
}

static void
anything_else_is_refused_with_the_reason(void **state)
{
    static const char *const refusals[][2] = {
        {"", "phone number or an e-mail"},
        {" + ", "phone number or an e-mail"},
        {"ann", "phone number or an e-mail"},
        {"account:1", "phone number or an e-mail"},
        {"138+00138000", "phone number or an e-mail"},
        {"a\x1bnn@example.com", "phone number or an e-mail"},
        {"\xFFnn@example.com", "phone number or an e-mail"},
        {"12345", "6 to 15 digits"},
        {"1234567890123456", "6 to 15 digits"},
        {"@example.com", "not a complete"},
        {"ann@", "not a complete"},
        {"ann@example", "not a complete"},
        {"ann@example.com.", "not a complete"},
        {"ann@bo@example.com", "not a complete"},
        {"Ann <ann@example.com>", "not a complete"},
    };

    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        assert_refused(refusals[i][0], strlen(refusals[i][0]), refusals[i][1]);
    assert_refused("ann@example.com\0x", 17, "phone number or an e-mail");
}

static void
a_login_has_at_most_254_bytes(void **state)
{
    char typed[2000];

    memset(typed, 'a', sizeof typed);
    assert_refused(typed, sizeof typed, "254 bytes");
    memcpy(typed + LOGIN_MAX_BYTES - 5, "@b.cd", 6);
    assert_login(typed, 0, typed);
    typed[LOGIN_MAX_BYTES] = 'e';
    assert_refused(typed, LOGIN_MAX_BYTES + 1, "254 bytes");
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_has_one_spelling),
        cmocka_unit_test(a_phone_number_has_one_spelling),
        cmocka_unit_test(a_national_number_is_in_the_shops_country),
        cmocka_unit_test(a_domain_has_one_spelling_and_stays_itself),
        cmocka_unit_test(a_trunk_prefix_is_no_part_of_a_number),
        cmocka_unit_test(anything_else_is_refused_with_the_reason),
        cmocka_unit_test(a_login_has_at_most_254_bytes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
