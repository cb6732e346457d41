/*
 * seckill-gateway: start-up and signals. README.md in this directory follows a purchase through
 * the other files.
 */
#include <jansson.h>
#include <openssl/crypto.h>
#include <signal.h>
#include <sodium.h>

#include "api/accounts.h"
#include "api/gates.h"
#include "api/health.h"
#include "auth/origin.h"
#include "auth/tokens.h"
#include "base/clock.h"
#include "base/embedded.h"
#include "base/options.h"
#include "base/secret.h"
#include "base/thread.h"
#include "http/access_log.h"
#include "http/ports.h"
#include "http/rates.h"
#include "http/tls.h"
#include "webhooks/webhooks.h"
#include "worker.h"

#define MIN_ADMIN_TOKEN_BYTES 16
#define SPARE_DESCRIPTORS 32 /* standard streams, logs, host watchers and name resolution */
#define EXIT_USAGE 2

/* The buyers' workers, and then the admin port's. */
static Worker **workers;

static void
read_options(char **arguments)
{
    char error[OPTIONS_ERROR_SIZE];

    if (!options_parse(arguments, environ, &options, error))
    {
        log_message("%s (see --help)", error);
        exit(EXIT_USAGE);
    }
    if (options.help)
        options_print_help(stdout);
    else if (options.version)
        printf("seckill-gateway %s\n", gateway_version);
    if (options.help || options.version)
        exit(EXIT_SUCCESS);
    options.admin_token = secret_load("the admin token", options.admin_token,
                                      options.admin_token_file, MIN_ADMIN_TOKEN_BYTES)
                              .base;
    options.settle_token = secret_load("the settle token", options.settle_token,
                                       options.settle_token_file, MIN_ADMIN_TOKEN_BYTES)
                               .base;
    if (options.settle_token &&
        text_equal(text_of(options.settle_token), text_of(options.admin_token)))
        log_fatal("the settle token must differ from the admin token");
}

static void
init_libraries(void)
{
    /* Other threads are still running at exit, so OpenSSL must not clean up under them. */
    if (!OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL) || sodium_init() < 0)
        log_fatal("cannot initialise OpenSSL and libsodium");
    json_object_seed(0);
}

static void
announce(const char *whom, const char *scheme, char *address)
{
    log_message("listening for %s on %s%s", whom, strncmp(address, "unix:", 5) ? scheme : "",
                address);
    free(address);
}

static void
start_workers(void)
{
    int count = options.threads + 1;
    int *descriptors = alloc_zeroed(count * sizeof(int));
    char *url = port_bind("--listen", options.listen, options.threads, descriptors);
    char *admin_url =
        port_bind("--admin-listen", options.admin_listen, 1, descriptors + options.threads);
    Database *buyers = database_open("--database", options.database);
    Database *admin =
        options.admin_database ? database_open("--admin-database", options.admin_database) : NULL;

    workers = alloc_zeroed(count * sizeof(Worker *));
    for (int i = 0; i < options.threads; i++)
        workers[i] = worker_start_for_buyers(descriptors[i], buyers);
    workers[options.threads] =
        worker_start_for_operators(descriptors[options.threads], buyers, admin);
    announce("buyers", options.tls_cert_file ? "https://" : "http://", url);
    announce("operators", "http://", admin_url);
    free(descriptors);
}

/* Gives up at the deadline, or at a second signal. */
static bool
drain(Worker **first, int count, const sigset_t *signals)
{
    int64_t deadline_us = clock_monotonic_us() + options.request_timeout_ms * US_PER_MS + US_PER_S;
    int drained = 0;

    for (int i = 0; i < count; i++)
        worker_drain(first[i]);
    while (drained < count && clock_monotonic_us() < deadline_us)
    {
        int received = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = 10000000});

        if (received == SIGTERM || received == SIGINT)
            log_fatal("stopped without draining, at a second signal");
        for (drained = 0; drained < count && worker_has_drained(first[drained]);)
            drained++;
    }
    return drained == count;
}

int
main(int argc, char **argv)
{
    sigset_t signals;
    int received;
    bool is_clean;

    read_options(argv + (argc > 0));

    /* Threads inherit the mask, so only this one sees these signals. */
    signal(SIGPIPE, SIG_IGN);
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    init_libraries();
    ports_fit_descriptors((options.threads + 1) * worker_descriptors() + SPARE_DESCRIPTORS +
                          (options.webhook_url ? 3 * options.webhook_connections : 0));
    tls_init(client_on_tls_event);
    tokens_init();
    origin_init();
    accounts_init();
    gates_init();
    webhooks_init();
    rates_init();
    access_log_start();
    start_workers();

    while (sigwait(&signals, &received) == 0 && received == SIGHUP)
    {
        access_log_reopen();
        tls_reload();
        tokens_reload_keys();
    }

    /* The admin port goes last, so that /ready can tell a load balancer meanwhile. */
    health_set_draining();
    log_message("draining");
    is_clean = drain(workers, options.threads, &signals);
    is_clean &= drain(workers + options.threads, 1, &signals);
    access_log_finish();
    log_message(is_clean ? "stopped" : "stopped, cutting off clients that were too slow");

    /* exit() would run the libraries' destructors under a thread that is still connecting. */
    quick_exit(EXIT_SUCCESS);
}
