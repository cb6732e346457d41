/*
 * Clients' connections.
 *
 * A TLS handshake costs as much as dozens of purchases. So with TLS, a listener on a thread of its
 * own accepts clients and shakes hands, and then passes them on to the one that serves them.
 */
#include "http/listener.h"

#include <errno.h>
#include <openssl/err.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/options.h"
#include "http/problem.h"
#include "http/tls.h"

#define ACCEPTS_PER_ROUND 64
#define SWEEP_MS 250

/* h2o takes 256 sockets from epoll in a round. This many requests suggest that more are waiting. */
#define CROWDED_ROUND 128

/* Over all threads, for the buyers' port and the admin port. */
static atomic_int open_clients[2];

/* A last answer to a client that h2o has no request from. It fits any socket's buffer. */
static void
send_farewell(int descriptor, h2o_socket_t *encrypted, int status, const char *code,
              const char *detail)
{
    char *body = problem_unrouted(status, code, detail);
    char bytes[MAX_HEAD_BYTES];
    int length =
        snprintf(bytes, sizeof(bytes),
                 "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Type: application/problem+json\r\n"
                 "Cache-Control: no-store\r\nRetry-After: 1\r\nContent-Length: %zu\r\n\r\n%s",
                 status, status_title(status), strlen(body), body);

    free(body);
    if (encrypted)
        h2o_socket_write(encrypted, &(h2o_iovec_t){bytes, length}, 1, encrypted->_cb.read);
    else
        send(descriptor, bytes, length, MSG_DONTWAIT);

    /* Closing with unread input would reset the connection, and might lose the answer. */
    recv(descriptor, bytes, sizeof(bytes), MSG_DONTWAIT);
}

static void
count_client(const Listener *listener, int change)
{
    open_clients[listener->is_admin] += change;
    if (!listener->is_admin)
        metric_add(METRIC_CONNECTIONS, change);
}

static void
on_client_closed(void *data)
{
    Client *client = data;

    count_client(client->listener, -1);
    h2o_linklist_unlink(&client->link);
    free(client);
}

static void
attach(Client *client, h2o_socket_t *socket)
{
    client->socket = socket;
    client->stalled_since_us = 0;
    socket->on_close.cb = on_client_closed;
    socket->on_close.data = client;
    h2o_linklist_insert(&client->listener->clients, &client->link);
}

static void
serve(Client *client)
{
    h2o_context_t *context = &client->listener->loop->context;

    client->hosts[0] = context->globalconf->hosts[0];
    h2o_accept(&(h2o_accept_ctx_t){.ctx = context, .hosts = client->hosts}, client->socket);
}

static void
take_over(Task *task)
{
    Client *client = container_of(task, Client, passing);

    attach(client, h2o_socket_import(client->listener->loop->context.loop, &client->exported));
    serve(client);
}

/* After an alert OpenSSL takes no more input, and h2o would go on storing it without end. */
void
client_on_tls_event(const SSL *ssl, int event, int value)
{
    h2o_socket_t *socket = BIO_get_data(SSL_get_rbio(ssl));

    if (event == SSL_CB_READ_ALERT)
        ((Client *) socket->on_close.data)->has_hung_up = true;
}

static void
on_handshake(h2o_socket_t *socket, const char *error)
{
    Client *client = socket->on_close.data;

    SSL_CTX_free(client->shaking_hands);
    client->shaking_hands = NULL;
    if (error)
    {
        if (ERR_GET_REASON(ERR_get_error()) == SSL_R_HTTP_REQUEST)
            send_farewell(h2o_socket_get_fd(socket), NULL, 400, "invalid",
                          "This port speaks only HTTPS.");
        metric_add(METRIC_HANDSHAKES_FAILED, 1);
        h2o_socket_close(socket);
        return;
    }
    socket->on_close.cb = NULL;
    h2o_socket_export(socket, &client->exported);
    h2o_linklist_unlink(&client->link);
    client->listener = client->listener->successor;
    client->passing.run = take_over;
    loop_post(client->listener->loop, &client->passing);
}

static void
admit(Listener *listener, int descriptor, Address peer)
{
    Client *client;

    if (open_clients[listener->is_admin] >=
        (listener->is_admin ? MAX_ADMIN_CLIENTS : options.max_connections))
    {
        if (!listener->successor)
            send_farewell(descriptor, NULL, 503, "too_many_connections",
                          listener->is_admin
                              ? "The admin port has too many open connections."
                              : "Too many connections are open (--max-connections).");
        log_sparingly("refusing connections: too many are open%s",
                      listener->is_admin ? " on the admin port" : " (--max-connections)");
        metric_add(METRIC_CONNECTIONS_REFUSED, 1);
        close(descriptor);
        return;
    }
    client = alloc_zeroed(sizeof(Client));
    client->listener = listener;
    client->peer = peer;
    client->is_trusted_proxy = networks_contain(&options.trusted_proxies, peer);
    count_client(listener, 1);
    attach(client, h2o_evloop_socket_create(listener->loop->context.loop, descriptor,
                                            H2O_SOCKET_FLAG_IS_ACCEPTED_CONNECTION));
    if (listener->successor)
        compat_shake_hands(client->socket, client->shaking_hands = tls_context(), on_handshake);
    else
        serve(client);
}

