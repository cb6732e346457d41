/*
 * Finding the primary.
 *
 * libpq can try several hosts, but only in turn and only on connecting, and a server that has gone
 * silent looks like a statement waiting for a lock. So with several hosts, a thread for each asks
 * it four times a second whether it takes writes. When the current host has not said yes for a
 * while and another has, that one becomes current. A slow primary is never left unless there is
 * another.
 */
#include "db/database.h"

#include <poll.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/loop.h"
#include "base/thread.h"

#define MAX_HOSTS 16
#define WATCH_EVERY_MS 250
#define RECONNECT_MS 1000
#define SILENCE_MS 1500
#define ANSWER_TIMEOUT_MS 2000

/* What picks one host out of several. Each may be a list, with an element for each. */
static const char *const places[] = {"host", "hostaddr", "port"};

typedef struct Host
{
    Database *database;
    const char *place[lengthof(places)]; /* NULL where the connection string's value stands */
    _Atomic int64_t trusted_until_us;
} Host;

struct Database
{
    const char *option_name;
    const char *connection_string;
    int host_count; /* 0 unless there are several */
    atomic_int current;
    Host hosts[MAX_HOSTS];
};

/* The connection string overrides what comes before it. libpq passes over a NULL. */
static PGconn *
connect_to(const Host *host, const char *session_attrs)
{
    const char *const settings[][2] = {{"fallback_application_name", "seckill-gateway"},
                                       {"connect_timeout", "2"},
                                       {"keepalives_idle", "5"},
                                       {"keepalives_interval", "1"},
                                       {"keepalives_count", "3"},
                                       {"tcp_user_timeout", "4000"},
                                       {"dbname", host->database->connection_string},
                                       {places[0], host->place[0]},
                                       {places[1], host->place[1]},
                                       {places[2], host->place[2]},
                                       {"target_session_attrs", session_attrs},
                                       {"client_encoding", "UTF8"}};
    const char *keywords[lengthof(settings) + 1] = {0};
    const char *values[lengthof(settings) + 1] = {0};

    for (size_t i = 0; i < lengthof(settings); i++)
    {
        keywords[i] = settings[i][0];
        values[i] = settings[i][1];
    }
    return PQconnectdbParams(keywords, values, true);
}

static void
deal_out(Database *database, size_t place, Text list)
{
    int count = 0;

    for (; list.base; count++)
    {
        Text element = text_trim(text_split(&list, ','));

        if (count == MAX_HOSTS)
            log_fatal("%s lists more than %d hosts", database->option_name, MAX_HOSTS);

        /* An empty value would leave the whole list in force. */
        if (element.len == 0 && strcmp(places[place], "port") != 0)
            log_fatal("%s has an empty element in \"%s\"", database->option_name, places[place]);
        database->hosts[count].place[place] =
            element.len > 0 ? h2o_strdup(NULL, element.base, element.len).base : "5432";
    }
    if (database->host_count > 0 && count != database->host_count)
        log_fatal("%s lists unequal numbers of hosts and ports", database->option_name);
    database->host_count = count;
}

/*
 * Only libpq knows what a string, a service file and the environment add up to. Asked for a session
 * of a kind that does not exist, it works that out and stops short of connecting.
 */
static void
list_hosts(Database *database)
{
    PGconn *pg = connect_to(&(Host){.database = database}, "none");
    PQconninfoOption *settings = PQconninfo(pg);

    for (const PQconninfoOption *setting = settings; setting && setting->keyword; setting++)
        for (size_t i = 0; i < lengthof(places); i++)
            if (strcmp(setting->keyword, places[i]) == 0 && setting->val &&
                strchr(setting->val, ','))
                deal_out(database, i, text_of(setting->val));
    PQconninfoFree(settings);
    PQfinish(pg);
}

/* libpq quotes what it cannot read, which may be part of a password. Only a keyword is shown. */
static void
check_string(const char *option_name, const char *string)
{
    char *error = NULL;
    PQconninfoOption *parsed = PQconninfoParse(string, &error);
    const char *path = strstr(string, "://") ? strpbrk(strstr(string, "://") + 3, "@/?") : NULL;

    /* Otherwise the rest of a password would be taken for a host or a port, and be logged. */
    if (parsed && strncmp(string, "postgres", 8) == 0 && path &&
        path[strcspn(path + 1, "@?") + 1] == '@')
        log_fatal("%s: write @ and / in a URI's password as %%40 and %%2F", option_name);
    PQconninfoFree(parsed);
    if (parsed)
        return;
    for (char *open = strchr(error, '"'); open; open = strchr(strchr(open + 1, '"') + 1, '"'))
    {
        size_t length = strspn(open + 1, "abcdefghijklmnopqrstuvwxyz_");
        char keyword[64];

        snprintf(keyword, sizeof(keyword), "%.*s=", (int) length, open + 1);
        if (strncmp(open, "\"=\"", 3) != 0 && !(open[length + 1] == '"' && strstr(string, keyword)))
            log_fatal("%s: %.*s\"...%s", option_name, (int) (open - error), error,
                      strrchr(open, '"'));
    }
    log_fatal("%s: %s", option_name, error);
}

