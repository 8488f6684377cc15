/* All that faces Prometheus: remote write in; remote read, /metrics and push out. */
#pragma once
#include "engine/fleet/fleet.h"

struct event_base;
struct exporter;
struct http_client;
struct http_server;

struct push_target {
    const char *url;
};

struct exporter_config {
    int64_t period_ms;
    struct push_target *push;
    size_t push_count;
};

/* Adds its routes to `server`. The loop, the server, the client and `config` must outlive the
 * exporter. `seed` keys its hash tables and should be random. */
struct exporter *exporter_create(struct event_base *loop, struct http_server *server,
                                 struct http_client *client, const struct exporter_config *config,
                                 struct key seed, struct error *err);
/* Takes NULL. A fleet that has the exporter's listener must publish nothing afterwards. */
void exporter_destroy(struct exporter *exporter);

/* For fleet_create. Its `trace` is NULL. */
struct fleet_listener exporter_listener(struct exporter *exporter);
/* Call before the loop runs. */
void exporter_attach(struct exporter *exporter, struct fleet *fleet);
