/* A server that the settings name, and how to be let in there. */
#pragma once
#include "net/client.h"
#include "net/credentials.h"

enum { ENDPOINT_MAX_HEADERS = 32 };

struct endpoint {
    const char *url; /* never logged, since it may hold a password */
    struct credentials credentials;
    struct http_tls tls;
    const char *headers[ENDPOINT_MAX_HEADERS + 1]; /* "Name: value", ending with NULL */
};

/* As http_send, with the endpoint's credentials, TLS and headers added to a request that has at
 * most 8 headers of its own. */
struct http_call *endpoint_send(struct http_client *client, const struct endpoint *endpoint,
                                struct http_request request, http_done *done, void *context,
                                struct error *err);
