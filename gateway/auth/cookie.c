/* Reading and setting the session cookie. */
#include "auth/cookie.h"

#include "base/options.h"
#include "http/headers.h"
#include "http/reply.h"

Cookies
cookies_read(const Request *request)
{
    Text name = text_of(options.session_cookie);
    Cookies cookies = {0};
    size_t cursor = 0;
    Text header;

    while ((header = request_next_header(request, TEXT("cookie"), &cursor)).base)
        while (header.base && cookies.count < MAX_COOKIES)
        {
            Text value = header_cookie(text_split(&header, ';'), name);

            if (value.len > 0)
                cookies.values[cookies.count++] = value;
        }
    return cookies;
}

/* Anyone's word will do, since a false one only keeps the sender's own cookie from coming back. */
static bool
came_over_https(const Request *request)
{
    Text origin = request_header(request, TEXT("origin"));

    return request->connection->socket->ssl || text_skip_nocase(&origin, TEXT("https://")) ||
           text_list_has(request_header(request, TEXT("x-forwarded-proto")), TEXT("https"));
}

void
cookie_set(Request *request, const char *value, int lifetime_s)
{
    reply_header(request, "set-cookie",
                 request_format(request, "%s=%s; Path=/; Max-Age=%d; HttpOnly; SameSite=Lax%s",
                                options.session_cookie, value, lifetime_s,
                                came_over_https(request) ? "; Secure" : ""));
}
