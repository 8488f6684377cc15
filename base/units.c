#include "base/units.h"

#include "base/array.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int64_t ms;
} time_units[] = {{"y", 365 * DAY_MS}, {"w", 7 * DAY_MS}, {"d", DAY_MS}, {"h", HOUR_MS},
                  {"m", MINUTE_MS},    {"s", SECOND_MS},  {"ms", 1}};

static const int64_t LONGEST_MS = DAY_MS * 365 * 100;

/* Where the decimal number that starts `text` ends; NULL if there is none. */
static const char *read_decimal(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    bool decimal = end > text && end <= text + strspn(text, "+-.0123456789eE");
    return decimal && isfinite(*number) ? end : NULL;
}

bool parse_number(const char *text, double *number, struct error *err)
{
    const char *end = read_decimal(text, number);
    return (end && !*end) || error_set(err, "\"%.60s\" is not a number", text);
}

bool parse_duration(const char *text, int64_t *ms, struct error *err)
{
    const char *rest = text;
    *ms = 0;
    if (strcmp(text, "0") == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(time_units); i++) {
        size_t digits = strspn(rest, "0123456789"), letters = strspn(rest + digits, "ywdhms");
        if (!digits || letters != strlen(time_units[i].name) ||
            strncmp(rest + digits, time_units[i].name, letters) != 0)
            continue;
        int64_t count = strtoll(rest, NULL, 10);
        if (count > LONGEST_MS / time_units[i].ms)
            return error_set(err, "\"%.60s\" is longer than 100 years", text);
        *ms += count * time_units[i].ms;
        rest += digits + letters;
    }
    return (rest > text && !*rest) ||
           error_set(err, "\"%.60s\" is not a duration such as 30s, 5m or 1h30m", text);
}

bool parse_quantity(const char *text, double *amount, struct error *err)
{
    /* Dividing makes 100m the same double as 0.1. */
    static const struct {
        const char *suffix;
        double times, over;
    } scales[] = {{"", 1, 1},        {"n", 1, 1e9},     {"u", 1, 1e6},     {"m", 1, 1e3},
                  {"k", 1e3, 1},     {"M", 1e6, 1},     {"G", 1e9, 1},     {"T", 1e12, 1},
                  {"P", 1e15, 1},    {"E", 1e18, 1},    {"Ki", 0x1p10, 1}, {"Mi", 0x1p20, 1},
                  {"Gi", 0x1p30, 1}, {"Ti", 0x1p40, 1}, {"Pi", 0x1p50, 1}, {"Ei", 0x1p60, 1}};
    const char *suffix = read_decimal(text, amount);
    for (size_t i = 0; suffix && i < COUNT_OF(scales); i++) {
        if (strcmp(suffix, scales[i].suffix) == 0 && isfinite(*amount * scales[i].times)) {
            *amount = *amount * scales[i].times / scales[i].over;
            return true;
        }
    }
    return error_set(err, "\"%.60s\" is not a quantity such as 500m, 2 or 1.5Gi", text);
}

struct duration_text format_duration(int64_t ms)
{
    struct duration_text out = {"0s"};
    size_t used = 0;
    for (size_t i = 2; i < COUNT_OF(time_units); i++) { /* days are clearer than weeks */
        if (ms < time_units[i].ms)
            continue;
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%" PRId64 "%s",
                                 ms / time_units[i].ms, time_units[i].name);
        ms %= time_units[i].ms;
    }
    return out;
}
