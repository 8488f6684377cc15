#pragma once
#include <math.h>

/* A forecast: the 5%, 50% and 95% quantiles. */
struct band {
    double low, mid, high;
};

#define UNKNOWN_BAND ((struct band){NAN, NAN, NAN})
