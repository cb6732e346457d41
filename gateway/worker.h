/*
 * A thread with a loop, a listener and database connections of its own. Buyers have --threads of
 * them. The admin port has one more, so that it answers however busy they are.
 */
#pragma once

#include "db/database.h"

typedef struct Worker Worker;

/* Both take the descriptor to listen on. "admin" is NULL without --admin-database. */
Worker *worker_start_for_buyers(int descriptor, Database *database);
Worker *worker_start_for_operators(int descriptor, Database *database, Database *admin);

/* Has the worker stop accepting and finish what it has begun. */
void worker_drain(Worker *worker);
bool worker_has_drained(const Worker *worker);

/* The most descriptors that a worker needs, other than for clients. */
int worker_descriptors(void);
