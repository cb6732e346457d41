/* Public answers, kept for about a second and shared by all threads, with one refill at a time. */
#pragma once

#include "base/digest.h"
#include "forward/response.h"

/* The caller sets the first three members, zeroes the rest, and keeps it until done(). */
typedef struct Reader
{
    Request *request;
    void (*refill)(struct Reader *reader);                   /* must lead to cache_fill() */
    void (*done)(struct Reader *reader, Response *response); /* gets a reference */

    Task task;
    h2o_linklist_t link;
    struct Entry *entry;
    Response *response;
    int64_t started_us;
} Reader;

/* On each thread that will read, before it does. */
void cache_start(Loop *loop);

/* Whether nobody else has asked for this page of late, and it is a search or many are waiting. */
bool cache_is_costly(Digest key, bool is_search);

/* Calls done() once, on this thread: now, or when this reader or another has refilled the key. */
void cache_read(Reader *reader, Digest key, int64_t now_us);

/* Takes over the reference. Failures are kept too, so that a crowd spares a sick database. */
void cache_fill(Reader *reader, Response *response);
