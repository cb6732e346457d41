/* The limits on requests a second. Each is counted in this gateway alone. */
#include "http/rates.h"

#include "base/clock.h"
#include "base/limiter.h"
#include "base/metrics.h"
#include "base/options.h"
#include "http/reply.h"

static Limiter *buyers; /* both are NULL if the limit is off */
static Limiter *addresses;

void
rates_init(void)
{
    if (options.rate_limit == 0)
        return;
    buyers = limiter_create(US_PER_S / options.rate_limit, options.rate_limit);
    addresses = limiter_create(US_PER_S / options.rate_limit, options.rate_limit);
}

static bool
refuse(Request *request, const char *who, const char *what)
{
    metric_add(METRIC_RATE_LIMITED, 1);
    reply_problem(request, 429, "rate_limited", "This %s has passed %d %s a second (--rate-limit).",
                  who, options.rate_limit, what);
    return false;
}

static bool
allows_address(const Request *request, bool counts)
{
    Address subscriber = address_subscriber(request->client);

    return !addresses || request_is_on_admin_port(request) ||
           limiter_allows(addresses, (Text){(char *) subscriber.bytes, sizeof(subscriber.bytes)},
                          clock_monotonic_us(), counts);
}

bool
rates_admit_buyer(Request *request)
{
    return !buyers || limiter_allows(buyers, request->buyer_id, request->started_us, true) ||
           refuse(request, "buyer", "requests");
}

bool
rates_admit_address(Request *request)
{
    return allows_address(request, true) ||
           refuse(request, "address", "sign-ins, bad tokens and searches");
}

bool
rates_address_is_spent(const Request *request)
{
    return !allows_address(request, false);
}
