/*
 * One database connection on a loop.
 *
 * Nothing is kept in the server's session, neither a setting nor a prepared statement, so it does
 * not matter what pooler or proxy is between. Each transaction is one pipeline, sent in one write:
 * its settings, the statement and a Sync, which commits.
 *
 * A row is not a commit: rows arrive first, and an error can follow them. Nothing is reported until
 * the server is ready for the next statement.
 */
#include "db/connection.h"

#include <fcntl.h>
#include <openssl/ssl.h>

#include "base/clock.h"
#include "base/metrics.h"
#include "base/thread.h"

#define MIN_BACKOFF_MS 50
#define MAX_BACKOFF_MS 1000

/* A name that led to a standby in the middle of a failover may by now lead to the primary. */
#define READ_ONLY_LIFETIME_MS 5000
#define HELD_BACK_LIFETIME_MS 1000

/* A plain SET, since this setting starts afresh in every transaction. */
#define ISOLATION_SQL "SET transaction_isolation = 'read committed'"

/*
 * Whatever the role's defaults, a commit is on disk before it is reported, and warnings get
 * through, since only a warning tells of a commit that was not replicated.
 */
#define SETTINGS_SQL                                                                               \
    "SELECT set_config('%s', '%d', true), set_config('client_min_messages', 'warning', true), "    \
    "set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', "      \
    "'on'), true)%s"
#define READ_ONLY_SQL ", set_config('transaction_read_only', 'on', true)"

static void on_readable(h2o_socket_t *watch, const char *error);

/* The delay is partly random, so that gateways do not all return at the same moment. */
static void
retry_later(Connection *connection)
{
    int64_t now_us = clock_monotonic_us();
    int64_t half_us = connection->backoff_ms * US_PER_MS / 2;

    connection->state = CONNECTION_DOWN;
    connection->deadline_us = now_us + half_us + now_us % half_us;
    connection->backoff_ms =
        connection->backoff_ms < MAX_BACKOFF_MS / 2 ? connection->backoff_ms * 2 : MAX_BACKOFF_MS;
}

static void
disconnect(Connection *connection)
{
    metric_add(METRIC_DATABASE_CONNECTIONS, -1);
    h2o_socket_close(connection->watch);
    PQclear(connection->result);
    PQfinish(connection->session.pg);
    connection->result = NULL;
    connection->session.pg = NULL;
}

static void
give_up(Connection *connection, const char *reason)
{
    bool was_busy = connection->state == CONNECTION_BUSY;
    const char *last_words = PQresultErrorField(connection->result, PG_DIAG_MESSAGE_PRIMARY);

    log_sparingly("lost a database connection: %s", last_words ? last_words : reason);
    metric_add(METRIC_DATABASE_DISCONNECTS, 1);
    disconnect(connection);
    retry_later(connection);
    if (was_busy)
        connection->owner->on_answer(connection, &(Answer){.verdict = IN_DOUBT,
                                                           .error = {.sqlstate = SQLSTATE_NO_ANSWER,
                                                                     .message = "no answer"}});
}

/*
 * Cutting short the wait for a synchronous standby leaves the commit, with only this warning. A
 * router passes it on without saying where it arose, so any warning of a shard's counts that has
 * its code and a detail. That of an immediate shutdown has the code alone.
 */
static void
on_notice(void *argument, const PGresult *notice)
{
    Connection *connection = argument;
    const char *function = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
    const char *sqlstate = PQresultErrorField(notice, PG_DIAG_SQLSTATE);

    if (!function || !sqlstate)
        return;
    if (strcmp(function, "SyncRepWaitForLSN") == 0 ||
        (strcmp(function, "plproxy_remote_error") == 0 && sqlstate_in(sqlstate, "01000,57P01") &&
         PQresultErrorField(notice, PG_DIAG_MESSAGE_DETAIL)))
        connection->is_unreplicated = true;
}

static void
on_opened(Task *task)
{
    Connection *connection = container_of(task, Connection, opened);
    PGconn *pg = connection->session.pg;

    /* h2o closes what it is given, and so does libpq. */
    int duplicate = pg ? fcntl(PQsocket(pg), F_DUPFD_CLOEXEC, 0) : -1;

    if (duplicate < 0)
    {
        PQfinish(pg);
        retry_later(connection);
        return;
    }
    PQsetNoticeReceiver(pg, on_notice, connection);
    connection->watch = h2o_evloop_socket_create(connection->owner->loop->context.loop, duplicate,
                                                 H2O_SOCKET_FLAG_DONT_READ);
    connection->watch->data = connection;
    h2o_socket_read_start(connection->watch, on_readable);
    connection->state = CONNECTION_IDLE;
    connection->opened_us = clock_monotonic_us();
    connection->backoff_ms = MIN_BACKOFF_MS;
    metric_add(METRIC_DATABASE_CONNECTIONS, 1);
    connection->owner->on_connected(connection);
}

/* On a thread of its own, because even libpq's non-blocking connect waits for DNS. */
static void *
open_session(void *argument)
{
    Connection *connection = argument;

    connection->session =
        database_connect(connection->owner->database, connection->owner->timeout_ms / 2);
    loop_post(connection->owner->loop, &connection->opened);
    return NULL;
}

static void
start_opening(Connection *connection)
{
    connection->state =
        connection->state == CONNECTION_IDLE ? CONNECTION_RENEWING : CONNECTION_OPENING;
    if (!thread_start("connecting", open_session, connection))
        retry_later(connection);
}

void
connection_init(Connection *connection, const ConnectionOwner *owner)
{
    *connection =
        (Connection){.owner = owner, .opened.run = on_opened, .backoff_ms = MIN_BACKOFF_MS};
    start_opening(connection);
}

