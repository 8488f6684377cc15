/* The actuator's side of a fleet. */
#include "engine/fleet/timeline.h"
#include "engine/fleet/workload.h"

static struct target *target_of(const struct fleet *fleet, const struct workload_config *config)
{
    return &fleet->targets[config - fleet->config->workloads];
}

static void reconsider(struct fleet *fleet, struct target *target, int64_t now_ms)
{
    for (struct workload *one = target->workloads; one; one = one->next_of_target)
        timeline_reconsider(fleet, &one->subject, now_ms);
}

void fleet_target_seen(struct fleet *fleet, const struct workload_config *config,
                       struct target_state state, int64_t now_ms)
{
    struct target *target = target_of(fleet, config);
    bool changed = !target->seen || target->failing || target->state.replicas != state.replicas ||
                   target->state.has_hpa != state.has_hpa;
    target->state = state;
    target->seen = true;
    target->failing = false;
    if (changed)
        reconsider(fleet, target, now_ms);
}

void fleet_target_result(struct fleet *fleet, const struct workload_config *config,
                         enum actuation_result result, int64_t now_ms)
{
    struct target *target = target_of(fleet, config);
    fleet->stats.actuations[result]++;
    if (result != ACTUATION_PATCHED && !target->failing) {
        target->failing = true;
        reconsider(fleet, target, now_ms);
    }
}

struct advice fleet_advise(struct fleet *fleet, const struct workload_config *config,
                           int64_t now_ms)
{
    struct target *target = target_of(fleet, config);
    for (struct workload *one = target->workloads; one; one = one->next_of_target) {
        if (!workload_acts(fleet, one) || !one->subject.pods)
            continue;
        if (one->subject.overtaken || one->fresh != workload_is_fresh(fleet, one, now_ms))
            timeline_reconsider(fleet, &one->subject, now_ms);
        struct decision decision = one->decision;
        bool patch = workload_is_steered(fleet, one) && one->fresh &&
                     decision.replicas != REPLICAS_UNKNOWN &&
                     decision.replicas != target->state.replicas;
        return (struct advice){patch, decision.replicas, decision.reason};
    }
    return (struct advice){false, REPLICAS_UNKNOWN, REASON_NO_DATA};
}
