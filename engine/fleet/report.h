/* What the engine has to say about one workload, or about one model of a `forecasts:` entry. */
#pragma once
#include "base/labels.h"
#include "engine/forecast/forecaster.h"
#include "engine/policy/reason.h"
#include "engine/policy/settings.h"

enum bound { BOUND_LOW, BOUND_MID, BOUND_HIGH, BOUND_COUNT };
extern const char *const bound_names[BOUND_COUNT];

/* A forecast takes this many columns, at first + horizon * BOUND_COUNT + bound. */
enum { FORECAST_COLUMNS = HORIZON_COUNT * BOUND_COUNT };

enum workload_column {
    COLUMN_REQUESTS_PER_SECOND,
    COLUMN_CPU_CORES,
    COLUMN_BACKLOG,
    COLUMN_CURRENT_REPLICAS,
    COLUMN_RECOMMENDED_REPLICAS,
    COLUMN_TARGET_RATIO,
    COLUMN_COOLDOWN_SECONDS,
    COLUMN_COOLDOWN_REMAINING_SECONDS,
    COLUMN_DECISION, /* policy * REASON_COUNT + reason */
    COLUMN_VOLATILITY_ZSCORE,
    COLUMN_TREND_SLOPE,
    COLUMN_TREND_DURBIN_WATSON,
    COLUMN_FORECAST_ERROR_RATIO,
    COLUMN_FORECAST_DRIFT,
    COLUMN_DATA_COVERAGE_RATIO,
    COLUMN_DATA_STALE,          /* 0 or 1; unknown before the first sample */
    COLUMN_ACTUATION_FAILING,   /* 0 or 1; unknown unless the workload is in scale mode */
    COLUMN_ACTUATION_CONTESTED, /* likewise */
    COLUMN_FORECAST_REQUESTS,
    COLUMN_FORECAST_CPU = COLUMN_FORECAST_REQUESTS + FORECAST_COLUMNS,
    WORKLOAD_COLUMNS = COLUMN_FORECAST_CPU + FORECAST_COLUMNS,
};

enum series_column {
    COLUMN_SERIES_TREND_SLOPE,
    COLUMN_SERIES_DRIFT,
    COLUMN_SERIES_FORECAST,
    SERIES_COLUMNS = COLUMN_SERIES_FORECAST + FORECAST_COLUMNS,
};

enum report_kind { REPORT_WORKLOAD, REPORT_SERIES };

struct report {
    enum report_kind kind;
    /* Who it is about, ready to publish: valid UTF-8, no __name__, and for a `forecasts:` entry
     * no clash with `horizon` or `bound`. They never change, and no two live reports share them. */
    struct labels labels;
    const double *values; /* WORKLOAD_COLUMNS or SERIES_COLUMNS of them; NaN is unknown */
    int64_t newest_ms;    /* of the newest sample, for the data's age; 0 before the first */
};
