/* One autoscaler in a closed loop with the simulated service, over recorded traffic. */
#pragma once
#include "engine/forecast/band.h"
#include "engine/forecast/cadence.h"
#include "engine/policy/settings.h"
#include "engine/sim/frontier.h"
#include "engine/sim/hpa.h"
#include "engine/sim/plant.h"
#include "engine/sim/traffic.h"

struct course {
    const struct traffic *traffic;
    const double *cores; /* that each row's requests need */
    size_t first_scored; /* the rows before it are for learning */
    struct plant_model plant;
    int64_t startup_ms;
    const struct zone *zone;
};

/* Where a run leaves one value for each row. Either may be NULL. */
struct track {
    int *replicas;
    struct band *forecasts; /* of the row's requests, made a start-up and a period before */
};

/* Out of memory: false. */
bool run_policy(const struct course *course, const struct policy_settings *settings,
                struct track track, struct score *score);
bool run_hpa(const struct course *course, struct hpa_settings settings, struct track track,
             struct score *score);
struct score run_fixed_count(const struct course *course, int replicas);
