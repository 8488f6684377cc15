#include "engine/fleet/outlook.h"

#include "base/arithmetic.h"
#include "engine/fleet/report.h"

void outlook_write(const struct forecaster *forecaster, int64_t period, int64_t period_ms,
                   double scale, double *columns)
{
    int64_t periods[HORIZON_COUNT];
    struct band bands[HORIZON_COUNT];
    for (size_t i = 0; i < HORIZON_COUNT; i++)
        periods[i] = period + divide_up(horizons[i].ms, period_ms);
    forecaster_predict(forecaster, periods, HORIZON_COUNT, bands);
    for (size_t i = 0; i < HORIZON_COUNT; i++, columns += BOUND_COUNT) {
        columns[BOUND_LOW] = bands[i].low * scale;
        columns[BOUND_MID] = bands[i].mid * scale;
        columns[BOUND_HIGH] = bands[i].high * scale;
    }
}
