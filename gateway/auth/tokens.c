/*
 * A token takes the first of these ways that applies:
 *
 *   1. It is short and needs no public key, and is verified on the spot. It is not remembered,
 *      since that would save little and in a rush most tokens come only once.
 *   2. It is remembered, and its key is still in force.
 *   3. It is verified, on another thread if that takes a public key, and remembered if it is good.
 *
 * An address whose tokens keep failing has a short queue of its own for the last way, which it
 * shares with others of its kind. So it delays nobody else, and its honest buyers can still get in.
 *
 * If it names an unknown key, it waits for a fetch of --jwks-url and starts again.
 */
#include "auth/tokens.h"

#include "auth/jwks.h"
#include "auth/keyring.h"
#include "auth/token_cache.h"
#include "base/clock.h"
#include "base/metrics.h"
#include "base/options.h"
#include "forward/offload.h"
#include "http/rates.h"

/* A longer one is mostly a provider's, whose claims cost more to parse than all else in a call. */
#define SHORT_TOKEN_BYTES 256

#define MAX_SUSPECT_TOKENS 128

typedef struct Job
{
    Request *request;
    Text token;
    TokenHandler done;
    void *context;
    TokenCheck check;
    bool has_current_keys; /* from a fetch that began after the token came */
    FetchWaiter waiter;
} Job;

static TokenCache *cache;
static Offload *verifiers; /* these two are NULL if no option could give a public key */
static Offload *suspects;

static void start(Job *job);

void
tokens_init(void)
{
    keyring_init();
    jwks_start();
    cache = token_cache_create(options.remembered_tokens);
    if (!options.jwt_public_key_file && !options.jwt_keys_file && !options.jwks_url)
        return;

    /* A connection has one request at a time, so the queue needs no bound of its own. */
    verifiers = offload_create("signatures", options.max_connections, "--max-connections");
    suspects = offload_create("suspects", MAX_SUSPECT_TOKENS, "--rate-limit");
}

void
tokens_reload_keys(void)
{
    keyring_reload();
    jwks_refresh();
}

static int64_t
now_s(void)
{
    return clock_wall_us() / US_PER_S;
}

static void
verify_and_remember(JwtVerifier *verifier, Text token, TokenCheck *check)
{
    jwt_verify(verifier, token, now_s(), check);
    if (check->status == TOKEN_GOOD)
        token_cache_put(cache, digest_of(token), now_s(), check);
}

/* False if it is a job for another thread. */
static bool
check_quickly(Text token, TokenCheck *check)
{
    JwtVerifier *verifier = keyring_verifier();
    bool is_slow = verifiers && jwt_is_slow(verifier, token);

    if (!is_slow && token.len <= SHORT_TOKEN_BYTES)
    {
        jwt_verify(verifier, token, now_s(), check);
        return true;
    }
    if (token_cache_get(cache, digest_of(token), now_s(), check) &&
        key_set_has(&verifier->keys, check->key))
        return true;
    if (!is_slow)
        verify_and_remember(verifier, token, check);
    return !is_slow;
}

static void
check_slowly(void *context)
{
    Job *job = context;

    metric_add(METRIC_SIGNATURES, 1);
    verify_and_remember(keyring_verifier(), job->token, &job->check);
}

static bool
provider_may_know(const TokenCheck *check)
{
    return check->status == TOKEN_UNKNOWN_KEY && options.jwks_url;
}

static void
give_up(Job *job)
{
    job->check.status = TOKEN_UNDECIDED;
    job->check.problem = "The token's key is not known yet, and --jwks-url cannot be asked now.";
    job->done(job->request, &job->check, job->context);
}

static void
on_fetched(Task *task)
{
    Job *job = container_of(task, Job, waiter.task);

    job->has_current_keys = job->waiter.outcome == FETCH_IS_CURRENT;
    if (job->waiter.outcome == FETCH_FAILED)
        give_up(job);
    else
        start(job);
}

static void
on_checked(Request *request, void *context)
{
    Job *job = context;

    if (!provider_may_know(&job->check) || job->has_current_keys)
    {
        job->done(request, &job->check, job->context);
        return;
    }
    job->waiter = (FetchWaiter){.task.run = on_fetched, .loop = request->loop};
    if (!jwks_await(&job->waiter))
        give_up(job);
}

static void
start(Job *job)
{
    if (check_quickly(job->token, &job->check))
        on_checked(job->request, job);
    else if (!rates_address_is_spent(job->request))
        offload_run(verifiers, job->request, check_slowly, on_checked, offload_refuse_late, job);
    else if (offload_admit(suspects, job->request))
        offload_run(suspects, job->request, check_slowly, on_checked, offload_refuse_late, job);
}

void
token_check(Request *request, Text token, TokenHandler done, void *context)
{
    TokenCheck check;
    Job *job;

    if (check_quickly(token, &check) && !provider_may_know(&check))
    {
        done(request, &check, context);
        return;
    }
    job = request_alloc(request, sizeof(*job));
    *job = (Job){.request = request, .token = token, .done = done, .context = context};
    start(job);
}
