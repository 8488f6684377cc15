/* The actuator's side of a fleet. */
#include "engine/fleet/timeline.h"
#include "engine/fleet/workload.h"

static bool has_fresh_workload(const struct fleet *fleet, const struct target *target)
{
    for (const struct workload *one = target->workloads; one; one = one->next_of_target)
        if (one->fresh && workload_acts(fleet, one))
            return true;
    return false;
}

void fleet_each_target(const struct fleet *fleet,
                       void (*visit)(void *context, const struct target_name *name), void *context)
{
    for (const struct target *target = fleet->targets.first; target; target = target->next) {
        const struct workload_config *config = target->config;
        struct target_name name = target->name;
        name.api_version = strcmp(name.kind, config->kind) ? NULL : config->api_version;
        if (config->mode != MODE_OBSERVE && (target->listed || has_fresh_workload(fleet, target)))
            visit(context, &name);
    }
}

static void reconsider(struct fleet *fleet, struct target *target, int64_t now_ms)
{
    for (struct workload *one = target->workloads; one; one = one->next_of_target)
        timeline_reconsider(fleet, &one->subject, now_ms);
}

void fleet_target_seen(struct fleet *fleet, struct key key, struct target_state state,
                       int64_t now_ms)
{
    struct target *target = table_get(&fleet->targets.by_key, key);
    if (!target)
        return;
    bool changed = !target->seen || target->failing || target->state.replicas != state.replicas ||
                   target->state.has_hpa != state.has_hpa;
    target->state = state;
    target->seen = true;
    target->failing = false;
    if (changed)
        reconsider(fleet, target, now_ms);
}

void fleet_target_result(struct fleet *fleet, struct key key, enum actuation_result result,
                         int64_t now_ms)
{
    struct target *target = table_get(&fleet->targets.by_key, key);
    fleet->stats.actuations[result]++;
    if (target && result != ACTUATION_PATCHED && !target->failing) {
        target->failing = true;
        reconsider(fleet, target, now_ms);
    }
}

struct advice fleet_advise(struct fleet *fleet, struct key key, int64_t now_ms)
{
    struct target *target = table_get(&fleet->targets.by_key, key);
    for (struct workload *one = target ? target->workloads : NULL; one; one = one->next_of_target) {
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
