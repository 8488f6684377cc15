/* All that is learned about one signal, from one value a period. */
#pragma once
#include "engine/forecast/arima.h"
#include "engine/forecast/drift.h"

struct forecaster {
    struct arima arima;
    struct drift drift;
    int64_t last_period; /* of the last known value */
    double error, naive_error, errors;
    bool goes_negative;
};

void forecaster_init(struct forecaster *forecaster);
/* Periods come in rising order. Those left out, and NaN, are unknown. */
void forecaster_learn(struct forecaster *forecaster, int64_t period, double value);

enum { FORECAST_MAX_BANDS = 8 };

/* Bands for coming periods, in rising order. They stay at or above zero unless a value has been
 * below it. */
void forecaster_predict(const struct forecaster *forecaster, const int64_t *periods, size_t count,
                        struct band *bands);
/* Recent one-step error over that of repeating the last value; NaN while unknown. */
double forecaster_error_ratio(const struct forecaster *forecaster);
