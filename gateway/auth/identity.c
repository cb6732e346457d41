/* A bearer token alone decides who the buyer is. Without one, the first good cookie does. */
#include "auth/identity.h"

#include "auth/cookie.h"
#include "auth/origin.h"
#include "auth/session.h"
#include "auth/tokens.h"
#include "base/digest.h"
#include "base/options.h"
#include "http/headers.h"
#include "http/rates.h"
#include "http/reply.h"
#include "http/route.h"

/* Of several cookies that fail, the answer tells of the one that came nearest: the highest here. */
typedef enum Failure
{
    FAILURE_MISSING,
    FAILURE_INVALID,
    FAILURE_ENDED,
    FAILURE_UNDECIDED
} Failure;

typedef struct Search
{
    Cookies cookies;
    int tried;
    Failure failure;
    const char *detail;
} Search;

static void try_next_cookie(Request *request, Search *search);

void
identity_refuse(Request *request, const char *code, const char *reason, const char *detail)
{
    reply_header(request, "www-authenticate", "Bearer");
    reply_problem_with(request, 401, code, detail, json_pack("{ss*}", "reason", reason));
}

static void
refuse(Request *request, Failure failure, const char *detail)
{
    static const char *const reasons[] = {
        [FAILURE_MISSING] = "missing", [FAILURE_INVALID] = "invalid", [FAILURE_ENDED] = "ended"};

    if (failure == FAILURE_UNDECIDED)
        reply_problem_with(request, 503, "keys_unavailable", detail, NULL);
    else if (failure == FAILURE_MISSING || rates_admit_address(request))
        identity_refuse(request, "unauthorized", reasons[failure], detail);
}

static void
admit(Request *request, const char *buyer_id)
{
    request->buyer_id = text_of(request_copy(request, text_of(buyer_id)));
    if (rates_admit_buyer(request))
        request->route->handler(request);
}

/* The search is NULL for a bearer token. */
static void
fail(Request *request, Search *search, Failure failure, const char *detail)
{
    if (!search)
    {
        refuse(request, failure, detail);
        return;
    }
    if (failure > search->failure)
    {
        search->failure = failure;
        search->detail = detail;
    }
    try_next_cookie(request, search);
}

static void
on_token(Request *request, const TokenCheck *check, void *search)
{
    if (check->status == TOKEN_GOOD)
        admit(request, check->buyer_id);
    else if (check->status == TOKEN_EXPIRED)
        fail(request, search, FAILURE_ENDED, check->problem);
    else if (check->status == TOKEN_UNDECIDED)
        fail(request, search, FAILURE_UNDECIDED, check->problem);
    else
        fail(request, search, FAILURE_INVALID, check->problem);
}

static void
on_session(Request *request, const SessionOwner *owner, void *search)
{
    if (!owner)
    {
        fail(request, search, FAILURE_ENDED, "The session has ended. Sign in again.");
        return;
    }
    request->login = owner->login;
    admit(request, owner->buyer_id);
}

static void
try_next_cookie(Request *request, Search *search)
{
    Text cookie;

    if (search->tried == search->cookies.count)
    {
        refuse(request, search->failure, search->detail);
        return;
    }
    cookie = search->cookies.values[search->tried++];
    if (options.accounts && !memchr(cookie.base, '.', cookie.len))
        session_find(request, cookie, on_session, search);
    else
        token_check(request, cookie, on_token, search);
}

void
identity_require_buyer(Request *request)
{
    Text bearer = header_bearer(request_header(request, TEXT("authorization")));
    Search *search;

    if (bearer.base)
    {
        token_check(request, bearer, on_token, NULL);
        return;
    }
    search = request_alloc(request, sizeof(*search));
    search->cookies = cookies_read(request);
    search->detail = "Send a JWT as \"Authorization: Bearer\", or the session cookie.";
    if (search->cookies.count == 0 || origin_require_same_site(request))
        try_next_cookie(request, search);
}

/* Comparing keyed digests tells a guesser nothing about the token, not even its length. */
static bool
is_token(Text bearer, const char *token)
{
    return bearer.base && token && digest_equal(digest_of(bearer), digest_of(text_of(token)));
}

bool
identity_require_admin(Request *request)
{
    Text bearer = header_bearer(request_header(request, TEXT("authorization")));
    bool may_settle = is_token(bearer, options.settle_token);

    if (is_token(bearer, options.admin_token) ||
        (may_settle && request->route->flags & ROUTE_SETTLE))
        return true;
    if (may_settle)
        reply_problem(request, 403, "forbidden", "This route needs the admin token.");
    else
        refuse(request, bearer.base ? FAILURE_INVALID : FAILURE_MISSING,
               "Send the admin token as \"Authorization: Bearer\".");
    return false;
}
