/*
 * seckill-load: a crowd of distinct buyers, over HTTP, SQL or Redis's protocol.
 *
 * One event loop (main.c) drives every protocol, so that all sides of a comparison get the same
 * buyers, the same clock and the same statistics. It shares the processors with what it measures,
 * so whatever can be made before the clock starts is.
 */
#ifndef LOAD_H
#define LOAD_H

#include <err.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NS_PER_S 1000000000
#define BUYER_ID_LENGTH 13
#define MAX_STATEMENTS 8
#define MAX_BASKET_ITEMS 50

/* A connection, which has at most one call in flight. */
typedef struct Client
{
    int fd;
    int64_t first_buyer; /* the call is for buyer_count buyers, numbered from this one */
    int buyer_count;
    int64_t sale_id;
    int64_t due_ns; /* when the call was due to be sent */
    int step;       /* statements or replies of the call that are done */
    char *unparsed; /* stream.c: the start of an incomplete reply */
    size_t unparsed_length;
    struct ssl_st *tls;
    char *unsent; /* stream.c: a request that waits for the handshake */
    struct pg_conn *database;
} Client;

typedef enum Progress
{
    CALL_PENDING,
    CALL_ANSWERED,
    CALL_ANSWERED_AND_CLOSED,
    CALL_DISCONNECTED
} Progress;

typedef struct Protocol
{
    void (*prepare)(void);
    void (*connect)(Client *client);
    void (*send)(Client *client);
    Progress (*receive)(Client *client); /* tallies each buyer's answer */
} Protocol;

extern const Protocol http_protocol, sql_protocol, redis_protocol;

/* options.c, whose usage text describes these */
typedef struct Options
{
    const Protocol *protocol; /* NULL to list the buyers */
    int64_t requests, first_buyer, batch, connections, idle, sale, sales, port, basket;
    double seconds, warm_up_s, rate;
    const char *get, *database, *socket, *command, *gate_tokens, *order, *jwts;
    const char *statements[MAX_STATEMENTS];
    int statement_count;
    bool progress, tail, enter, tls, reconnect, announce;
} Options;

extern Options options;
void options_parse(int argc, char **argv);

/* buyers.c */
char *buyer_append_id(char *out, int64_t buyer);
int64_t buyer_sale(int64_t buyer);
void buyers_load_files(void);
char **buyers_read_lines(const char *path, size_t max_length, int64_t *count);
const char *buyer_gate_token(int64_t buyer);
#define MAX_GATE_TOKEN_LENGTH 255

/* stream.c */
void stream_connect_loopback(Client *client);
void stream_connect_unix(Client *client);
void stream_await_handshake(Client *client);
void stream_close(Client *client);
void stream_write(Client *client, const char *bytes, size_t length);
char *stream_read(Client *client, size_t *length);
void stream_keep(Client *client, const char *bytes, size_t length);

/* tally.c */
int64_t tally_read_clock(void);
void tally_start(void);
void tally_add(const Client *client, const char *result, size_t result_length);
void tally_show_progress(bool last);
void tally_print(void);

static inline void *
allocated(void *memory)
{
    if (memory == NULL)
        errx(1, "out of memory");
    return memory;
}

#endif
