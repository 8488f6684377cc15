/* From HOST:PORT to a socket that evhttp accepts on. */
#pragma once
#include "base/error.h"

#include <netdb.h>

struct event_base;
struct evhttp;

struct address {
    char text[NI_MAXHOST + NI_MAXSERV + 3];
};

/* `address` is what was bound, in numbers. */
bool listen_on(struct evhttp *http, struct event_base *loop, const char *host_port,
               struct address *address, struct error *err);
