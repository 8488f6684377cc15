#include "engine/forecast/forecaster.h"

#include "base/arithmetic.h"

#include <assert.h>

static const double ERROR_MEMORY = 120;

void forecaster_init(struct forecaster *forecaster)
{
    *forecaster = (struct forecaster){0};
    arima_init(&forecaster->arima);
}

static double within_range(const struct forecaster *forecaster, double value)
{
    return value < 0 && !forecaster->goes_negative ? 0 : value;
}

static void score(struct forecaster *forecaster, double value)
{
    double error = fabs(within_range(forecaster, arima_next(&forecaster->arima)) - value);
    if (isnan(error))
        return;
    double count = ++forecaster->errors, naive_error = fabs(forecaster->arima.last - value);
    forecaster->error = running_mean(forecaster->error, error, count, ERROR_MEMORY);
    forecaster->naive_error =
        running_mean(forecaster->naive_error, naive_error, count, ERROR_MEMORY);
}

void forecaster_learn(struct forecaster *forecaster, int64_t period, double value)
{
    if (isnan(value))
        return;
    if (period == forecaster->last_period + 1)
        score(forecaster, value);
    else
        arima_skip(&forecaster->arima, period - forecaster->last_period - 1);
    forecaster->last_period = period;
    forecaster->goes_negative |= value < 0;
    arima_learn(&forecaster->arima, value);
    drift_learn(&forecaster->drift, value);
}

void forecaster_predict(const struct forecaster *forecaster, const int64_t *periods, size_t count,
                        struct band *bands)
{
    int64_t steps[FORECAST_MAX_BANDS] = {0};
    assert(count <= FORECAST_MAX_BANDS);
    for (size_t i = 0; i < count; i++)
        steps[i] = max_i64(periods[i] - forecaster->last_period, 1);
    arima_forecast(&forecaster->arima, steps, count, bands);
    for (struct band *band = bands; band < bands + count; band++)
        *band =
            (struct band){within_range(forecaster, band->low), within_range(forecaster, band->mid),
                          within_range(forecaster, band->high)};
}

double forecaster_error_ratio(const struct forecaster *forecaster)
{
    return forecaster->naive_error > 0 ? forecaster->error / forecaster->naive_error : NAN;
}
