/* The purchases of one transaction: how they are sent, and how their outcomes are read. */
#pragma once

#include "db/connection.h"
#include "db/purchase.h"

/* What one call of the extension takes. */
#define MAX_BATCH_ITEMS 10000
#define MAX_BATCH_SALES 256

/* All purchases are of one kind, and entries are also for one sale. */
typedef struct Batch
{
    Purchase **purchases; /* one that runs out of time in flight becomes NULL */
    int count;
    PurchaseKind kind;
    char *buffer;
    size_t buffer_size;
} Batch;

/* The transaction fails with SQLSTATE 55P03 if it waits longer than that for a lock. */
void batch_send(Batch *batch, Connection *connection, int lock_timeout_ms);

/* Sets every purchase's outcome from the committed rows. */
void batch_read(const Batch *batch, const Rows *rows);
