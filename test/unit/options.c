/* Flags and variables. */
#include "base/options.h"

#include "unit.h"

#define LIST(...) ((char *[]){__VA_ARGS__, NULL})

static void
a_flag_overrides_a_variable_which_overrides_the_default(void **state)
{
    Options parsed;
    char error[OPTIONS_ERROR_SIZE];

    assert_true(options_parse(LIST("--threads", "3", "--database=host=a port=1", "--rate-limit=0"),
                              LIST("SECKILL_THREADS=2", "SECKILL_MAX_BATCH= 7\n",
                                   "SECKILL_ACCOUNTS=Yes", "SECKILL_LISTEN="),
                              &parsed, error));
    assert_int_equal(parsed.threads, 3);
    assert_int_equal(parsed.max_batch, 7);
    assert_int_equal(parsed.rate_limit, 0);
    assert_true(parsed.accounts);
    assert_string_equal(parsed.database, "host=a port=1");
    assert_string_equal(parsed.listen, "127.0.0.1:8080");
}

static void
mistakes_are_named(void **state)
{
    char *cases[][2] = {
        {"--threads", "--threads needs a value"},
        {"--threads=0", "from 1 to 64"},
        {"--accounts=perhaps", "on or off"},
        {"--listen=", "cannot be empty"},
        {"threads", "unknown option"},
        {"--jwt-secret=hush", "use --jwt-secret-file or SECKILL_JWT_SECRET"},
        {"--jwt-secret-file=a", "only one of"},
        {"--jwt-keys-file=a", "need --jwt-issuer"},
        {"--jwks-url=https://id.example", "need --jwt-issuer"},
        {"--jwt-require=a=1,b", "must list pairs"},
        {"--jwt-require=", "must list pairs"},
        {"--admin-token-file=a", "needs --admin-database"},
        {"--trusted-proxies=10.0.0.0/40", "networks such as"},
        {"--cors-origins=https://shop.example/", "no path"},
        {"--cors-origins=*", "wildcard"},
    };

    for (size_t i = 0; i < lengthof(cases); i++)
    {
        Options parsed;
        char error[OPTIONS_ERROR_SIZE];

        assert_false(
            options_parse(LIST(cases[i][0]), LIST("SECKILL_JWT_SECRET=s"), &parsed, error));
        if (!strstr(error, cases[i][1]))
            fail_msg("%s gave: %s", cases[i][0], error);
    }
}

static void
no_check_of_tokens_is_weakened_silently(void **state)
{
    Options parsed;
    char error[OPTIONS_ERROR_SIZE];

    assert_false(options_parse(LIST("--jwt-require=a=1", "--jwt-require=b=2"),
                               LIST("SECKILL_JWT_SECRET=s"), &parsed, error));
    assert_non_null(strstr(error, "once, with commas"));
    assert_false(options_parse(LIST("--jwks-url=http://id.example"), LIST("SECKILL_JWT_ISSUER=id"),
                               &parsed, error));
    assert_non_null(strstr(error, "https://"));
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flag_overrides_a_variable_which_overrides_the_default),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(no_check_of_tokens_is_weakened_silently),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
