/*
 * One thread fetches the provider's keys: on a timer, and sooner when a token names an unknown
 * one. Anyone can send such a token, hence the least interval. A fetch that fails changes no key.
 */
#include "auth/jwks.h"

#include <curl/curl.h>
#include <stdatomic.h>

#include "auth/key_formats.h"
#include "auth/keyring.h"
#include "base/clock.h"
#include "base/metrics.h"
#include "base/options.h"
#include "base/thread.h"

#define MIN_INTERVAL_S 2
#define MAX_RETRY_AFTER_S 3600
#define TIMEOUT_S 5L
#define MAX_DOCUMENT_BYTES 262144

typedef struct Document
{
    size_t length;
    char bytes[MAX_DOCUMENT_BYTES];
} Document;

static atomic_bool has_fetched;
static curl_off_t retry_after_s; /* what the last answer asked for, or 0; the thread's own */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* protects those below */
static pthread_cond_t wanted_changed = PTHREAD_COND_INITIALIZER;
static STAILQ_HEAD(, FetchWaiter) waiters = STAILQ_HEAD_INITIALIZER(waiters);
static bool is_wanted;
static bool is_failing;

static size_t
append(const char *bytes, size_t size, size_t count, void *argument)
{
    Document *document = argument;

    if (count > sizeof(document->bytes) - document->length)
        return 0;
    memcpy(document->bytes + document->length, bytes, count);
    document->length += count;
    return count;
}

/* False with the cause in "error". A redirect is not followed. */
static bool
download(Document *document, char error[static CURL_ERROR_SIZE])
{
    CURL *curl = curl_easy_init();
    CURLcode code;
    long status = 0;

    document->length = 0;
    curl_easy_setopt(curl, CURLOPT_URL, options.jwks_url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "seckill-gateway");
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_S);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, error);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, append);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, document);

    /* Otherwise a name server that is silent holds the thread past the timeout. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    if (options.jwks_ca_file)
    {
        curl_easy_setopt(curl, CURLOPT_CAINFO, options.jwks_ca_file);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    code = curl_easy_perform(curl);
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after_s);
    curl_easy_cleanup(curl);

    if (code == CURLE_WRITE_ERROR)
        snprintf(error, CURL_ERROR_SIZE, "the answer is longer than %d bytes", MAX_DOCUMENT_BYTES);
    else if (code == CURLE_OK && status != 200)
        snprintf(error, CURL_ERROR_SIZE, "the answer has status %ld", status);
    return code == CURLE_OK && status == 200;
}

/* Logs only news: other keys than last time, or the first success after a failure. */
static void
report(const KeySet *keys, bool was_failing)
{
    static uint64_t last_sum;
    uint64_t sum = 0;

    for (int i = 0; i < keys->count; i++)
        sum += keys->keys[i].fingerprint;
    if (sum != last_sum || was_failing || !has_fetched)
        log_message("fetched keys from --jwks-url: %d in use, %d skipped", keys->count,
                    keys->skipped);
    last_sum = sum;
}

static bool
fetch(bool was_failing)
{
    static Document document;
    char error[CURL_ERROR_SIZE] = "";
    KeySet keys = {0};

    metric_add(METRIC_KEY_FETCHES, 1);
    if (!download(&document, error) ||
        !keys_read_json(&keys, (Text){document.bytes, document.length}, false) || keys.count == 0)
    {
        metric_add(METRIC_KEY_FETCH_FAILURES, 1);
        log_message("cannot fetch --jwks-url, so the keys stay as they were: %s",
                    error[0] ? error : "the answer is not a JWKS with a usable key");
        return false;
    }
    report(&keys, was_failing);
    keyring_set_fetched(&keys);
    has_fetched = true;
    return true;
}

/* The caller holds the lock, here and below. */
static void
wake_waiters(bool has_succeeded)
{
    FetchWaiter *waiter;

    while ((waiter = STAILQ_FIRST(&waiters)))
    {
        STAILQ_REMOVE_HEAD(&waiters, link);
        if (!has_succeeded)
            waiter->outcome = FETCH_FAILED;
        loop_post(waiter->loop, &waiter->task);
    }
}

static void
wait_until_due(struct timespec began)
{
    for (;;)
    {
        bool is_urgent = (is_wanted || is_failing) && options.jwks_refresh_s > MIN_INTERVAL_S;
        struct timespec due = began;

        due.tv_sec += is_urgent ? MIN_INTERVAL_S : options.jwks_refresh_s;
        if (pthread_cond_clockwait(&wanted_changed, &lock, CLOCK_MONOTONIC, &due) != 0)
            return;
    }
}

static void *
run(void *unused)
{
    pthread_mutex_lock(&lock);
    for (;;)
    {
        bool was_failing = is_failing;
        struct timespec began;
        FetchWaiter *waiter;

        clock_gettime(CLOCK_MONOTONIC, &began);
        is_wanted = false;
        STAILQ_FOREACH(waiter, &waiters, link)
        waiter->outcome = FETCH_IS_CURRENT;
        pthread_mutex_unlock(&lock);

        bool has_succeeded = fetch(was_failing);

        pthread_mutex_lock(&lock);
        is_failing = !has_succeeded;
        wake_waiters(has_succeeded);
        if (is_failing && retry_after_s > 0)
        {
            pthread_mutex_unlock(&lock);
            sleep(retry_after_s < MAX_RETRY_AFTER_S ? retry_after_s : MAX_RETRY_AFTER_S);
            pthread_mutex_lock(&lock);
        }
        wait_until_due(began);
    }
    return NULL;
}

void
jwks_start(void)
{
    if (!options.jwks_url)
        return;
    if (options.jwks_ca_file && access(options.jwks_ca_file, R_OK) != 0)
        log_fatal("cannot read --jwks-ca-file %s: %m", options.jwks_ca_file);
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        log_fatal("cannot initialise libcurl");
    thread_must_start("keys", run, NULL);
}

static void
want_fetch(void)
{
    if (!is_wanted)
        pthread_cond_signal(&wanted_changed);
    is_wanted = true;
}

void
jwks_refresh(void)
{
    pthread_mutex_lock(&lock);
    want_fetch();
    pthread_mutex_unlock(&lock);
}

bool
jwks_await(FetchWaiter *waiter)
{
    pthread_mutex_lock(&lock);

    bool may_wait = !is_failing;

    if (may_wait)
    {
        waiter->outcome = FETCH_BEGAN_EARLIER;
        STAILQ_INSERT_TAIL(&waiters, waiter, link);
        want_fetch();
    }
    pthread_mutex_unlock(&lock);
    return may_wait;
}

bool
jwks_is_ready(void)
{
    return !options.jwks_url || has_fetched;
}
