/* The text of /metrics. */
#pragma once
#include "exporter/registry.h"
#include "net/server.h"
#include "proto/block.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct scrape {
    const struct registry *registry;
    double process[PROCESS_COLUMNS];
    const struct http_tally *tallies;
    size_t tally_count;
    int64_t now_ms;
    bool only_self;
};

/* Appends to `out`. Out of memory: false. */
bool exposition_write(const struct scrape *scrape, struct buffer *out);
