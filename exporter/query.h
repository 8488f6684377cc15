/* Answers a remote-read request from the registry. */
#pragma once
#include "exporter/registry.h"
#include "proto/read.h"

struct query_limits {
    size_t bytes;    /* of the answer, before compression */
    int64_t work_ms; /* for which it may hold the event loop */
};

/* Appends an uncompressed ReadResponse to `out`, which the caller frees whatever the status. */
enum decode_status query_answer(const struct registry *registry, const struct read_request *request,
                                struct query_limits limits, int64_t now_ms, struct buffer *out,
                                struct error *err);

/* False where the matchers rule out every metric. Prometheus asks about all of its own series. */
bool query_can_match(const struct read_request *request);