/* PQexec() with a time limit. Returns the last result, or NULL if there was none in time. */
static PGresult *
ask(PGconn *pg, const char *sql)
{
    struct pollfd readable = {.fd = PQsocket(pg), .events = POLLIN};
    PGresult *last = NULL;
    PGresult *next;

    if (!PQsendQuery(pg, sql))
        return NULL;
    for (;;)
    {
        while (PQisBusy(pg))
            if (poll(&readable, 1, ANSWER_TIMEOUT_MS) <= 0 || !PQconsumeInput(pg))
            {
                PQclear(last);
                return NULL;
            }
        if (!(next = PQgetResult(pg)))
            return last;
        PQclear(last);
        last = next;
    }
}

static void
offer_as_primary(Host *host, const PGconn *pg)
{
    Database *database = host->database;
    int64_t now_us = clock_monotonic_us();
    int current = database->current;

    host->trusted_until_us = now_us + SILENCE_MS * US_PER_MS;
    if (database->hosts[current].trusted_until_us < now_us &&
        atomic_compare_exchange_strong(&database->current, &current,
                                       (int) (host - database->hosts)))
        log_message("%s: the primary is now %s port %s", database->option_name, PQhost(pg),
                    PQport(pg));
}

/* It stays connected to a standby too, where the answer changes with its promotion. */
static void *
watch_host(void *argument)
{
    Host *host = argument;

    for (;; sleep_ms(RECONNECT_MS))
    {
        PGconn *pg = connect_to(host, "any");
        PGresult *result;

        while (PQntuples(result = ask(pg, "SHOW transaction_read_only")) == 1)
        {
            if (strcmp(PQgetvalue(result, 0, 0), "off") == 0)
                offer_as_primary(host, pg);
            else
                host->trusted_until_us = 0;
            PQclear(result);
            sleep_ms(WATCH_EVERY_MS);
        }
        host->trusted_until_us = 0;
        PQclear(result);
        PQfinish(pg);
    }
    return NULL;
}

Database *
database_open(const char *option_name, const char *connection_string)
{
    Database *database = alloc_zeroed(sizeof(Database));

    check_string(option_name, connection_string ? connection_string : "");
    database->option_name = option_name;
    database->connection_string = connection_string;
    for (int i = 0; i < MAX_HOSTS; i++)
        database->hosts[i].database = database;
    list_hosts(database);

    /* As in libpq, the first host has the first chance. */
    database->hosts[0].trusted_until_us = clock_monotonic_us() + SILENCE_MS * US_PER_MS;
    for (int i = 0; i < database->host_count; i++)
        thread_must_start("host watcher", watch_host, &database->hosts[i]);
    return database;
}

int
database_host(Database *database)
{
    return database->current;
}

static bool
learn_about(Session *session, int stuck_ms)
{
    char sql[400];
    PGresult *result;
    bool is_answered;

    snprintf(sql, sizeof(sql),
             "SELECT to_regnamespace('seckill_router') IS NOT NULL, "
             "current_setting('transaction_read_only')::bool, EXISTS (SELECT FROM pg_stat_activity "
             "WHERE usename = session_user AND wait_event = 'SyncRep' "
             "AND xact_start < now() - interval '%d ms')",
             stuck_ms);
    result = ask(session->pg, sql);
    if ((is_answered = PQntuples(result) == 1))
    {
        session->is_router = *PQgetvalue(result, 0, 0) == 't';
        session->is_held_back = *PQgetvalue(result, 0, 2) == 't';
        session->is_read_only = *PQgetvalue(result, 0, 1) == 't' || session->is_held_back;
    }
    if (session->is_held_back)
        log_sparingly("a commit still waits for the synchronous standby: refusing writes");
    PQclear(result);
    return is_answered;
}

Session
database_connect(Database *database, int stuck_ms)
{
    Session session = {.host = database->current};

    session.pg =
        connect_to(&database->hosts[session.host], database->host_count ? "read-write" : NULL);
    if (PQstatus(session.pg) != CONNECTION_OK || !learn_about(&session, stuck_ms) ||
        PQsetnonblocking(session.pg, 1) != 0 || !PQenterPipelineMode(session.pg))
    {
        const char *message = PQerrorMessage(session.pg);

        log_sparingly("cannot connect to %s: %s", database->option_name,
                      *message ? message : "the server does not answer");
        PQfinish(session.pg);
        session.pg = NULL;
    }
    return session;
}
