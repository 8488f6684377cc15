#include "engine/fleet/config.h"

#include "base/units.h"

struct fleet_config default_fleet_config(void)
{
    return (struct fleet_config){
        .period_ms = MINUTE_MS,
        .max_lateness_ms = 15 * MINUTE_MS,
        .stale_after_ms = 90 * SECOND_MS,
        .defaults = {.kind = "Deployment",
                     .scaling = default_policy_settings,
                     .warmup_ms = 2 * MINUTE_MS,
                     .latency_threshold_ms = SECOND_MS},
        .max_series = 2000000,
        .max_models = 50000,
    };
}
