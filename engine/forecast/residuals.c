#include "engine/forecast/residuals.h"

#include "base/arithmetic.h"

#include <stddef.h>

/* Bin i is centred on UNIT * sinh((i - ZERO_BIN) * WIDTH): from -15 to 300. */
static const double UNIT = 0.8, WIDTH = 0.186;
enum { ZERO_BIN = 19 };

static double error_at(double position)
{
    return UNIT * sinh((position - ZERO_BIN) * WIDTH);
}

struct tables {
    float centres[RESIDUAL_BINS], bell[RESIDUAL_BINS];
};

/* Student's t with 4 degrees of freedom, whose mean absolute value is 1. */
static double bell_below(double error)
{
    double x = error / sqrt(4 + square(error));
    return 0.5 + 0.75 * x * (1 - square(x) / 3);
}

static const struct tables *tables(void)
{
    static struct tables made;
    if (made.bell[ZERO_BIN] > 0)
        return &made;
    for (int i = 0; i < RESIDUAL_BINS; i++) {
        made.centres[i] = (float)error_at(i);
        made.bell[i] = (float)(bell_below(error_at(i + 0.5)) - bell_below(error_at(i - 0.5)));
    }
    return &made;
}

const float *residuals_centres(void)
{
    return tables()->centres;
}

void residuals_add(struct residuals *residuals, double error, double weight, double memory)
{
    if (residuals->total > 1.1 * memory) {
        float keep = (float)memory / residuals->total;
        for (size_t i = 0; i < RESIDUAL_BINS; i++)
            residuals->counts[i] = residuals->counts[i] > 1e-9F ? residuals->counts[i] * keep : 0;
        residuals->total = (float)memory;
    }
    double position = clamp(asinh(error / UNIT) / WIDTH + ZERO_BIN, 0, RESIDUAL_BINS - 1);
    residuals->counts[(int)(position + 0.5)] += (float)weight;
    residuals->total += (float)weight;
}

void residuals_shares(const struct residuals *residuals, double prior_weight, float *shares)
{
    float weight = (float)prior_weight, unit = 1 / (residuals->total + weight);
    const float *bell = tables()->bell;
    for (size_t i = 0; i < RESIDUAL_BINS; i++)
        shares[i] = (residuals->counts[i] + weight * bell[i]) * unit;
}

double residuals_quantile(const float *shares, double level)
{
    double below = 0;
    int bin = 0;
    for (; bin < RESIDUAL_BINS - 1 && below + shares[bin] < level; bin++)
        below += shares[bin];
    return error_at(bin - 0.5 + clamp((level - below) / shares[bin], 0, 1));
}
