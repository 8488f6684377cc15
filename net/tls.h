/* The server's side of TLS. Its files may be replaced while it runs. */
#pragma once
#include "base/error.h"

struct bufferevent;
struct event_base;
struct tls;

struct tls_files {
    const char *cert_file, *key_file;
    const char *client_ca_file; /* NULL: clients are not asked for a certificate */
};

/* The paths must outlive the result. Failure: NULL. */
struct tls *tls_create(struct tls_files files, struct error *err);
/* Takes NULL. Connections live on. */
void tls_destroy(struct tls *tls);

/* For a connection yet to be accepted. Out of memory: NULL. */
struct bufferevent *tls_accept(struct tls *tls, struct event_base *loop);
/* Whether the connection is encrypted and, where one is wanted, has a certificate of the authority
 * as it is now. */
bool tls_admits(struct tls *tls, struct bufferevent *connection);
