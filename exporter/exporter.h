/* All that faces Prometheus: remote write in; remote read, /metrics and push out. */
#pragma once
#include "engine/fleet/fleet.h"
#include "net/endpoint.h"

struct event_base;
struct exporter;
struct http_client;
struct http_server;

struct exporter_config {
    int64_t period_ms;
    const char *shard; /* labels its own series; NULL for none. Only the first counts */
    struct endpoint *push;
    size_t push_count;
    struct backfill_config {
        struct endpoint prometheus; /* no `url`: there is no backfill */
        int64_t history_ms;
        double queries_per_second;
    } backfill;
    struct poll_config {
        struct endpoint server;
        const char *index, *host_field; /* of Elasticsearch */
    } poll;
};

/* What only the caller knows of the sidecar. NaN is unknown; times are Unix seconds. */
struct sidecar_status {
    double reload_successful, reload_time;
    double save_successful, save_time, state_damaged;
    double leader; /* with 0, the series of workloads are left to the leader */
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
/* Call every FLEET_TICK_MS. The exporter runs the fleet's rounds, between its other work. */
void exporter_tick(struct exporter *exporter);
/* The old settings are not used afterwards. Pushes that wait for the same URL are kept. */
void exporter_reconfigure(struct exporter *exporter, const struct exporter_config *config);
/* The caller's to change, for as long as the exporter lives. */
struct sidecar_status *exporter_status(struct exporter *exporter);
