#include "engine/fleet/workload.h"

#include "base/arithmetic.h"
#include "base/units.h"
#include "engine/fleet/totals.h"
#include "engine/fleet/trace.h"
#include "engine/policy/guards.h"

#include <stdlib.h>

static const struct decision UNDECIDED = {REPLICAS_UNKNOWN, REASON_NO_DATA};

struct workload *workload_create(const struct fleet_config *config, struct target *target)
{
    struct workload *workload = malloc(sizeof *workload);
    if (!workload)
        return NULL;
    *workload = (struct workload){
        .subject.report = {.kind = REPORT_WORKLOAD, .values = workload->values},
        .config = target->config,
        .target = target,
        .course = UNDECIDED,
        .cpu_cores = NAN,
        .pod_cpu = NAN,
        .outdated = true,
        .recent = UNKNOWN_OBSERVATION,
        .recent_cpu_cores = NAN,
        .decision = UNDECIDED,
    };
    controller_init(&workload->controller, &workload->config->scaling, cadence_of(config));
    return workload;
}

static bool is_scaled(const struct workload *workload)
{
    return workload->config->mode == MODE_SCALE;
}

bool workload_acts(const struct fleet *fleet, const struct workload *workload)
{
    const char *cluster = fleet->config->cluster;
    return is_scaled(workload) &&
           (cluster ? text_is(workload->place.cluster, cluster)
                    : !workload->place.cluster.len || !fleet->several_clusters);
}

static const struct target_state *api_state(const struct fleet *fleet,
                                            const struct workload *workload)
{
    return workload_acts(fleet, workload) && workload->target->seen ? &workload->target->state
                                                                    : NULL;
}

bool workload_is_steered(const struct fleet *fleet, const struct workload *workload)
{
    const struct target_state *api = api_state(fleet, workload);
    return api && !api->has_hpa && api->replicas > 0;
}

bool workload_is_fresh(const struct fleet *fleet, const struct workload *workload, int64_t now_ms)
{
    /* A sender's clock may run ahead, so the time of arrival counts too. */
    int64_t newest_ms = min_i64(workload->subject.report.newest_ms, workload->heard_ms);
    return newest_ms && now_ms - newest_ms <= fleet->config->stale_after_ms;
}

static struct headcount wanted_pods(const struct fleet *fleet, const struct workload *workload)
{
    const struct target_state *api = api_state(fleet, workload);
    return api ? (struct headcount){api->replicas, INT64_MAX}
               : latest_count(&workload->subject, ROLE_REPLICAS);
}

struct headcount workload_headcount(const struct fleet *fleet, const struct workload *workload)
{
    struct headcount ready = latest_count(&workload->subject, ROLE_READY);
    return ready.pods != REPLICAS_UNKNOWN ? ready : wanted_pods(fleet, workload);
}

int workload_replicas(const struct fleet *fleet, const struct workload *workload)
{
    int wanted = wanted_pods(fleet, workload).pods;
    return wanted == REPLICAS_UNKNOWN && workload->census.pods ? workload->census.pods : wanted;
}

static void trace(const struct fleet *fleet, const struct workload *workload, enum trace_kind kind,
                  int previous, struct decision decision)
{
    if (fleet->listener.trace)
        fleet->listener.trace(&(struct trace){kind, workload->subject.report.labels,
                                              &workload->controller, &workload->config->scaling,
                                              previous, decision});
}

/* A starting pod burns CPU, but also takes load from the others. So demand is taken to be what it
 * was before, as far as the two totals allow. */
static double cpu_demand(const struct workload *workload, struct total cpu)
{
    if (cpu.warm < cpu.all)
        return cpu.warm > 0 || !isnan(workload->cpu_cores)
                   ? clamp(workload->cpu_cores, cpu.warm, cpu.all)
                   : NAN;
    return cpu.all;
}

