/* Showing a session needs no query, so a page can also use it to have its token remembered. */
#include "api/sessions.h"

#include "auth/cookie.h"
#include "auth/session.h"
#include "base/clock.h"
#include "forward/query.h"
#include "http/reply.h"

void
sessions_show(Request *request)
{
    reply_json(
        request, 200,
        json_pack("{s:s, s:s*}", "buyer_id", request->buyer_id.base, "login", request->login));
}

static void
on_signed_out(Request *request, const Rows *rows, void *context)
{
    Cookies cookies = cookies_read(request);

    for (int i = 0; i < cookies.count; i++)
    {
        TokenHash hash = session_hash(cookies.values[i]);

        session_cache_forget(&hash, clock_monotonic_us());
    }
    cookie_set(request, "", 0);
    reply_empty(request, 204);
}

/* Ends every cookie's session, or the next would take over. */
void
sessions_sign_out(Request *request)
{
    Cookies cookies = cookies_read(request);
    const char *hashes = "";

    for (int i = 0; i < cookies.count; i++)
        if (cookies.values[i].len == SESSION_TOKEN_LENGTH)
            hashes = request_format(request, "%s%s%s", hashes, hashes[0] ? "," : "",
                                    session_hash_parameter(request, cookies.values[i]));
    if (!hashes[0])
    {
        on_signed_out(request, NULL, NULL);
        return;
    }
    query_run(request, &(Query){.sql = "SELECT seckill.session_close(hash::bytea)"
                                       " FROM string_to_table($1, ',') hash ORDER BY hash",
                                PARAMETERS(hashes),
                                .on_rows = on_signed_out});
}
