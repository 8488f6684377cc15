#include "engine/fleet/report.h"

#include "base/units.h"

const struct horizon horizons[] = {{"1m", MINUTE_MS},
                                   {"5m", 5 * MINUTE_MS},
                                   {"15m", 15 * MINUTE_MS},
                                   {"1h", HOUR_MS},
                                   {"24h", DAY_MS}};

const char *const bound_names[] = {"low", "mid", "high"};
