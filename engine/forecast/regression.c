#include "engine/forecast/regression.h"

#include <math.h>
#include <string.h>

void regression_init(struct regression regression)
{
    size_t count = regression.inputs;
    memset(regression.state, 0, REGRESSION_FLOATS(count) * sizeof *regression.state);
    for (size_t i = 0; i < count; i++)
        regression.state[count + i] = regression.doubt;
}

static float dot(const float *a, const float *b, size_t count)
{
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

float regression_predict(struct regression regression, const float *inputs)
{
    return dot(regression.state, inputs, regression.inputs);
}

void regression_learn(struct regression regression, const float *inputs, float error,
                      float variance)
{
    size_t count = regression.inputs;
    float *weights = regression.state, *diagonal = weights + count, *column = diagonal + count;
    float gain[REGRESSION_MAX_INPUTS], growth = 1 + 1 / regression.memory;
    for (size_t j = 0; j < count; column += j++) {
        float seen = inputs[j] + dot(column, inputs, j);
        float pull = diagonal[j] * seen, turn = -seen / variance, before = variance;
        variance += seen * pull;
        float shrunk = diagonal[j] * growth * (before / variance);
        diagonal[j] = shrunk < regression.doubt ? shrunk : regression.doubt;
        for (size_t i = 0; i < j; i++) {
            float old = column[i];
            column[i] = old + gain[i] * turn;
            gain[i] += old * pull;
        }
        gain[j] = pull;
    }
    float step = error / variance, size = 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] += gain[i] * step;
        size += fabsf(weights[i]);
    }
    if (!(size < 1e4F))
        regression_init(regression);
}
