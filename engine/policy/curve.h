/* The share of requests that are late, against the utilisation of the pods. Where nothing has been
 * seen, its logarithm runs straight between the points that have, and up to all late at full use.
 */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { CURVE_BINS = 25, CURVE_STEPS = 50 };

/* With nothing to go by, the share is exp(-ASSUMED_KNEE * (1 - utilisation)). */
#define ASSUMED_KNEE 12.0

static inline double assumed_utilisation_at(double late_share)
{
    return fmax(1 + log(late_share) / ASSUMED_KNEE, 0.1);
}

struct curve {
    struct curve_bin {
        float periods, utilisation; /* their mean */
        float requests, late;
    } bins[CURVE_BINS];
    float shares[CURVE_STEPS + 1]; /* rising, from idle to full */
    bool measured;
};

void curve_init(struct curve *curve);
/* One period's requests, and how many of them were late. */
void curve_add(struct curve *curve, double utilisation, double requests, double late);
/* Lets what is known fade by that share, and brings `shares` up to date. */
void curve_fit(struct curve *curve, double fading);

static inline double curve_at(const struct curve *curve, double utilisation)
{
    if (!(utilisation < 1))
        return 1;
    double position = utilisation > 0 ? utilisation * CURVE_STEPS : 0;
    const float *below = &curve->shares[(int)position];
    return below[0] + (below[1] - below[0]) * (position - (int)position);
}

/* The highest utilisation at which no more than that share is late. */
double curve_utilisation_at(const struct curve *curve, double late_share);
