/* Online ARIMA(10, 1, 0), fitted by Online Newton Step: LARE-HPA's forecaster.
 * Differences are divided by their mean size, so the fit is the same at any scale. */
#pragma once
#include "engine/forecast/band.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ARIMA_LAGS = 10 };

struct arima {
    double weights[ARIMA_LAGS];
    double inverse[ARIMA_LAGS][ARIMA_LAGS]; /* of the gradients' outer products */
    double lags[ARIMA_LAGS];                /* differences, newest first */
    double last;                            /* NaN before the first value */
    double changes;                         /* how many differences there have been */
    double scale, error_variance;
    bool after_gap;
};

void arima_init(struct arima *model);
void arima_learn(struct arima *model, double value);
/* Passes over periods whose values are unknown. */
void arima_skip(struct arima *model, int64_t periods);

bool arima_started(const struct arima *model);
/* The next value; NaN until it has started. */
double arima_next(const struct arima *model);
/* One band for each of `steps`, which are positive and in rising order. */
void arima_forecast(const struct arima *model, const int64_t *steps, size_t count,
                    struct band *bands);
