/*
 * Sockets for the protocols that are spoken by hand. Nearly every reply arrives whole, so
 * all connections read into one buffer, and only an incomplete reply is copied aside.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "load.h"

#define MAX_REPLY_BYTES (1 << 20)

static void
start_tls(Client *client)
{
    static SSL_CTX *context;

    if (context == NULL)
    {
        context = allocated(SSL_CTX_new(TLS_client_method()));

        /* What browsers pick, whatever this system's OpenSSL prefers. */
        SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
        SSL_CTX_set1_groups_list(context, "X25519:P-256");
        SSL_CTX_set_read_ahead(context, 1);
        SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    }
    fcntl(client->fd, F_SETFL, O_NONBLOCK);
    client->tls = allocated(SSL_new(context));
    SSL_set_fd(client->tls, client->fd);
    SSL_connect(client->tls);
}

void
stream_connect_loopback(Client *client)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t) options.port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int on = 1;

    if (options.port == 0)
        errx(2, "--port is required");
    client->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (client->fd < 0 || setsockopt(client->fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        connect(client->fd, (struct sockaddr *) &address, sizeof address) != 0)
        err(1, "cannot connect to 127.0.0.1:%d", (int) options.port);
    if (options.tls)
        start_tls(client);
}

void
stream_await_handshake(Client *client)
{
    int status;

    while (client->tls != NULL && (status = SSL_connect(client->tls)) != 1)
        if (SSL_get_error(client->tls, status) != SSL_ERROR_WANT_READ ||
            poll(&(struct pollfd){.fd = client->fd, .events = POLLIN}, 1, 60000) != 1)
            errx(1, "a TLS handshake failed");
}

void
stream_close(Client *client)
{
    SSL_free(client->tls);
    free(client->unsent);
    client->unsent = NULL;
    close(client->fd);
    ERR_clear_error();
}

void
stream_connect_unix(Client *client)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path, sizeof address.sun_path, "%s", options.socket);
    client->fd = socket(AF_UNIX, SOCK_STREAM, 0);
    if (client->fd < 0 || connect(client->fd, (struct sockaddr *) &address, sizeof address) != 0)
        err(1, "cannot connect to %s", options.socket);
}

/* A failure shows as the end of the stream at the next read. */
void
stream_write(Client *client, const char *bytes, size_t length)
{
    if (client->tls != NULL && !SSL_is_init_finished(client->tls))
        client->unsent = allocated(strndup(bytes, length));
    else if ((client->tls != NULL ? SSL_write(client->tls, bytes, (int) length)
                                  : send(client->fd, bytes, length, 0)) != (ssize_t) length)
        shutdown(client->fd, SHUT_RDWR);
}

/* These two give -1 at the end of the stream. What has come may be only TLS's own business. */
static ssize_t
receive_plain(Client *client, char *buffer, size_t size)
{
    ssize_t received = recv(client->fd, buffer, size, 0);

    return received > 0 ? received : -1;
}

static ssize_t
receive_tls(Client *client, char *buffer, size_t size)
{
    size_t received = 0;
    int status;

    do
    {
        status = SSL_read(client->tls, buffer + received, (int) (size - received));
        received += status > 0 ? status : 0;
    } while (status > 0 && SSL_has_pending(client->tls));
    if (received == 0 && SSL_get_error(client->tls, status) != SSL_ERROR_WANT_READ)
        return -1;
    if (client->unsent != NULL && SSL_is_init_finished(client->tls))
    {
        stream_write(client, client->unsent, strlen(client->unsent));
        free(client->unsent);
        client->unsent = NULL;
    }
    return (ssize_t) received;
}

/* What was kept and what has arrived since, as a string. NULL at the end of the stream. */
char *
stream_read(Client *client, size_t *length)
{
    static char buffer[MAX_REPLY_BYTES + 1];
    size_t kept = client->unparsed_length;
    ssize_t received;

    if (kept == MAX_REPLY_BYTES)
        errx(1, "a reply is longer than %d bytes", MAX_REPLY_BYTES);
    if (kept > 0)
        memcpy(buffer, client->unparsed, kept);
    client->unparsed_length = 0;

    received = (client->tls != NULL ? receive_tls : receive_plain)(client, buffer + kept,
                                                                   MAX_REPLY_BYTES - kept);
    if (received < 0)
        return NULL;
    *length = kept + received;
    buffer[*length] = '\0';
    return buffer;
}

void
stream_keep(Client *client, const char *bytes, size_t length)
{
    if (length == 0)
        return;
    client->unparsed = allocated(realloc(client->unparsed, length));
    client->unparsed_length = length;
    memcpy(client->unparsed, bytes, length);
}