static void
on_acceptable(h2o_socket_t *socket, const char *error)
{
    for (int i = 0; i < ACCEPTS_PER_ROUND; i++)
    {
        struct sockaddr_storage peer = {0};
        socklen_t size = sizeof(peer);
        int descriptor = accept4(h2o_socket_get_fd(socket), (struct sockaddr *) &peer, &size,
                                 SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (descriptor >= 0)
        {
            admit(socket->data, descriptor, address_of_socket(&peer));
            continue;
        }
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
        {
            /* The socket stays readable, so rest until the next sweep instead of spinning. */
            log_sparingly("cannot accept connections: %m");
            h2o_socket_read_stop(socket);
        }
        return;
    }
}

static bool
is_sending_request(const Client *client)
{
    return !client->is_being_served && !client->shaking_hands &&
           h2o_socket_is_reading(client->socket) && compat_has_part_of_request(client->socket);
}

/* h2o is reading, and is told of an end at once: it must not answer what else has come. */
static void
dismiss(Client *client, int status, const char *code, const char *detail)
{
    h2o_socket_t *socket = client->socket;

    send_farewell(h2o_socket_get_fd(socket), socket->ssl ? socket : NULL, status, code, detail);
    metric_add(METRIC_CONNECTIONS_REFUSED, 1);
    socket->_cb.read(socket, h2o_socket_error_closed);
}

/* May free the client. */
static void
check_client(Client *client, int64_t now_us)
{
    h2o_socket_t *socket = client->socket;
    bool is_sending = is_sending_request(client);

    if (is_sending && socket->input->size > MAX_HEAD_BYTES + client->listener->max_body_bytes)
        dismiss(client, 431, "headers_too_large", "The headers are too large.");
    else if (client->has_hung_up && !client->is_being_served && h2o_socket_is_reading(socket))
        socket->_cb.read(socket, h2o_socket_error_closed);
    else if (!is_sending && !client->shaking_hands && !h2o_socket_is_writing(socket))
        client->stalled_since_us = 0;
    else if (client->stalled_since_us == 0 || client->stalled_at_byte != socket->bytes_written)
    {
        client->stalled_since_us = now_us;
        client->stalled_at_byte = socket->bytes_written;
    }
    else if (now_us - client->stalled_since_us < options.client_timeout_ms * US_PER_MS)
        return;
    else if (is_sending)
        dismiss(client, 408, "request_timeout",
                "The request took too long to arrive (--client-timeout-ms).");
    else
    {
        /* h2o then finds the connection closed, and frees it by its usual path. */
        shutdown(h2o_socket_get_fd(socket), SHUT_RDWR);
        metric_add(METRIC_CONNECTIONS_REFUSED, 1);
        client->stalled_since_us = 0;
    }
}

static void
sweep(Timer *timer)
{
    Listener *listener = container_of(timer, Listener, sweep);
    int64_t now_us = clock_monotonic_us();

    for (h2o_linklist_t *at = listener->clients.next; at != &listener->clients;)
    {
        at = at->next;
        check_client(container_of(at->prev, Client, link), now_us);
    }
    if (listener->socket)
        h2o_socket_read_start(listener->socket, on_acceptable);
    timer_start(timer);
}

void
listener_start(Listener *listener, Loop *loop, int descriptor)
{
    listener->loop = loop;
    listener->max_body_bytes = loop->context.globalconf->max_request_entity_size;
    h2o_linklist_init_anchor(&listener->clients);
    timer_init(&listener->sweep, loop, SWEEP_MS, sweep);
    timer_start(&listener->sweep);
    if (descriptor < 0)
        return;
    listener->socket =
        h2o_evloop_socket_create(loop->context.loop, descriptor, H2O_SOCKET_FLAG_DONT_READ);
    listener->socket->data = listener;
    h2o_socket_read_start(listener->socket, on_acceptable);
}

void
listener_close(Listener *listener)
{
    listener->is_draining = true;
    if (!listener->socket)
        return;
    on_acceptable(listener->socket, NULL);
    h2o_socket_close(listener->socket);
    listener->socket = NULL;
}

bool
listener_is_busy(Listener *listener)
{
    for (h2o_linklist_t *at = listener->clients.next; at != &listener->clients; at = at->next)
    {
        Client *client = container_of(at, Client, link);

        if (client->is_being_served || is_sending_request(client) ||
            h2o_socket_is_writing(client->socket))
            return true;
    }
    return false;
}

Client *
client_of(const h2o_req_t *http)
{
    return container_of(http->conn->hosts, Client, hosts);
}

void
client_begin_request(Client *client)
{
    Listener *listener = client->listener;

    client->is_being_served = true;
    if (++listener->requests_this_round == CROWDED_ROUND && listener->when_crowded)
        timer_start(listener->when_crowded);
}

static void
unpark(h2o_socket_t *socket, const char *error)
{
    Client *client = socket->on_close.data;

    client->is_parked = false;
    h2o_socket_read_stop(socket);
    h2o_socket_dont_read(socket, 0);
}

/*
 * h2o stops reading while a request is handled, which would take the socket out of epoll and put
 * it back: two system calls on top of each purchase's read and write. Watching it without reading
 * avoids both. If the client does send more, the watch ends and the bytes wait their turn.
 */
void
client_park(Client *client)
{
    if (!client->is_being_served)
        return;
    client->is_parked = true;
    h2o_socket_dont_read(client->socket, 1);
    h2o_socket_read_start(client->socket, unpark);
}

void
client_end_request(Client *client)
{
    client->is_being_served = false;
    if (client->is_parked)
        unpark(client->socket, NULL);
}
