/*
 * A connection string, and which of its hosts is the primary. Shared by all threads.
 *
 * Everything here that talks to a server blocks, so it runs on helper threads, never on a loop.
 */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>

typedef struct Database Database;

/* A connection that is ready for use, and what was learned about it. */
typedef struct Session
{
    PGconn *pg; /* NULL if connecting failed, which has been logged */
    int host;
    bool is_router; /* its calls commit on their shards even if our transaction then fails */
    bool is_read_only;
    bool is_held_back; /* read-only by our own choice: see database_connect() */
} Session;

/* Exits if the string is malformed. NULL means libpq's environment. */
Database *database_open(const char *option_name, const char *connection_string);

/* The host to use now. Connections to another are to be given up. Does not block. */
int database_host(Database *database);

/*
 * Connects to that host, and leaves the connection non-blocking and in pipeline mode.
 *
 * A backend that waits for the synchronous standby outlives its client. If one of this role's has
 * waited for stuck_ms, the session is held back from writing, so that it cannot add to them. Ending
 * that backend instead would show everyone a commit that a failover may lose.
 */
Session database_connect(Database *database, int stuck_ms);
