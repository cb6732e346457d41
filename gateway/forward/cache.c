/*
 * The cache of public answers.
 *
 * One mutex protects the table, the entries and their waiters. A response never changes, so it is
 * sent without the lock.
 *
 * Anyone can make up keys, so the work of refilling is bounded whatever is asked for. Each thread
 * queues its refills, runs few at once and takes only so many bytes a second from the database.
 * The entry that most readers want goes first, so that a crowd's page stays fresh meanwhile.
 */
#include "forward/cache.h"

#include "base/clock.h"
#include "base/metrics.h"
#include "base/options.h"

#define FRESH_US US_PER_S
#define USABLE_US (2 * US_PER_S) /* while its refill is under way */
#define BUCKETS 4096
#define MAX_BYTES (32 << 20)

#define MAX_QUEUED_REFILLS 1024
#define MANY_QUEUED_REFILLS 64
#define REFILL_BYTES_PER_S (8 << 20)
#define REFILL_OVERHEAD_BYTES 4096 /* what a query is charged beside its answer */

typedef struct Entry
{
    Digest key;
    struct Entry *next_in_bucket;
    h2o_linklist_t by_age; /* unlinked while it is being refilled, which keeps it from eviction */
    Response *response;
    int64_t filled_us;
    h2o_linklist_t waiters;
    atomic_int reads; /* since it was filled; read without the lock */
} Entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Entry *buckets[BUCKETS];
static h2o_linklist_t by_age = {&by_age, &by_age};
static size_t used_bytes;

static _Thread_local struct
{
    h2o_linklist_t queue; /* of readers, oldest first */
    int queued;
    int running;
    int64_t paid_until_us; /* the bytes taken so far are the allowance up to this time */
    Timer later;
} refills;

static Entry **
find(Digest key)
{
    Entry **at = &buckets[key.low % BUCKETS];

    while (*at && !digest_equal((*at)->key, key))
        at = &(*at)->next_in_bucket;
    return at;
}

static size_t
cost_of(const Response *response)
{
    return sizeof(Entry) + sizeof(Response) + response->body.len;
}

static void
drop_response(Entry *entry)
{
    if (!entry->response)
        return;
    used_bytes -= cost_of(entry->response);
    response_release(entry->response);
}

static void
evict(int64_t now_us)
{
    for (h2o_linklist_t *at = by_age.next; at != &by_age;)
    {
        Entry *oldest = container_of(at, Entry, by_age);

        at = at->next;
        if (used_bytes <= MAX_BYTES && now_us - oldest->filled_us < USABLE_US)
            return;
        h2o_linklist_unlink(&oldest->by_age);
        *find(oldest->key) = oldest->next_in_bucket;
        drop_response(oldest);
        free(oldest);
    }
}

static void
wake(Task *task)
{
    Reader *reader = container_of(task, Reader, task);

    reader->done(reader, reader->response);
}

static void
publish(Reader *refiller, Response *response)
{
    Entry *entry = refiller->entry;
    h2o_linklist_t waiters = {&waiters, &waiters};

    pthread_mutex_lock(&lock);
    drop_response(entry);
    entry->response = response_hold(response);
    entry->filled_us = clock_monotonic_us();
    entry->reads = 0;
    used_bytes += cost_of(response);
    h2o_linklist_insert_list(&waiters, &entry->waiters);
    evict(entry->filled_us);
    h2o_linklist_insert(&by_age, &entry->by_age);
    pthread_mutex_unlock(&lock);

    while (!h2o_linklist_is_empty(&waiters))
    {
        Reader *waiter = container_of(waiters.next, Reader, link);

        h2o_linklist_unlink(&waiter->link);
        waiter->response = response_hold(response);
        waiter->task.run = wake;
        loop_post(waiter->request->loop, &waiter->task);
    }
    refiller->done(refiller, response);
}

static Response *
too_busy(void)
{
    return response_from_problem(
        (Explanation){503, "busy", "Too many different pages are being asked for."}, NULL);
}

