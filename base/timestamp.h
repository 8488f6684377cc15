/* Points in time, as files spell them. */
#pragma once
#include "base/error.h"

#include <stdint.h>

/* Unix seconds or milliseconds, or a date that starts with its year, as in 2026-03-01T12:00:00Z,
 * or one with dots, as in 01.03.2026 12:00. Without an offset, it is UTC. From 1970 to 5000. */
bool parse_timestamp(const char *text, int64_t *ms, struct error *err);