static struct observation observe(const struct workload *workload, int64_t period)
{
    const struct subject *subject = &workload->subject;
    int64_t period_ms = workload->controller.period_ms;
    struct total cpu = total_of_period(subject, ROLE_CPU, period, workload->config->warmup_ms);
    struct total requests = total_of_period(subject, ROLE_REQUESTS, period, 0);
    struct latency latency = latency_of_period(subject, period);
    double rate = subject->signals[ROLE_REQUESTS].first_ms ? requests.all : latency.requests;
    struct pod_size size = pod_size_at(subject, (period + 1) * period_ms);
    double ready = count_of_period(subject, ROLE_READY, period);

    struct observation seen = {
        .period = period,
        .requests = round_to_digits(rate * seconds_of(period_ms), 8),
        .cpu_cores = cpu_demand(workload, cpu),
        .ready = isnan(ready) ? fmax(cpu.pods, requests.pods) : ready,
        .pod_cpu = isnan(size.request) ? workload->pod_cpu : size.request,
        .pod_cpu_limit = size.limit,
        .throttled = throttled_share(subject, period),
        .coverage = 1,
    };
    seen.late = seen.requests * latency.late_share;
    if (seen.cpu_cores > 0)
        seen.coverage = seen.cpu_cores / cpu.all;
    if (ready > cpu.pods && has_named_pods(subject, ROLE_CPU))
        seen.coverage *= cpu.pods / ready;
    return seen;
}

static int replicas_before(const struct fleet *fleet, const struct workload *workload,
                           const struct observation *seen)
{
    if (workload->course.replicas != REPLICAS_UNKNOWN && !workload_is_steered(fleet, workload))
        return workload->course.replicas;
    if (api_state(fleet, workload))
        return workload->target->state.replicas;
    double wanted = count_of_period(&workload->subject, ROLE_REPLICAS, seen->period);
    return (int)clamp(round(isnan(wanted) ? seen->ready : wanted), 0, REPLICAS_LIMIT);
}

void workload_learn(const struct fleet *fleet, struct workload *workload, int64_t period)
{
    const struct policy_settings *settings = &workload->config->scaling;
    struct controller *controller = &workload->controller;
    struct observation seen = observe(workload, period);
    seen.steered = workload_is_steered(fleet, workload);
    int current = replicas_before(fleet, workload, &seen);
    controller_step(controller, settings, &seen, current);
    workload->pod_cpu = seen.pod_cpu;
    if (!isnan(seen.cpu_cores))
        workload->cpu_cores = seen.cpu_cores;
    workload->outdated = true;

    if (controller->decided_periods)
        workload->course =
            guards_apply(settings, proposal_apply(controller->proposal, current), current,
                         (struct doubts){.short_history = !controller_has_history(controller)});
    trace(fleet, workload, TRACE_PERIOD, current, workload->course);
}

void workload_survey(struct workload *workload, const struct census *census)
{
    const struct subject *subject = &workload->subject;
    struct total cpu = recent_total(subject, ROLE_CPU, census, workload->config->warmup_ms);
    workload->census = *census;
    workload->heard_ms = subject->heard_ms;
    workload->recent_cpu_cores = cpu_demand(workload, cpu);
    workload->recent.cpu_cores = cpu.warm;
    workload->recent.requests = recent_total(subject, ROLE_REQUESTS, census, 0).all *
                                seconds_of(workload->controller.period_ms);
    workload->recent.pod_cpu = isnan(workload->pod_cpu)
                                   ? pod_size_at(subject, subject->newest_ms).request
                                   : workload->pod_cpu;
}

static bool has_pod_size(const struct workload *workload)
{
    const struct observation *recent = &workload->recent;
    bool measured = !isnan(recent->cpu_cores) || !isnan(recent->requests);
    return workload->controller.decided_periods ||
           (measured ? !isnan(demand_in_pods(&workload->config->scaling, recent, SECOND_MS))
                     : workload->controller.proposal.hold != REASON_UNKNOWN_POD_SIZE);
}

