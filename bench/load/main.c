/* The event loop: hands the next buyers to a free connection whenever a call is due. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "load.h"

#define MAX_EVENTS 256
#define HANDSHAKES_AT_ONCE 32
#define MAX_SILENCE_S 120

static int epoll_fd;
static Client *clients;

/* A stack, so that a light load keeps to a few warm connections. */
static Client **free_clients;
static int free_count;

static int64_t start_ns, buyers_sent, calls_sent;
static volatile sig_atomic_t interrupted;

/* The first signal ends the run in good order, and the second at once. */
static void
on_signal(int number)
{
    if (interrupted)
        _exit(128 + number);
    interrupted = true;
}

static void
open_connection(Client *client)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = client};

    options.protocol->connect(client);
    if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, client->fd, &event) != 0)
        err(1, "epoll_ctl");
}

static void
open_connections(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    if ((epoll_fd = epoll_create1(0)) < 0)
        err(1, "epoll_create1");

    clients = allocated(calloc(options.connections + options.idle, sizeof(Client)));
    free_clients = allocated(calloc(options.connections, sizeof(Client *)));
    for (int i = 0; i < options.connections + options.idle + HANDSHAKES_AT_ONCE; i++)
    {
        if (i < options.connections + options.idle)
            open_connection(&clients[i]);
        if (i >= HANDSHAKES_AT_ONCE)
            stream_await_handshake(&clients[i - HANDSHAKES_AT_ONCE]);
    }
    for (free_count = 0; free_count < options.connections; free_count++)
        free_clients[free_count] = &clients[free_count];
}

static bool
more_to_send(int64_t now_ns)
{
    return !interrupted && buyers_sent < options.requests &&
           (options.seconds == 0 ||
            (double) (now_ns - start_ns) < (options.warm_up_s + options.seconds) * NS_PER_S);
}

static int64_t
next_due_ns(int64_t now_ns)
{
    if (options.rate == 0)
        return now_ns;
    return start_ns + (int64_t) ((double) calls_sent / options.rate * NS_PER_S);
}

static bool
send_if_due(int64_t now_ns)
{
    int64_t buyers_left = options.requests - buyers_sent;
    Client *client;

    if (free_count == 0 || !more_to_send(now_ns) || next_due_ns(now_ns) > now_ns)
        return false;
    client = free_clients[--free_count];
    client->first_buyer = buyers_sent;
    client->buyer_count = (int) (buyers_left < options.batch ? buyers_left : options.batch);
    client->sale_id = buyer_sale(buyers_sent);
    client->due_ns = next_due_ns(now_ns);
    client->step = 0;
    buyers_sent += client->buyer_count;
    calls_sent++;
    options.protocol->send(client);
    return true;
}

static void
receive(Client *client)
{
    Progress progress = options.protocol->receive(client);

    if (progress == CALL_PENDING)
        return;
    if (progress != CALL_ANSWERED)
    {
        stream_close(client);
        open_connection(client);
    }
    if (client->buyer_count == 0)
        return;
    if (progress == CALL_DISCONNECTED)
        tally_add(client, "disconnected", strlen("disconnected"));
    client->buyer_count = 0;
    free_clients[free_count++] = client;
}

static int
wait_for_replies(struct epoll_event *events, int64_t now_ns)
{
    struct timespec timeout = {.tv_nsec = NS_PER_S / 20};
    int count;

    if (free_count > 0 && more_to_send(now_ns) && next_due_ns(now_ns) - now_ns < timeout.tv_nsec)
        timeout.tv_nsec = next_due_ns(now_ns) > now_ns ? next_due_ns(now_ns) - now_ns : 0;
    count = epoll_pwait2(epoll_fd, events, MAX_EVENTS, &timeout, NULL);
    if (count < 0 && errno != EINTR)
        err(1, "epoll_pwait2");
    return count;
}

static void
run(void)
{
    int64_t now_ns = tally_read_clock(), heard_ns = now_ns;

    start_ns = now_ns;
    tally_start();
    while (more_to_send(now_ns) || free_count < options.connections)
    {
        struct epoll_event events[MAX_EVENTS];
        int count;

        /* Bounded, so that a backlog of calls does not keep answers waiting. */
        for (int i = 0; i < MAX_EVENTS && send_if_due(now_ns); i++)
            now_ns = tally_read_clock();
        count = wait_for_replies(events, now_ns);
        for (int i = 0; i < count; i++)
        {
            heard_ns = tally_read_clock();
            receive(events[i].data.ptr);
            send_if_due(heard_ns);
        }

        now_ns = tally_read_clock();
        if (free_count == options.connections)
            heard_ns = now_ns;
        if ((now_ns - heard_ns) / NS_PER_S >= MAX_SILENCE_S)
            errx(1, "no answer for %d seconds", MAX_SILENCE_S);
        if (options.progress)
            tally_show_progress(false);
    }
    if (options.progress)
        tally_show_progress(true);
}

static void
list_buyers(void)
{
    char id[BUYER_ID_LENGTH + 1] = "";

    for (int64_t buyer = 0; buyer < options.requests; buyer++)
    {
        buyer_append_id(id, buyer);
        puts(id);
    }
}

int
main(int argc, char **argv)
{
    options_parse(argc, argv);
    buyers_load_files();
    if (options.protocol == NULL)
    {
        list_buyers();
        return 0;
    }
    options.protocol->prepare();
    open_connections();

    signal(SIGPIPE, SIG_IGN);
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    if (options.announce)
        dprintf(STDOUT_FILENO, "started\n");
    run();
    tally_print();
    return 0;
}
