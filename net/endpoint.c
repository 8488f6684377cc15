#include "net/endpoint.h"

#include <stdlib.h>

enum { OWN_HEADERS = 8 };

struct http_call *endpoint_send(struct http_client *client, const struct endpoint *endpoint,
                                struct http_request request, http_done *done, void *context,
                                struct error *err)
{
    const char *headers[OWN_HEADERS + ENDPOINT_MAX_HEADERS + 2] = {NULL};
    size_t count = 0;
    for (size_t i = 0; request.headers && request.headers[i] && i < OWN_HEADERS; i++)
        headers[count++] = request.headers[i];
    for (size_t i = 0; endpoint->headers[i]; i++)
        headers[count++] = endpoint->headers[i];
    char *authorization = NULL;
    if (credentials_are_set(&endpoint->credentials) &&
        !(authorization = credentials_header(&endpoint->credentials, err)))
        return NULL;
    headers[count] = authorization;
    request.headers = headers;
    request.tls = &endpoint->tls;
    struct http_call *call = http_send(client, &request, done, context, err);
    free(authorization);
    return call;
}
