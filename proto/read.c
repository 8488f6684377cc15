#include "proto/read.h"

#include <remote.pb-c.h>
#include <stdlib.h>

enum { RESPONSE_SAMPLES = 0, MATCHER_TYPES = 4 };

static bool accepts_samples(const Pb__ReadRequest *message)
{
    for (size_t i = 0; i < message->n_accepted_types; i++)
        if (message->accepted_types[i] == RESPONSE_SAMPLES)
            return true;
    return message->n_accepted_types == 0;
}

static bool check(const Pb__ReadRequest *message, struct error *err)
{
    if (!accepts_samples(message))
        return error_set(err, "the request does not accept SAMPLES, the one response type served");
    if (message->n_queries > READ_MAX_QUERIES)
        return error_set(err, "%zu queries; the limit is %d", message->n_queries, READ_MAX_QUERIES);
    for (size_t i = 0; i < message->n_queries; i++) {
        const Pb__Query *query = message->queries[i];
        if (query->n_matchers > READ_MAX_MATCHERS)
            return error_set(err, "%zu matchers; the limit is %d", query->n_matchers,
                             READ_MAX_MATCHERS);
        for (size_t j = 0; j < query->n_matchers; j++)
            if (query->matchers[j]->type >= MATCHER_TYPES)
                return error_set(err, "unknown matcher type %u", query->matchers[j]->type);
    }
    return true;
}

static bool convert(const Pb__ReadRequest *message, struct read_request *request)
{
    request->queries = arena_array(&request->arena, message->n_queries, sizeof *request->queries);
    if (!request->queries)
        return false;
    for (size_t i = 0; i < message->n_queries; i++) {
        const Pb__Query *query = message->queries[i];
        struct read_matcher *matchers =
            arena_array(&request->arena, query->n_matchers, sizeof *matchers);
        if (!matchers)
            return false;
        for (size_t j = 0; j < query->n_matchers; j++) {
            const Pb__Matcher *matcher = query->matchers[j];
            matchers[j] = (struct read_matcher){matcher->type, text_of_bytes(matcher->name),
                                                text_of_bytes(matcher->value)};
        }
        request->queries[request->query_count++] =
            (struct read_query){query->start_ms, query->end_ms, matchers, query->n_matchers};
    }
    return true;
}

enum decode_status read_request_decode(struct text body, struct read_request *request,
                                       struct error *err)
{
    *request = (struct read_request){.arena.limit = READ_MAX_DECODED_BYTES};
    struct buffer plain = {0};
    enum decode_status status = block_inflate(body, READ_MAX_PLAIN_BYTES, &plain, err);
    ProtobufCMessage *unpacked = NULL;
    if (status == DECODE_OK)
        status = arena_unpack(&request->arena, &pb__read_request__descriptor, buffer_text(plain),
                              &unpacked, err);
    free(plain.data);
    if (status != DECODE_OK)
        return status;
    const Pb__ReadRequest *message = (const Pb__ReadRequest *)unpacked;
    if (!check(message, err))
        return DECODE_INVALID;
    return convert(message, request) ? DECODE_OK : arena_failure(&request->arena, err);
}

void read_request_free(struct read_request *request)
{
    arena_free(&request->arena);
}
