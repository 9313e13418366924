#include "cli/serve/listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/parse.h"
#include "util/log.h"
#include "util/memory.h"

static int listen_at(const struct addrinfo *address)
{
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        (setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         bind(listener, address->ai_addr, address->ai_addrlen) == 0 &&
         listen(listener, SOMAXCONN) == 0))
        return listener;
    int cause = errno;
    close(listener);
    errno = cause;
    return -1;
}

/* With port 0 the kernel has chosen one. */
static void announce(int listener)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getsockname(listener, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    bool is_6 = address.ss_family == AF_INET6;
    log_line("listening on http://%s%s%s:%s/", is_6 ? "[" : "", host, is_6 ? "]" : "", port);
}

/* Returns a copy without the port, if there is one, and without the brackets of IPv6. */
static char *host_of(const char *address)
{
    if (address[0] == '[')
        return must_copy(address + 1, strcspn(address + 1, "]"));
    const char *colon = strrchr(address, ':');
    return must_copy(address, colon != NULL ? (size_t)(colon - address) : strlen(address));
}

int listener_open(const char *address)
{
    const char *colon = strrchr(address, ':');
    uint64_t port;
    if (colon == NULL || colon == address || !parse_count(slice_of(colon + 1), &port) ||
        port > UINT16_MAX) {
        log_line("--listen: \"%s\" is not HOST:PORT (examples: 127.0.0.1:8276, and 0.0.0.0:8276 "
                 "for other machines too)",
                 address);
        return -STATUS_USAGE;
    }
    char *host = host_of(address);
    struct addrinfo *found;
    int fault =
        getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    free(host);
    int listener = -1;
    for (const struct addrinfo *one = fault == 0 ? found : NULL; one != NULL && listener < 0;
         one = one->ai_next)
        listener = listen_at(one);
    if (listener < 0)
        log_line("cannot listen on %s: %s", address,
                 fault != 0 ? gai_strerror(fault) : strerror(errno));
    else
        announce(listener);
    if (fault == 0)
        freeaddrinfo(found);
    return listener < 0 ? -STATUS_FAILED : listener;
}

bool listener_is_loopback(int listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in in;
        struct sockaddr_in6 in6;
    } address = {0};
    getsockname(listener, &address.any, &(socklen_t){sizeof address});
    return address.any.sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&address.in6.sin6_addr)
               : ntohl(address.in.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

bool listener_trusts_host(const char *address, const char *header)
{
    char *own = host_of(address);
    char *host = host_of(header);
    struct in6_addr number;
    bool is_trusted = strcasecmp(host, "localhost") == 0 || strcasecmp(host, own) == 0 ||
                      inet_pton(AF_INET, host, &number) == 1 ||
                      inet_pton(AF_INET6, host, &number) == 1;
    free(host);
    free(own);
    return is_trusted;
}