void
connection_tick(Connection *connection, int64_t now_us)
{
    bool primary_moved;
    int lifetime_ms;

    if (connection->state == CONNECTION_OPENING || connection->state == CONNECTION_RENEWING)
        return;
    primary_moved = connection->session.host != database_host(connection->owner->database);
    lifetime_ms = connection->session.is_held_back ? HELD_BACK_LIFETIME_MS : READ_ONLY_LIFETIME_MS;
    if (connection->state == CONNECTION_DOWN)
    {
        if (primary_moved || now_us >= connection->deadline_us)
            start_opening(connection);
    }
    else if (primary_moved)
        give_up(connection, "another host is now the primary");
    else if (connection->state == CONNECTION_BUSY && now_us >= connection->deadline_us)
        give_up(connection, "no answer in time");
    else if (connection->state == CONNECTION_IDLE && connection->session.is_read_only &&
             now_us - connection->opened_us >= lifetime_ms * US_PER_MS)
    {
        disconnect(connection);
        start_opening(connection);
    }
}

static DatabaseError
read_error(const PGresult *result)
{
    return (DatabaseError){.sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE),
                           .message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY),
                           .schema = PQresultErrorField(result, PG_DIAG_SCHEMA_NAME),
                           .table = PQresultErrorField(result, PG_DIAG_TABLE_NAME),
                           .column = PQresultErrorField(result, PG_DIAG_COLUMN_NAME),
                           .constraint = PQresultErrorField(result, PG_DIAG_CONSTRAINT_NAME)};
}

static void
report(Connection *connection)
{
    PGresult *result = connection->result;
    const char *severity = PQresultErrorField(result, PG_DIAG_SEVERITY_NONLOCALIZED);
    Answer answer = {.verdict = COMMITTED, .rows = result};

    if (PQresultStatus(result) == PGRES_FATAL_ERROR)
    {
        answer = (Answer){.verdict = ROLLED_BACK, .error = read_error(result)};

        /* Only the server's ERROR proves a rollback: not libpq's, a pooler's or a FATAL. */
        if (!severity || strcmp(severity, "ERROR") != 0 || !answer.error.sqlstate ||
            !answer.error.message)
        {
            give_up(connection, PQerrorMessage(connection->session.pg));
            return;
        }
    }
    if (connection->is_unreplicated)
    {
        log_sparingly("a wait for the synchronous standby was cancelled: the outcome is unknown");
        answer = (Answer){.verdict = IN_DOUBT,
                          .error = {.sqlstate = SQLSTATE_NO_ANSWER, .message = "not replicated"}};
    }
    connection->result = NULL;
    connection->state = CONNECTION_IDLE;
    connection->owner->on_answer(connection, &answer);
    PQclear(result);
}

/* OpenSSL may hold the rest of a record, of which the socket would give no further sign. */
static bool
read_input(PGconn *pg)
{
    SSL *ssl;

    do
        if (!PQconsumeInput(pg))
            return false;
    while ((ssl = PQsslStruct(pg, "OpenSSL")) && SSL_pending(ssl) > 0);
    return true;
}

static void
on_readable(h2o_socket_t *watch, const char *error)
{
    Connection *connection = watch->data;
    PGconn *pg = connection->session.pg;

    if (!read_input(pg))
    {
        PQisBusy(pg); /* parses any warning that came before the end */
        give_up(connection, PQerrorMessage(pg));
        return;
    }
    while (connection->state == CONNECTION_BUSY && !PQisBusy(pg))
    {
        PGresult *result = PQgetResult(pg); /* NULL between two statements */
        ExecStatusType status = PQresultStatus(result);

        if (result && status != PGRES_PIPELINE_SYNC && status != PGRES_PIPELINE_ABORTED)
        {
            PQclear(connection->result);
            connection->result = result;
            continue;
        }
        PQclear(result);
        if (PQstatus(pg) != CONNECTION_OK)
            give_up(connection, PQerrorMessage(pg));
        else if (status == PGRES_PIPELINE_SYNC)
            report(connection);
        else
            continue;
        return;
    }
}

void
connection_poll(Connection *connection)
{
    if (connection->state == CONNECTION_BUSY)
        on_readable(connection->watch, NULL);
}

/* A failure is left for the next tick, so that the sender is not called back from within. */
static void
flush(h2o_socket_t *watch, const char *error)
{
    Connection *connection = watch->data;
    int status = PQflush(connection->session.pg);

    if (status < 0)
        connection->deadline_us = 0;
    else if (status > 0 && !h2o_socket_is_writing(watch))
        h2o_socket_notify_write(watch, flush);
}

void
connection_send(Connection *connection, const Statement *statement)
{
    PGconn *pg = connection->session.pg;
    char settings[sizeof(SETTINGS_SQL READ_ONLY_SQL) + 64];

    assert(connection->state == CONNECTION_IDLE);
    connection->state = CONNECTION_BUSY;
    connection->is_unreplicated = false;
    connection->deadline_us = clock_monotonic_us() + connection->owner->timeout_ms * US_PER_MS;
    snprintf(settings, sizeof(settings), SETTINGS_SQL, statement->timeout, statement->timeout_ms,
             connection->session.is_held_back ? READ_ONLY_SQL : "");
    if (PQsendQueryParams(pg, ISOLATION_SQL, 0, NULL, NULL, NULL, NULL, 0) &&
        PQsendQueryParams(pg, settings, 0, NULL, NULL, NULL, NULL, 0) &&
        PQsendQueryParams(pg, statement->sql, statement->parameter_count, NULL, statement->values,
                          statement->lengths, statement->formats, 1) &&
        PQpipelineSync(pg))
        flush(connection->watch, NULL);
    else
        connection->deadline_us = 0;
}
