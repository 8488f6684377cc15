/* Remote read: a request's body to queries. encode.h makes the answer. */
#pragma once
#include "proto/block.h"

enum {
    READ_MAX_PLAIN_BYTES = 1 << 20,
    READ_MAX_DECODED_BYTES = 8 << 20,
    READ_MAX_QUERIES = 64,
    READ_MAX_MATCHERS = 64, /* of one query */
};

struct read_matcher {
    unsigned type; /* 0 to 3: =, !=, =~, !~ */
    struct text name, value;
};

struct read_query {
    int64_t start_ms, end_ms;            /* inclusive */
    const struct read_matcher *matchers; /* in the order sent */
    size_t matcher_count;
};

struct read_request {
    struct read_query *queries;
    size_t query_count;
    struct arena arena;
};

/* Refuses a client that takes only streamed chunks.
 * Whatever the status, the caller ends with read_request_free. */
enum decode_status read_request_decode(struct text body, struct read_request *request,
                                       struct error *err);
void read_request_free(struct read_request *request);
