#include "engine/nodes/scorer.h"

#include <math.h>

static double input_of(const struct scorer *scorer, int unit, const float features[FEATURES])
{
    double sum = scorer->bias[unit];
    for (int i = 0; i < FEATURES; i++)
        sum += scorer->hidden[unit][i] * features[i];
    return sum;
}

/* The units are softsign, which is bounded like tanh and much cheaper. */
double scorer_run(const struct scorer *scorer, const float features[FEATURES])
{
    double sum = 0;
    for (int i = 0; i < FEATURES; i++)
        sum += scorer->direct[i] * features[i];
    for (int unit = 0; unit < HIDDEN; unit++) {
        double input = input_of(scorer, unit, features);
        sum += scorer->out[unit] * input / (1 + fabs(input));
    }
    return sum;
}

void scorer_add_gradient(const struct scorer *scorer, const float features[FEATURES], double factor,
                         struct scorer *gradient)
{
    for (int i = 0; i < FEATURES; i++)
        gradient->direct[i] += factor * features[i];
    for (int unit = 0; unit < HIDDEN; unit++) {
        double input = input_of(scorer, unit, features), damping = 1 / (1 + fabs(input));
        double inner = factor * scorer->out[unit] * damping * damping;
        gradient->out[unit] += factor * input * damping;
        gradient->bias[unit] += inner;
        for (int i = 0; i < FEATURES; i++)
            gradient->hidden[unit][i] += inner * features[i];
    }
}
