/* Seeded random numbers, for simulations and tests. Not for secrets. */
#pragma once
#include <math.h>
#include <stdint.h>

/* In [0, 1): the high bits of a linear congruential generator. */
static inline double random_uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005ULL + 1442695040888963407ULL;
    return (double)(*seed >> 11) * 0x1p-53;
}

static inline double random_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(1 - random_uniform(seed)));
    return radius * cos(2 * M_PI * random_uniform(seed));
}
