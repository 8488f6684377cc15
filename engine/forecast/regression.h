/* Recursive least squares with forgetting. The covariance is kept as U D U^T (Bierman's form),
 * which stays positive in single precision and takes half the room. */
#pragma once
#include <stddef.h>

enum { REGRESSION_MAX_INPUTS = 40 };

/* The state is this many floats: the weights, D, the columns of U above its diagonal, and a turn.
 */
#define REGRESSION_FLOATS(inputs) ((inputs) * ((inputs) + 3) / 2 + 1)

struct regression {
    float *state;
    size_t inputs;
    float doubt;  /* the variance of each weight at the start, and the most that it returns to */
    float memory; /* in updates */
};

/* The weights start at zero. */
void regression_init(struct regression regression);
float regression_predict(struct regression regression, const float *inputs);
/* `error` is the outcome less the prediction, and `variance` what to expect of its square. */
void regression_learn(struct regression regression, const float *inputs, float error,
                      float variance);
