/*
 * One database connection on a loop. It keeps itself connected, runs one statement at a time as a
 * transaction, and says whether that transaction committed.
 */
#pragma once

#include "base/loop.h"
#include "db/database.h"
#include "db/rows.h"
#include "db/sqlstate.h"

typedef enum Verdict
{
    COMMITTED,
    ROLLED_BACK,
    IN_DOUBT /* no answer came, or it committed but a synchronous standby may not have it */
} Verdict;

/* Valid until the callback returns. */
typedef struct Answer
{
    Verdict verdict;
    const Rows *rows;    /* if COMMITTED */
    DatabaseError error; /* otherwise; SQLSTATE_NO_ANSWER unless ROLLED_BACK */
} Answer;

typedef struct Statement
{
    const char *sql;
    const char *timeout; /* the name of the server's setting that bounds it */
    int timeout_ms;
    int parameter_count;
    const char *const *values;
    const int *lengths; /* these two are NULL if all values are text */
    const int *formats;
} Statement;

typedef struct Connection Connection;

/* What the owner of a connection provides. The callbacks may send the next statement. */
typedef struct ConnectionOwner
{
    Loop *loop;
    Database *database;
    int timeout_ms; /* after which a statement is in doubt, and the connection given up */
    void (*on_connected)(Connection *connection);
    void (*on_answer)(Connection *connection, const Answer *answer);
} ConnectionOwner;

typedef enum ConnectionState
{
    CONNECTION_DOWN,
    CONNECTION_OPENING,
    CONNECTION_RENEWING, /* opening, in place of one that still worked */
    CONNECTION_IDLE,
    CONNECTION_BUSY
} ConnectionState;

struct Connection
{
    const ConnectionOwner *owner;
    ConnectionState state;
    Session session; /* belongs to the connecting thread while OPENING or RENEWING */
    Task opened;
    int64_t opened_us;
    h2o_socket_t *watch;
    int64_t deadline_us; /* for the answer if BUSY; for the next attempt if DOWN */
    int backoff_ms;
    PGresult *result; /* so far, of the statement under way */
    bool is_unreplicated;
};

void connection_init(Connection *connection, const ConnectionOwner *owner);

/* To be called every TICK_MS: reconnects, follows a failover and enforces the timeout. */
void connection_tick(Connection *connection, int64_t now_us);

/* Takes an answer that has arrived, without waiting for the loop to notice it. */
void connection_poll(Connection *connection);

/* On an idle connection. Leads to exactly one on_answer(), and never before it returns. */
void connection_send(Connection *connection, const Statement *statement);

static inline bool
connection_is_up(const Connection *connection)
{
    return connection->state != CONNECTION_DOWN && connection->state != CONNECTION_OPENING;
}
