#include "net/listen.h"

#include "base/text.h"

#include <errno.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>

enum { BACKLOG = 1024, MAX_PORT = 65535 };

/* Out of descriptors. The sweep frees some before the listener's next turn. */
static void on_accept_failure(struct evconnlistener *listener, void *context)
{
    (void)listener, (void)context;
}

static bool resolve(const char *host_port, struct addrinfo **found, struct error *err)
{
    const char *colon = strrchr(host_port, ':');
    if (!colon)
        return error_set(err, "expected HOST:PORT");
    const char *port = colon + 1;
    if (!*port || port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > MAX_PORT)
        return error_set(err, "the port must be a number from 0 to %d", MAX_PORT);

    struct text host = {host_port, (size_t)(colon - host_port)};
    if (text_starts_with(host, TEXT("[")) && text_ends_with(host, TEXT("]")))
        host = (struct text){host.data + 1, host.len - 2};
    else if (memchr(host.data, ':', host.len))
        return error_set(err, "expected HOST:PORT, with an IPv6 address in brackets");

    char name[NI_MAXHOST];
    snprintf(name, sizeof name, "%.*s", TEXT_ARG(host));
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int problem = getaddrinfo(host.len ? name : "0.0.0.0", port, &hints, found);
    return problem == 0 || error_set(err, "%s", gai_strerror(problem));
}

static bool note_address(int socket, struct address *address, struct error *err)
{
    struct sockaddr_storage bound = {0};
    socklen_t len = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(socket, (struct sockaddr *)&bound, &len) != 0 ||
        getnameinfo((struct sockaddr *)&bound, len, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return error_set(err, "cannot tell which address was bound");
    snprintf(address->text, sizeof address->text, bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s",
             host, port);
    return true;
}

bool listen_on(struct evhttp *http, struct event_base *loop, const char *host_port,
               struct address *address, struct error *err)
{
    struct addrinfo *found = NULL;
    if (!resolve(host_port, &found, err) || !found)
        return false;
    struct evconnlistener *listener = evconnlistener_new_bind(
        loop, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE,
        BACKLOG, found->ai_addr, (int)found->ai_addrlen);
    int problem = errno;
    freeaddrinfo(found);
    if (!listener)
        return error_set(err, "%s", strerror(problem));
    if (!evhttp_bind_listener(http, listener)) {
        evconnlistener_free(listener);
        return error_set(err, "out of memory");
    }
    evconnlistener_set_error_cb(listener, on_accept_failure);
    /* Connections inherit this. Without it the tail of a long reply waits for a delayed ACK. */
    int socket = evconnlistener_get_fd(listener);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return note_address(socket, address, err);
}
