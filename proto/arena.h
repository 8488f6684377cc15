/* Memory with a cap, freed all at once. A few kilobytes of protobuf can ask for gigabytes. */
#pragma once
#include "base/error.h"
#include "base/text.h"

#include <protobuf-c/protobuf-c.h>

/* A request that is invalid or too large will be so again; one that met no memory may be resent. */
enum decode_status { DECODE_OK, DECODE_INVALID, DECODE_NO_MEMORY };

/* Start with all zeros but `limit` and `keep`. */
struct arena {
    size_t limit, held; /* bytes */
    size_t keep;        /* the most that a reset keeps, if that is more than a little */
    struct arena_chunk *chunks;
    enum { ARENA_OK, ARENA_OVER_LIMIT, ARENA_NO_MEMORY } state;
};

/* Not zeroed. Failure: NULL, and `state` says why from then on. */
void *arena_array(struct arena *arena, size_t count, size_t item_size);
/* Ends every allocation, and any failure, and keeps some memory for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

/* The cause of an allocation that failed. */
enum decode_status arena_failure(const struct arena *arena, struct error *err);

/* Unpacks a protobuf message into the arena. */
enum decode_status arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type,
                                struct text bytes, ProtobufCMessage **message, struct error *err);

static inline struct text text_of_bytes(ProtobufCBinaryData bytes)
{
    return bytes.len ? (struct text){(const char *)bytes.data, bytes.len} : TEXT("");
}
