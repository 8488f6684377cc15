/* The exporter's inside, shared by the files that serve its routes. */
#pragma once
#include "exporter/exporter.h"
#include "exporter/registry.h"

struct exporter {
    struct http_server *server;
    struct fleet *fleet;
    struct registry registry;
    struct topic *self;
    struct push *push;
    struct backfill *backfill;
    struct sidecar_status status;
    struct event *pulse, *push_timer;
    int64_t started_ms, written_ms; /* the latter of the last write request */

    uint64_t undecoded[SAMPLE_FATE_COUNT]; /* samples that never reached the fleet */

    /* On the steady clock. */
    int64_t pulse_due_ms, self_due_ms, refusal_log_due_ms;
    struct {
        int64_t minute, worst_ms, worst_before_ms;
    } lag;
};

/* Brings every topic up to date. */
void exporter_settle(struct exporter *exporter, int64_t now_ms);
/* Out of memory: false. */
bool exporter_add_routes(struct exporter *exporter);
bool api_add_routes(struct exporter *exporter);
bool page_add_routes(struct exporter *exporter);

static inline bool exporter_stands_by(const struct exporter *exporter)
{
    return exporter->status.leader == 0;
}
