/* Posts the database's events to --webhook-url. Without that option these do nothing. */
#pragma once

#include "db/pool.h"

/* Before any thread starts. Exits if the address or a secret is malformed. */
void webhooks_init(void);

/* These two are for the thread of that loop. */
void webhooks_start(Loop *loop, Database *database);

/* Takes no more events, and tells whether the outcome of each that it took has been recorded. */
bool webhooks_drain(void);
