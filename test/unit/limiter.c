/* The rate limit, on a clock of the test's own. */
#include "base/limiter.h"

#include "unit.h"

#include <stdlib.h>

static void
a_burst_is_followed_by_the_steady_rate(void **state)
{
    Limiter *limiter = limiter_create(100, 3);

    for (int i = 0; i < 3; i++)
    {
        assert_true(limiter_allows(limiter, TEXT("ann"), 1000, false));
        assert_true(limiter_allows(limiter, TEXT("ann"), 1000, true));
    }
    assert_false(limiter_allows(limiter, TEXT("ann"), 1000, false));
    assert_false(limiter_allows(limiter, TEXT("ann"), 1099, true));
    assert_true(limiter_allows(limiter, TEXT("bob"), 1099, true));
    assert_true(limiter_allows(limiter, TEXT("ann"), 1100, true));
    assert_false(limiter_allows(limiter, TEXT("ann"), 1100, true));
    free(limiter);
}

/* A million addresses in one second, at the default limit. */
static void
a_crowd_neither_suffers_nor_frees_an_abuser(void **state)
{
    Limiter *limiter = limiter_create(10000, 100);
    int crowd_refused = 0;
    int abuser_allowed = 0;

    for (int64_t now_us = 0; now_us < 1000000; now_us++)
    {
        crowd_refused +=
            !limiter_allows(limiter, (Text){(char *) &now_us, sizeof(now_us)}, now_us, true);
        abuser_allowed += limiter_allows(limiter, TEXT("abuser"), now_us, true);
    }
    assert_in_range(crowd_refused, 0, 2);
    assert_in_range(abuser_allowed, 180, 200);
    free(limiter);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_is_followed_by_the_steady_rate),
        cmocka_unit_test(a_crowd_neither_suffers_nor_frees_an_abuser),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
