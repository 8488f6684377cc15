/* Numbers, Prometheus durations and Kubernetes quantities, as people type them. */
#pragma once
#include "base/error.h"

#include <stdint.h>

#define SECOND_MS INT64_C(1000)
#define MINUTE_MS (60 * SECOND_MS)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (24 * HOUR_MS)

/* A finite decimal number, and nothing after it. */
bool parse_number(const char *text, double *number, struct error *err);
/* "90s", "1h30m", "0": whole numbers with the units y w d h m s ms, largest first. */
bool parse_duration(const char *text, int64_t *ms, struct error *err);
/* "500m", "2", "1.5Gi", "1e3". */
bool parse_quantity(const char *text, double *amount, struct error *err);

struct duration_text {
    char text[48];
};
/* The inverse of parse_duration; `ms` is not negative. */
struct duration_text format_duration(int64_t ms);

static inline double seconds_of(int64_t ms)
{
    return (double)ms / 1000;
}
