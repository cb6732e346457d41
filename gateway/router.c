/* From h2o to a handler. */
#include "router.h"

#include <stdatomic.h>

#include "auth/identity.h"
#include "auth/origin.h"
#include "base/clock.h"
#include "base/options.h"
#include "early_errors.h"
#include "http/headers.h"
#include "http/input.h"
#include "http/rates.h"
#include "http/reply.h"
#include "http/static_files.h"
#include "routes.h"

#define MAX_ADMIN_BODY_BYTES (1 << 20) /* room for a sale's picture */

/* Several X-Forwarded-For headers are one list, in their order. */
static Address
find_client(Request *request)
{
    static atomic_bool has_warned;
    const Client *connection = request->connection;
    size_t cursor = 0;
    Text list = request_next_header(request, TEXT("x-forwarded-for"), &cursor);
    Text more;

    if (list.base && !connection->is_trusted_proxy && !has_warned &&
        !atomic_exchange(&has_warned, true))
    {
        char peer[INET6_ADDRSTRLEN];

        address_format(connection->peer, peer);
        log_message(
            "ignoring X-Forwarded-For from %s: if that is your proxy, add it to --trusted-proxies, "
            "or all its buyers will share one address's limits on signing in",
            peer);
    }
    if (!list.base || !connection->is_trusted_proxy)
        return connection->peer;
    while ((more = request_next_header(request, TEXT("x-forwarded-for"), &cursor)).base)
        list = text_of(request_format(request, "%.*s,%.*s", (int) list.len, list.base,
                                      (int) more.len, more.base));
    return address_forwarded(connection->peer, list, &options.trusted_proxies);
}

static bool
check_head(Request *request)
{
    const h2o_req_t *http = request->http;
    size_t size = http->path.len + http->authority.len;

    for (size_t i = 0; i < http->headers.size; i++)
        size += http->headers.entries[i].name->len + http->headers.entries[i].value.len;
    if (size <= MAX_HEAD_BYTES &&
        !head_is_ambiguous(compat_raw_head(http, request->connection->socket)))
        return true;
    request->http->http1_is_persistent = 0;
    if (size > MAX_HEAD_BYTES)
        reply_problem(request, 431, "headers_too_large",
                      "The path and headers are larger than %d bytes.", MAX_HEAD_BYTES);
    else
        reply_problem(request, 400, "invalid",
                      "Send at most one Host, one of Content-Length and Transfer-Encoding, and no "
                      "folded header.");
    return false;
}

static const Route *
routes_of(const Request *request)
{
    return request_is_on_admin_port(request) ? admin_routes : buyer_routes;
}

static const Route *
find_route(const Request *request, PathParts *parts)
{
    Text path = request_path(request);
    bool is_head = request_method_is(request, TEXT("HEAD"));

    for (const Route *route = routes_of(request); route->method; route++)
        if ((is_head ? strcmp(route->method, "GET") == 0
                     : request_method_is(request, text_of(route->method))) &&
            path_match(route->pattern, path, parts))
            return route;
    return NULL;
}

static void
reply_no_route(Request *request)
{
    const char *allowed = NULL;
    PathParts parts;

    for (const Route *route = routes_of(request); route->method; route++)
        if (path_match(route->pattern, request_path(request), &parts))
            allowed =
                request_format(request, "%s%s%s%s", allowed ? allowed : "", allowed ? ", " : "",
                               route->method, strcmp(route->method, "GET") == 0 ? ", HEAD" : "");
    if (!allowed)
    {
        reply_problem(request, 404, "not_found", "There is nothing at this path.");
        return;
    }
    reply_header(request, "allow", allowed);
    reply_problem(request, 405, "method_not_allowed", "This path takes %s.", allowed);
}

static bool
check_enabled(Request *request)
{
    unsigned flags = request->route->flags;

    if (flags & ROUTE_ACCOUNTS && !options.accounts)
        reply_problem(request, 404, "not_found", "Built-in accounts are off (--accounts).");
    else if (flags & ROUTE_ADMIN && !options.admin_token &&
             !(flags & ROUTE_SETTLE && options.settle_token))
        reply_problem(request, 404, "not_found",
                      "The admin routes are off without a token (--admin-token-file).");
    else
        return true;
    return false;
}

static void
route_request(Request *request)
{
    const Route *route = request->route = find_route(request, &request->path);

    if ((!request_is_on_admin_port(request) && origin_apply_cors(request)) || !check_head(request))
        return;
    request->client = find_client(request);
    if (!route)
    {
        if (!static_files_serve(request))
            reply_no_route(request);
        return;
    }
    if (!check_enabled(request) ||
        (route->flags & ROUTE_ADMIN && !identity_require_admin(request)) ||
        (route->flags & ROUTE_SAME_SITE && !origin_require_same_site(request)) ||
        !request_read_path(request))
        return;
    if (route->flags & ROUTE_BUYER)
        identity_require_buyer(request);
    else if (!(route->flags & ROUTE_ACCOUNTS) || rates_admit_address(request))
        route->handler(request);
}

static int
on_request(h2o_handler_t *handler, h2o_req_t *http)
{
    Request *request = pool_alloc(&http->pool, sizeof(Request));
    Client *connection = client_of(http);

    *request = (Request){.http = http,
                         .loop = connection->listener->loop,
                         .connection = connection,
                         .client = connection->peer,
                         .started_us = clock_monotonic_us()};
    client_begin_request(connection);
    route_request(request);
    client_park(connection);
    return 0;
}

void
router_configure(h2o_globalconf_t *config, bool is_admin)
{
    h2o_hostconf_t *host;

    h2o_config_init(config);
    config->server_name = h2o_iovec_init(H2O_STRLIT(""));
    config->max_request_entity_size = is_admin ? MAX_ADMIN_BODY_BYTES : options.max_body_bytes;
    compat_set_idle_timeout(config, options.idle_timeout_ms);

    /* h2o 2.2 lacks years of HTTP/2 fixes. This turns off the prior-knowledge preface too. */
    config->http1.upgrade_to_http2 = 0;

    host = h2o_config_register_host(config, h2o_iovec_init(H2O_STRLIT("default")), UINT16_MAX);
    h2o_create_handler(h2o_config_register_path(host, "/", 0), sizeof(h2o_handler_t))->on_req =
        on_request;
    early_errors_install(host);
}