/* What the periods learned so far call for. */
static struct decision plan(const struct fleet *fleet, const struct workload *workload,
                            double recent_demand)
{
    const struct controller *controller = &workload->controller;
    const struct policy_settings *settings = &workload->config->scaling;
    int current = workload_replicas(fleet, workload);
    if (!controller->decided_periods) {
        struct decision hold = {current, REASON_SHORT_HISTORY};
        return isnan(recent_demand) ? UNDECIDED : within_bounds(settings, hold, current);
    }
    if (!workload_is_steered(fleet, workload))
        return workload->course;
    struct doubts doubts = {.incomplete = workload->census.late || !workload->fresh,
                            .short_history = !controller_has_history(controller)};
    return guards_apply(settings, proposal_apply(controller->proposal, current), current, doubts);
}

static struct decision react(struct workload *workload, struct decision planned, double demand)
{
    const struct controller *controller = &workload->controller;
    int64_t newest_ms = workload->subject.report.newest_ms;
    bool late = workload->census.late;
    if (newest_ms >= workload->surge.until_ms && !late && !isnan(demand))
        workload->surge = (struct surge){0};
    bool undecided = late || controller->proposal.least.replicas == REPLICAS_UNKNOWN;
    struct decision need =
        surge_need(controller, &workload->config->scaling, demand, planned.replicas, undecided);
    /* Where old samples happen to be split into requests must leave no mark. */
    if (need.replicas != REPLICAS_UNKNOWN && workload->fresh)
        surge_hold(&workload->surge, controller, need.replicas, newest_ms);

    if (workload->surge.replicas > max_int(max_int(need.replicas, planned.replicas), 0))
        return (struct decision){workload->surge.replicas, REASON_COOLDOWN};
    return need.replicas > planned.replicas ? need : planned;
}

/* What keeps a decision from being carried out matters more than how it was reached. */
static enum reason foremost_reason(const struct fleet *fleet, const struct workload *workload,
                                   enum reason reason)
{
    const struct target_state *api = api_state(fleet, workload);
    if (api && api->has_hpa)
        return REASON_HPA_PRESENT;
    if (api && !api->replicas)
        return REASON_SCALED_TO_ZERO;
    if (is_scaled(workload) && !fleet->config->cluster && !workload_acts(fleet, workload))
        return REASON_AMBIGUOUS_CLUSTER;
    if (reason == REASON_UNKNOWN_POD_SIZE || !workload->subject.report.newest_ms)
        return reason;
    if (!workload->fresh)
        return REASON_STALE_DATA;
    bool raised = reason == REASON_SURGE || reason == REASON_MAX_REPLICAS;
    return workload->census.late && !raised ? REASON_INCOMPLETE_DATA : reason;
}

void workload_decide(const struct fleet *fleet, struct workload *workload, int64_t now_ms)
{
    struct decision before = workload->decision;
    bool was_fresh = workload->fresh;
    workload->fresh = workload_is_fresh(fleet, workload, now_ms);

    double demand = demand_in_pods(&workload->config->scaling, &workload->recent,
                                   workload->controller.period_ms);
    struct decision decision = {REPLICAS_UNKNOWN, REASON_UNKNOWN_POD_SIZE};
    if (has_pod_size(workload))
        decision = react(workload, plan(fleet, workload, demand), demand);
    decision.reason = foremost_reason(fleet, workload, decision.reason);
    workload->decision = decision;

    if (was_fresh && !workload->fresh)
        trace(fleet, workload, TRACE_STALE, before.replicas, decision);
    if (workload->fresh && before.reason == REASON_STALE_DATA)
        trace(fleet, workload, TRACE_FRESH, before.replicas, decision);
    if (decision.replicas != before.replicas)
        trace(fleet, workload, TRACE_CHANGE, before.replicas, decision);
}
