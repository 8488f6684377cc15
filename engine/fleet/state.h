/* The inside of a fleet, shared by the files of this folder. */
#pragma once
#include "engine/fleet/fleet.h"
#include "engine/fleet/owners.h"
#include "engine/fleet/rules.h"
#include "engine/fleet/store.h"

/* A workload that the settings name. Each cluster that reports it has a workload of its own. */
struct target {
    const struct workload_config *config;
    struct workload *workloads;
    struct target *namesake; /* of another kind */
    struct target_state state;
    bool seen, failing;
};

struct fleet {
    const struct fleet_config *config;
    struct fleet_listener listener;
    struct fleet_stats stats;
    struct key seed;

    struct rules rules;
    struct store store;
    struct owners owners;
    struct table subjects_by_key, targets_by_name;
    struct subject *subjects;
    struct target *targets; /* in the order of the settings */

    struct subject *first_due, *last_due; /* those with samples to evaluate, soonest first */
    int64_t latest_ms;                    /* of any sample */
    int64_t swept_ms;
    bool several_clusters;
};
