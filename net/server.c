#include "net/server.h"

#include "base/array.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { BACKLOG = 1024, MAX_PORT = 65535 };

struct bound_route {
    struct http_route route;
    void *context;
};

struct http_server {
    struct evhttp *http;
    char address[NI_MAXHOST + NI_MAXSERV + 3];
    struct bound_route *routes;
    size_t route_count, route_capacity;
    struct http_tally *tallies;
    size_t tally_count, tally_capacity;
};

const char *http_get_header(const struct http_exchange *exchange, const char *name)
{
    const char *value =
        evhttp_find_header(evhttp_request_get_input_headers(exchange->request), name);
    return value ? value : "";
}

void http_set_header(struct http_exchange *exchange, const char *name, const char *value)
{
    struct evkeyvalq *headers = evhttp_request_get_output_headers(exchange->request);
    evhttp_remove_header(headers, name);
    evhttp_add_header(headers, name, value);
}

static void clear_reply(struct http_exchange *exchange)
{
    evbuffer_drain(exchange->reply, evbuffer_get_length(exchange->reply));
}

int http_reply_line(struct http_exchange *exchange, int status, const char *line)
{
    clear_reply(exchange);
    evbuffer_add_printf(exchange->reply, "%s\n", line);
    return status;
}

static void tally(struct http_server *server, const char *route, int status)
{
    for (size_t i = 0; i < server->tally_count; i++) {
        struct http_tally *known = &server->tallies[i];
        if (known->status == status && strcmp(known->route, route) == 0) {
            known->requests++;
            return;
        }
    }
    if (array_reserve(&server->tallies, &server->tally_capacity, server->tally_count + 1,
                      sizeof *server->tallies))
        server->tallies[server->tally_count++] = (struct http_tally){route, status, 1};
}

static const struct bound_route *find_route(const struct http_server *server, const char *path)
{
    for (size_t i = 0; path && i < server->route_count; i++)
        if (strcmp(server->routes[i].route.path, path) == 0)
            return &server->routes[i];
    return NULL;
}

static int run_route(const struct bound_route *bound, struct http_exchange *exchange)
{
    bool post = bound->route.method == HTTP_POST;
    unsigned allowed = post ? EVHTTP_REQ_POST : EVHTTP_REQ_GET | EVHTTP_REQ_HEAD;
    if (!(evhttp_request_get_command(exchange->request) & allowed)) {
        http_set_header(exchange, "Allow", post ? "POST" : "GET, HEAD");
        return http_reply_line(exchange, 405,
                               post ? "this route takes POST" : "this route takes GET");
    }
    struct evbuffer *input = evhttp_request_get_input_buffer(exchange->request);
    size_t len = evbuffer_get_length(input);
    const char *data = len ? (const char *)evbuffer_pullup(input, -1) : "";
    if (!data)
        return http_reply_line(exchange, 503, "out of memory");
    exchange->body = (struct text){data, len};
    return bound->route.handler(bound->context, exchange);
}

static void on_request(struct evhttp_request *request, void *context)
{
    struct http_server *server = context;
    struct http_exchange exchange = {request, TEXT(""), evhttp_request_get_output_buffer(request)};
    /* Errors quote the request, which a browser must not take for a page. */
    http_set_header(&exchange, "X-Content-Type-Options", "nosniff");

    const struct bound_route *bound =
        find_route(server, evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request)));
    int status =
        bound ? run_route(bound, &exchange) : http_reply_line(&exchange, 404, "no such route");
    tally(server, bound ? bound->route.path : "other", status);
    if (evhttp_request_get_command(request) == EVHTTP_REQ_HEAD)
        clear_reply(&exchange);
    evhttp_send_reply(request, status, NULL, NULL);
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

static bool note_address(struct http_server *server, int socket, struct error *err)
{
    struct sockaddr_storage bound = {0};
    socklen_t len = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    if (getsockname(socket, (struct sockaddr *)&bound, &len) != 0 ||
        getnameinfo((struct sockaddr *)&bound, len, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return error_set(err, "cannot tell which address was bound");
    snprintf(server->address, sizeof server->address,
             bound.ss_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return true;
}

static bool listen_on(struct http_server *server, struct event_base *loop, const char *host_port,
                      struct error *err)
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
    if (!evhttp_bind_listener(server->http, listener)) {
        evconnlistener_free(listener);
        return error_set(err, "out of memory");
    }
    /* Connections inherit this. Without it the tail of a long reply waits for a delayed ACK. */
    int socket = evconnlistener_get_fd(listener);
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return note_address(server, socket, err);
}

static void configure(struct http_server *server)
{
    struct evhttp *http = server->http;
    evhttp_set_max_body_size(http, HTTP_MAX_BODY_BYTES);
    evhttp_set_max_headers_size(http, HTTP_MAX_HEADER_BYTES);
    evhttp_set_timeout(http, HTTP_IDLE_SECONDS);
    /* Read an oversized body to its end: a sender retries a broken pipe, but not a 413. */
    evhttp_set_flags(http, EVHTTP_SERVER_LINGERING_CLOSE);
    /* Let every method through, so that a wrong one gets 405 and not 501. */
    evhttp_set_allowed_methods(http, UINT16_MAX);
    evhttp_set_default_content_type(http, "text/plain; charset=utf-8");
    evhttp_set_gencb(http, on_request, server);
}

struct http_server *http_server_create(struct event_base *loop, const char *host_port,
                                       struct error *err)
{
    signal(SIGPIPE, SIG_IGN);
    struct http_server *server = calloc(1, sizeof *server);
    if (server)
        server->http = evhttp_new(loop);
    if (!server || !server->http) {
        error_set(err, "out of memory");
    } else if (listen_on(server, loop, host_port, err)) {
        configure(server);
        return server;
    }
    error_wrap(err, "cannot listen on %s", host_port);
    http_server_destroy(server);
    return NULL;
}

void http_server_destroy(struct http_server *server)
{
    if (!server)
        return;
    if (server->http)
        evhttp_free(server->http);
    free(server->routes);
    free(server->tallies);
    free(server);
}

const char *http_server_address(const struct http_server *server)
{
    return server->address;
}

void http_server_set_idle_seconds(struct http_server *server, int seconds)
{
    evhttp_set_timeout(server->http, seconds);
}

bool http_server_add_route(struct http_server *server, struct http_route route, void *context)
{
    if (!array_reserve(&server->routes, &server->route_capacity, server->route_count + 1,
                       sizeof *server->routes))
        return false;
    server->routes[server->route_count++] = (struct bound_route){route, context};
    return true;
}

void http_server_remove_routes(struct http_server *server, const void *context)
{
    size_t kept = 0;
    for (size_t i = 0; i < server->route_count; i++)
        if (server->routes[i].context != context)
            server->routes[kept++] = server->routes[i];
    server->route_count = kept;
}

const struct http_tally *http_server_tallies(const struct http_server *server, size_t *count)
{
    *count = server->tally_count;
    return server->tallies;
}
