/* Listening sockets, and the limit on open files. */
#include "http/ports.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/log.h"
#include "base/options.h"
#include "http/listener.h"

static int
bind_socket(const struct addrinfo *address, bool share_port)
{
    int on = 1;
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    /* Accepted sockets inherit TCP_NODELAY. */
    if (descriptor < 0 || setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) != 0 ||
        (share_port && setsockopt(descriptor, SOL_SOCKET, SO_REUSEPORT, &on, sizeof(on)) != 0) ||
        bind(descriptor, address->ai_addr, address->ai_addrlen) != 0)
        return -1;
    return descriptor;
}

static struct addrinfo *
resolve(const char *option_name, const char *address)
{
    struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    struct addrinfo *found;
    char name[NI_MAXHOST];
    char service[INT64_TEXT_SIZE];
    Text host;
    Text port;
    int64_t number;
    int status;

    if (!address_split_port(text_trim(text_of(address)), &host, &port) ||
        host.len >= sizeof(name) || !text_to_int64(port, &number) || number < 0 ||
        number > UINT16_MAX)
        log_fatal(
            "%s must be HOST:PORT, such as 127.0.0.1:8080 or [::]:443, or unix:PATH, not \"%s\"",
            option_name, address);
    *put_text(name, host) = '\0';
    *put_int64(service, number) = '\0';
    if ((status = getaddrinfo(host.len > 0 ? name : NULL, service, &hints, &found)) != 0)
        log_fatal("cannot resolve %s %s: %s", option_name, address, gai_strerror(status));
    return found;
}

static char *
bind_tcp(const char *option_name, const char *address, int count, int *descriptors)
{
    struct addrinfo *found = resolve(option_name, address);
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    char *url;

    /* A plain bind first: it settles port 0, and fails if another gateway has the port. */
    int probe = bind_socket(found, false);

    if (probe < 0 || getsockname(probe, found->ai_addr, &found->ai_addrlen) != 0)
        log_fatal("cannot listen on %s %s: %m", option_name, address);
    for (int i = 0; i < count; i++)
    {
        descriptors[i] = count == 1 ? dup(probe) : bind_socket(found, true);
        if (descriptors[i] < 0 || listen(descriptors[i], UINT16_MAX) != 0)
            log_fatal("cannot listen on %s %s: %m", option_name, address);
    }
    close(probe);
    if (getnameinfo(found->ai_addr, found->ai_addrlen, host, sizeof(host), port, sizeof(port),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0 ||
        asprintf(&url, found->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port) < 0)
        log_fatal("cannot name the address of %s", option_name);
    freeaddrinfo(found);
    return url;
}

/* As with PostgreSQL's socket, anyone may connect who may enter its directory. */
static bool
bind_unix(const char *path, int count, int *descriptors)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat old;
    int descriptor = descriptors[0] =
        socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    errno = ENAMETOOLONG;
    if (strlen(path) >= sizeof(address.sun_path))
        return false;
    put_text(address.sun_path, text_of(path));

    /* A socket on which nobody listens is what an earlier run left behind. */
    if (lstat(path, &old) == 0 && S_ISSOCK(old.st_mode) &&
        connect(descriptor, (struct sockaddr *) &address, sizeof(address)) != 0 &&
        errno == ECONNREFUSED)
        unlink(path);
    for (int i = 1; i < count; i++)
        descriptors[i] = dup(descriptor);
    return bind(descriptor, (struct sockaddr *) &address, sizeof(address)) == 0 &&
           chmod(path, 0666) == 0 && listen(descriptor, UINT16_MAX) == 0;
}

char *
port_bind(const char *option_name, const char *address, int count, int *descriptors)
{
    Text path = text_of(address);

    if (!text_skip_nocase(&path, TEXT("unix:")))
        return bind_tcp(option_name, address, count, descriptors);
    if (!bind_unix(path.base, count, descriptors))
        log_fatal("cannot listen on %s %s: %m", option_name, address);
    return strdup(address);
}

void
ports_fit_descriptors(int reserved)
{
    struct rlimit limit;

    reserved += MAX_ADMIN_CLIENTS;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0)
        getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur >= (rlim_t) options.max_connections + reserved)
        return;
    if (limit.rlim_cur <= (rlim_t) reserved)
        log_fatal("the limit on open files (ulimit -n) is %d, and must be above %d",
                  (int) limit.rlim_cur, reserved);
    options.max_connections = (int) limit.rlim_cur - reserved;
    log_message("lowering --max-connections to %d to fit the limit on open files (ulimit -n)",
                options.max_connections);
}
