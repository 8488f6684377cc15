/* The actuator's side of a fleet. */
#include "engine/fleet/membership.h"
#include "engine/fleet/timeline.h"
#include "engine/fleet/workload.h"

/* A floor by the clock holds whether or not samples come. */
static bool needs_looking_after(const struct fleet *fleet, const struct target *target)
{
    const struct guard_settings *guards = &target->config->guards;
    bool has_floor = guards->fallback_replicas || guards->schedules.count;
    for (const struct workload *one = target->workloads; one; one = one->next_of_target)
        if ((one->fresh || (has_floor && one->subject.published)) && workload_acts(fleet, one))
            return true;
    return target->listed;
}

void fleet_each_target(const struct fleet *fleet,
                       void (*visit)(void *context, const struct target_name *name), void *context)
{
    for (const struct target *target = fleet->targets.first; target; target = target->next) {
        const struct workload_config *config = target->config;
        struct target_name name = target->name;
        name.api_version = strcmp(name.kind, config->kind) ? NULL : config->api_version;
        if (config->mode != MODE_OBSERVE && needs_looking_after(fleet, target))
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
    contest_note(&target->contest, state.replicas, now_ms);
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
    if (target && result == ACTUATION_PATCHED)
        target->contest.patching = true;
    if (target && result != ACTUATION_PATCHED && !target->failing) {
        target->failing = true;
        reconsider(fleet, target, now_ms);
    }
}

struct advice fleet_advise(struct fleet *fleet, struct key key, int64_t now_ms)
{
    struct target *target = table_get(&fleet->targets.by_key, key);
    for (struct workload *one = target ? target->workloads : NULL; one; one = one->next_of_target) {
        if (!workload_acts(fleet, one) || !subject_is_shown(fleet, &one->subject))
            continue;
        if (one->subject.overtaken || workload_is_due(fleet, one, now_ms))
            timeline_reconsider(fleet, &one->subject, now_ms);
        struct decision decision = one->decision;
        bool by_clock = decision.reason == REASON_FALLBACK || decision.reason == REASON_SCHEDULE;
        bool grounded = one->fresh || (by_clock && decision.replicas > target->state.replicas);
        bool patch = workload_is_steered(fleet, one) && grounded &&
                     !contest_backs_off(&target->contest, now_ms) &&
                     decision.replicas != REPLICAS_UNKNOWN &&
                     decision.replicas != target->state.replicas;
        return (struct advice){patch, decision.replicas, decision.reason};
    }
    return (struct advice){false, REPLICAS_UNKNOWN, REASON_NO_DATA};
}
