/* All that differs between libh2o 2.2, which distributions have, and upstream's main branch. */
#pragma once

#include <h2o.h>

#include "base/text.h"

/* The generator of an answer that is sent in one piece. */
typedef struct CompatWhole
{
    h2o_generator_t generator;
    const char *body;
} CompatWhole;

/* On the main branch, h2o.h does not give the version. */
#if defined(H2O_VERSION_MINOR) && H2O_VERSION_MINOR < 3

typedef h2o_iovec_t CompatBuffer;
typedef h2o_timeout_entry_t CompatTimerEntry;
typedef h2o_timeout_t CompatDelay;

/*
 * Each waiting buyer holds an input buffer, by default of twice what h2o reads at a time. A batch's
 * buffers are freed together, and by default only 16 would be kept for the next.
 */
static inline void
compat_init_thread(void)
{
    h2o_socket_buffer_prototype._initial_buf.capacity = H2O_SOCKET_INITIAL_INPUT_BUFFER_SIZE;
    h2o_socket_buffer_prototype.allocator.max = 1024;
}

static inline void
compat_set_idle_timeout(h2o_globalconf_t *config, int timeout_ms)
{
    config->http1.req_timeout = timeout_ms;
}

static inline void *
pool_alloc(h2o_mem_pool_t *pool, size_t size)
{
    return h2o_mem_alloc_pool(pool, size);
}

static inline void
compat_init_delay(h2o_loop_t *loop, CompatDelay *delay, int delay_ms)
{
    h2o_timeout_init(loop, delay, delay_ms);
}

static inline void
compat_start_timer(h2o_loop_t *loop, CompatDelay *delay, CompatTimerEntry *entry)
{
    if (!h2o_timeout_is_linked(entry))
        h2o_timeout_link(loop, delay, entry);
}

static inline h2o_ostream_t *
compat_add_ostream(h2o_req_t *http, size_t size, h2o_ostream_t **slot)
{
    return h2o_add_ostream(http, size, slot);
}

static inline void
compat_init_buffer(CompatBuffer *buffer, h2o_iovec_t bytes)
{
    *buffer = bytes;
}

static inline void
compat_shake_hands(h2o_socket_t *socket, SSL_CTX *context, h2o_socket_cb done)
{
    h2o_socket_ssl_handshake(socket, context, NULL, done);
}

static inline h2o_send_state_t
compat_pull_body(h2o_generator_t *generator, h2o_req_t *http, h2o_iovec_t *room)
{
    room->len = http->res.content_length;
    memcpy(room->base, ((CompatWhole *) generator)->body, room->len);
    return H2O_SEND_STATE_FINAL;
}

/* Pushed, a short body would be a TLS record of its own. Pulled, it joins the head. */
static inline bool
compat_send_joined(h2o_req_t *http)
{
    http->_ostr_top->start_pull(http->_ostr_top, compat_pull_body);
    return true;
}

/* This version writes the header by itself. */
static inline void
compat_add_date(h2o_req_t *http)
{
}

/* The request as it arrived, which stays in the socket's buffer until it has been answered. */
static inline Text
compat_raw_head(const h2o_req_t *http, const h2o_socket_t *socket)
{
    return (Text){socket->input->bytes, socket->input->size};
}

/* Of a socket that h2o is reading. */
static inline bool
compat_has_part_of_request(const h2o_socket_t *socket)
{
    return socket->input->size > 0;
}

#else

typedef h2o_sendvec_t CompatBuffer;
typedef h2o_timer_t CompatTimerEntry;
typedef uint64_t CompatDelay;

static inline void
compat_init_thread(void)
{
}

static inline void
compat_set_idle_timeout(h2o_globalconf_t *config, int timeout_ms)
{
    config->http1.req_timeout = config->http1.req_io_timeout = timeout_ms;
}

static inline void *
pool_alloc(h2o_mem_pool_t *pool, size_t size)
{
    return h2o_mem_alloc_pool(pool, max_align_t, size / sizeof(max_align_t) + 1);
}

static inline void
compat_init_delay(h2o_loop_t *loop, CompatDelay *delay, int delay_ms)
{
    *delay = delay_ms;
}

static inline void
compat_start_timer(h2o_loop_t *loop, CompatDelay *delay, CompatTimerEntry *entry)
{
    if (!h2o_timer_is_linked(entry))
        h2o_timer_link(loop, *delay, entry);
}

static inline h2o_ostream_t *
compat_add_ostream(h2o_req_t *http, size_t size, h2o_ostream_t **slot)
{
    return h2o_add_ostream(http, _Alignof(max_align_t), size, slot);
}

static inline void
compat_init_buffer(CompatBuffer *buffer, h2o_iovec_t bytes)
{
    h2o_sendvec_init_raw(buffer, bytes.base, bytes.len);
}

static inline void
compat_shake_hands(h2o_socket_t *socket, SSL_CTX *context, h2o_socket_cb done)
{
    h2o_socket_ssl_handshake(socket, context, NULL, h2o_iovec_init(NULL, 0), done);
}

static inline bool
compat_send_joined(h2o_req_t *http)
{
    return false;
}

static inline void
compat_add_date(h2o_req_t *http)
{
    h2o_resp_add_date_header(http);
}

/* This version drops the head before it reads a body. */
static inline Text
compat_raw_head(const h2o_req_t *http, const h2o_socket_t *socket)
{
    return http->entity.base ? NO_TEXT : (Text){socket->input->bytes, socket->input->size};
}

static inline bool
compat_has_part_of_request(const h2o_socket_t *socket)
{
    return socket->bytes_read > 0 &&
           ((const h2o_conn_t *) socket->data)->state == H2O_CONN_STATE_ACTIVE;
}

#endif
