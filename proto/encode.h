/* Series to protobuf. Encoded series, one after another, are both a remote write 1.0 request and
 * the result of a read query. Both functions append; false means out of memory. */
#pragma once
#include "base/labels.h"
#include "proto/block.h"

bool encode_series(struct buffer *out, struct labels labels, const struct sample *samples,
                   size_t sample_count);

/* A read response is, for each query in order, this header and then `result_bytes` of series. */
bool encode_result_header(struct buffer *out, size_t result_bytes);
