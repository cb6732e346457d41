/* Clients' connections, with the limits that h2o does not set. */
#pragma once

#include "base/address.h"
#include "base/loop.h"

#define MAX_HEAD_BYTES 32768 /* of a request's line and headers */
#define MAX_ADMIN_CLIENTS 64

typedef struct Listener
{
    bool is_admin;              /* these two are set before it starts */
    struct Listener *successor; /* if this one only shakes hands: who then serves its clients */

    Loop *loop;
    h2o_socket_t *socket; /* NULL once closed, or if another accepts for it */
    bool is_draining;
    size_t max_body_bytes;
    h2o_linklist_t clients;
    Timer sweep;

    int requests_this_round; /* of the loop, which resets it */
    Timer *when_crowded;     /* optional: started if a round leaves more requests waiting */
} Listener;

typedef struct Client
{
    h2o_linklist_t link;
    Listener *listener;
    h2o_socket_t *socket;
    h2o_hostconf_t *hosts[2]; /* h2o's connection points here, which leads back to the client */
    Address peer;
    bool is_trusted_proxy;
    bool is_being_served; /* a handler has its request */
    bool is_parked;

    /* With TLS. */
    SSL_CTX *shaking_hands; /* until the handshake ends */
    Task passing;
    h2o_socket_export_t exported;
    bool has_hung_up;

    /* The sweep's notes: since when the client has kept us waiting, and for which answer. */
    int64_t stalled_since_us;
    size_t stalled_at_byte;
} Client;

/* The descriptor is the one to accept from, or -1. */
void listener_start(Listener *listener, Loop *loop, int descriptor);

/* Stops accepting. */
void listener_close(Listener *listener);

/* Whether any client is sending a request, waiting for its answer or taking it. */
bool listener_is_busy(Listener *listener);

Client *client_of(const h2o_req_t *http);

/* For tls_init(). */
void client_on_tls_event(const SSL *ssl, int event, int value);

void client_begin_request(Client *client);

/* After the handler has returned. Makes waiting for a deferred answer cheap. */
void client_park(Client *client);

/* Before the last bytes of the answer are sent. */
void client_end_request(Client *client);
