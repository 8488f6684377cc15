/* The few operations that <math.h> lacks. */
#pragma once
#include <math.h>
#include <stdint.h>

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int min_int(int a, int b)
{
    return a < b ? a : b;
}

static inline int max_int(int a, int b)
{
    return a > b ? a : b;
}

/* Rounds up; `a` is not negative and `b` is positive. */
static inline int64_t divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

/* NaN gives `low`. */
static inline double clamp(double value, double low, double high)
{
    return value > low ? (value < high ? value : high) : low;
}

static inline double middle_of_three(double a, double b, double c)
{
    return a < c ? clamp(b, a, c) : clamp(b, c, a);
}

static inline double square(double value)
{
    return value * value;
}

/* One step of a mean that is plain for its first `memory` values and forgets after that.
 * `count` includes this value. */
static inline double running_mean(double mean, double value, double count, double memory)
{
    return mean + (value - mean) / (count < memory ? count : memory);
}

static inline double round_to_digits(double value, int digits)
{
    if (!(fabs(value) > 1e-30))
        return value;
    double unit = pow(10, digits - 1 - floor(log10(fabs(value))));
    return round(value * unit) / unit;
}