static Reader *
dequeue(Reader *reader)
{
    h2o_linklist_unlink(&reader->link);
    refills.queued--;
    return reader;
}

static Reader *
oldest_queued(void)
{
    return container_of(refills.queue.next, Reader, link);
}

static Reader *
most_wanted(void)
{
    Reader *best = oldest_queued();

    for (h2o_linklist_t *at = best->link.next; at != &refills.queue; at = at->next)
        if (container_of(at, Reader, link)->entry->reads > best->entry->reads)
            best = container_of(at, Reader, link);
    return best;
}

static void
run_refills(Timer *unused)
{
    int64_t now_us = clock_monotonic_us();

    while (refills.queued > 0 && refills.running < options.query_connections &&
           refills.paid_until_us <= now_us)
    {
        Reader *reader = dequeue(most_wanted());

        refills.running++;
        metric_add(METRIC_CACHE_REFILLS, 1);
        reader->refill(reader);
    }
    while (refills.queued > 0 &&
           now_us - oldest_queued()->started_us >= options.request_timeout_ms * US_PER_MS)
        publish(dequeue(oldest_queued()), too_busy());
    if (refills.queued > 0)
        timer_start(&refills.later);
}

void
cache_start(Loop *loop)
{
    h2o_linklist_init_anchor(&refills.queue);
    timer_init(&refills.later, loop, TICK_MS, run_refills);
}

static Entry *
create_entry(Digest key)
{
    Entry *entry = alloc_zeroed(sizeof(Entry));

    entry->key = key;
    h2o_linklist_init_anchor(&entry->waiters);
    return entry;
}

bool
cache_is_costly(Digest key, bool is_search)
{
    bool is_new;

    if (!is_search && refills.queued < MANY_QUEUED_REFILLS)
        return false;
    pthread_mutex_lock(&lock);
    is_new = !*find(key);
    pthread_mutex_unlock(&lock);
    return is_new;
}

/* Under the lock. Gives a response, or else makes the reader a waiter or the entry's refiller. */
static Response *
look_up(Reader *reader, Digest key)
{
    Entry **at = find(key);
    Entry *entry = *at;
    bool is_refilling = entry && !h2o_linklist_is_linked(&entry->by_age);

    if (!entry && refills.queued >= MAX_QUEUED_REFILLS)
        return too_busy();
    if (!entry)
        entry = *at = create_entry(key);
    entry->reads++;
    if (entry->response &&
        reader->started_us - entry->filled_us < (is_refilling ? USABLE_US : FRESH_US))
        return response_hold(entry->response);
    if (is_refilling)
        h2o_linklist_insert(&entry->waiters, &reader->link);
    else
    {
        if (entry->response)
            h2o_linklist_unlink(&entry->by_age);
        reader->entry = entry;
    }
    return NULL;
}

void
cache_read(Reader *reader, Digest key, int64_t now_us)
{
    Response *response;

    reader->started_us = now_us;
    reader->entry = NULL;
    pthread_mutex_lock(&lock);
    response = look_up(reader, key);
    pthread_mutex_unlock(&lock);
    if (reader->entry)
    {
        h2o_linklist_insert(&refills.queue, &reader->link);
        refills.queued++;
        run_refills(NULL);
        return;
    }
    metric_add(METRIC_CACHE_HITS, 1);
    if (response)
        reader->done(reader, response);
}

void
cache_fill(Reader *reader, Response *response)
{
    int64_t unused_since_us = clock_monotonic_us() - US_PER_S; /* a second's worth can be saved */

    if (refills.paid_until_us < unused_since_us)
        refills.paid_until_us = unused_since_us;
    refills.paid_until_us +=
        (int64_t) (response->body.len + REFILL_OVERHEAD_BYTES) * US_PER_S / REFILL_BYTES_PER_S;
    refills.running--;
    response_make_public(response);
    publish(reader, response);
    run_refills(NULL);
}
