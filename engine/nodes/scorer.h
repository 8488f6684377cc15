/* A small network that gives one number for one node. The same weights serve every node. */
#pragma once

enum { FEATURES = 12, HIDDEN = 16 };

/* Nothing but doubles, so it can be walked as an array. */
struct scorer {
    double direct[FEATURES];
    double hidden[HIDDEN][FEATURES], bias[HIDDEN], out[HIDDEN];
};

enum { SCORER_WEIGHTS = sizeof(struct scorer) / sizeof(double) };

static inline double *scorer_weights(struct scorer *scorer)
{
    return (double *)scorer;
}

double scorer_run(const struct scorer *scorer, const float features[FEATURES]);
/* Adds `factor` times the gradient of scorer_run to `gradient`. */
void scorer_add_gradient(const struct scorer *scorer, const float features[FEATURES], double factor,
                         struct scorer *gradient);
