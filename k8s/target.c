#include "k8s/target.h"

#include "base/clock.h"
#include "base/units.h"
#include "k8s/autoscaling.h"

#include <limits.h>

#define log_target(level, component, target, message, ...)                                         \
    log_event(level, component, message, LOG_STR("namespace", (target)->name.namespace),           \
              LOG_STR("workload", (target)->name.name), LOG_STR("kind", (target)->name.kind),      \
              __VA_ARGS__)

static void list_hpas(struct target *target);

static void back_off(struct target *target, enum actuation_result result, const char *cause,
                     int64_t retry_after_ms)
{
    target->in_round = false;
    target->failures += target->failures < INT_MAX;
    target->patch_failing |= target->step == STEP_PATCH;
    /* The version that discovery found may have been withdrawn since. */
    target->rediscover |= result == ACTUATION_NOT_FOUND;
    int64_t delay_ms = failure_delay_ms(result, target->failures, retry_after_ms);
    target->retry_ms = clock_steady_ms() + delay_ms;
    fleet_target_result(target->context->fleet, target->name.key, result, clock_wall_ms());

    struct remedy remedy = failure_remedy(result, target->step, target->resource);
    struct duration_text delay = format_duration(delay_ms);
    log_target(failure_level(result), "error", target, "call failed",
               LOG_STR("step", step_name(target->step)), LOG_STR("result", failure_name(result)),
               LOG_STR("cause", cause), LOG_STR("remedy", remedy.text),
               LOG_STR("retry_in", delay.text));
}

static void fail(struct target *target, const struct error *err)
{
    back_off(target, ACTUATION_ERROR, err->text, 0);
}

static void end_round(struct target *target)
{
    if (target->failures)
        log_target(LOG_INFO, "scaling", target, "calls succeed again",
                   LOG_NUM("failures", target->failures));
    target->failures = 0;
    target->in_round = target->patch_failing = false;
}

static void send_step(struct target *target, enum step step, struct kube_request request,
                      kube_done *done)
{
    struct error err;
    target->step = step;
    target->call = kube_send(target->context->client, &request, done, target, &err);
    if (!target->call)
        fail(target, &err);
}

/* Every callback starts here. False: the call failed, and the round is over. */
static bool receive(struct target *target, const struct kube_response *response)
{
    target->call = NULL;
    if (!response->ok)
        back_off(target, failure_result(response), response->failure, response->retry_after_ms);
    return response->ok;
}

static struct advice advise(const struct target *target)
{
    return fleet_advise(target->context->fleet, target->name.key, clock_wall_ms());
}

static const char *hpa_name(const struct target *target)
{
    return hpas_find(target->hpas, target->name.kind, target->name.name);
}

static bool is_news(const struct target *target, struct target_state state)
{
    return !target->seen || state.replicas != target->state.replicas ||
           state.has_hpa != target->state.has_hpa;
}

static void report(struct target *target, struct target_state state)
{
    target->seen = true;
    target->state = state;
    fleet_target_seen(target->context->fleet, target->name.key, state, clock_wall_ms());
}

static void log_news(const struct target *target, struct target_state state)
{
    const char *hpa = hpa_name(target);
    if (!state.has_hpa)
        log_target(LOG_INFO, "scaling", target,
                   state.replicas ? "target seen" : "target is at zero, so it is not patched",
                   LOG_NUM("replicas", state.replicas));
    else if (!target->state.has_hpa)
        log_target(LOG_WARN, "scaling", target, "target has an HPA, so it is not patched",
                   LOG_STR("hpa", hpa ? hpa : ""),
                   LOG_STR("remedy", "delete the HPA, or set the workload's mode to observe"));
}

static void send_to_scale(struct target *target, const json_t *patch, kube_done *done)
{
    struct kube_path path =
        resource_scale_path(target->resource, target->name.namespace, target->name.name);
    struct kube_request request = {patch ? "PATCH" : "GET", path.text, .body = patch};
    send_step(target, patch ? STEP_PATCH : STEP_READ, request, done);
}

/* Were a patch that admission control undid taken for a success, it would be sent at every poll. */
static bool check_patched(const struct target *target, const json_t *scale, struct error *err)
{
    int replicas;
    return scale_replicas(scale, &replicas, err) &&
           (replicas == target->sent.replicas ||
            error_set(err, "asked for %d replicas, but the API server set %d",
                      target->sent.replicas, replicas));
}

static void on_patched(void *context, const struct kube_response *response)
{
    struct target *target = context;
    struct error err;
    if (!receive(target, response))
        return;
    if (!check_patched(target, response->body, &err)) {
        fail(target, &err);
        return;
    }
    log_target(LOG_INFO, "scaling", target, "patched", LOG_NUM("from", target->state.replicas),
               LOG_NUM("to", target->sent.replicas),
               LOG_STR("reason", reason_name(target->sent.reason)));
    fleet_target_result(target->context->fleet, target->name.key, ACTUATION_PATCHED,
                        clock_wall_ms());
    report(target, (struct target_state){.replicas = target->sent.replicas});
    end_round(target);
}

static void patch_scale(struct target *target, const json_t *scale, struct advice advice)
{
    json_t *patch = scale_patch(scale, advice.replicas);
    target->sent = advice;
    if (patch)
        send_to_scale(target, patch, on_patched);
    else
        back_off(target, ACTUATION_ERROR, "out of memory", 0);
    json_decref(patch);
}

static void on_read(void *context, const struct kube_response *response)
{
    struct target *target = context;
    struct target_state state = {.has_hpa = hpa_name(target) != NULL};
    struct error err;
    if (!receive(target, response))
        return;
    if (!scale_replicas(response->body, &state.replicas, &err)) {
        fail(target, &err);
        return;
    }
    bool news = is_news(target, state);
    if (news)
        log_news(target, state);
    /* A report ends the engine's run of failures, which a retry of a failed patch must not do. */
    if (news || !target->patch_failing || !advise(target).patch)
        report(target, state);

    struct advice advice = advise(target);
    if (!advice.patch)
        end_round(target);
    else if (!target->listed_this_round)
        list_hpas(target);
    else
        patch_scale(target, response->body, advice);
}

static void on_hpas_listed(void *context, const struct kube_response *response)
{
    struct target *target = context;
    if (!receive(target, response))
        return;
    target->listed_this_round = true;
    send_to_scale(target, NULL, on_read);
}

static void list_hpas(struct target *target)
{
    struct error err;
    target->step = STEP_LIST_HPAS;
    target->waiter = (struct hpas_waiter){.done = on_hpas_listed, .context = target};
    if (!hpas_list(target->hpas, target->context->client, target->name.namespace, &target->waiter,
                   &err))
        fail(target, &err);
}

static void on_discovered(void *context, const struct kube_response *response)
{
    struct target *target = context;
    struct error err;
    if (!receive(target, response))
        return;
    if (!resource_find(response->body, target->name.kind, target->name.api_version,
                       target->resource, &err)) {
        back_off(target, ACTUATION_NOT_FOUND, err.text, 0);
        return;
    }
    target->rediscover = false;
    list_hpas(target);
}

static bool needs_discovery(struct target *target)
{
    return (!*target->resource->plural || target->rediscover) &&
           !resource_built_in(target->name.kind, target->name.api_version, target->resource);
}

static void start_round(struct target *target, bool for_patch, int64_t now_ms)
{
    int64_t interval_ms = target->context->read_interval_ms;
    struct kube_path path;
    target->next_read_ms = now_ms + interval_ms;
    target->in_round = true;
    target->listed_this_round = false;
    if (needs_discovery(target))
        send_step(target, STEP_DISCOVER,
                  resource_discovery_request(target->name.api_version, &path), on_discovered);
    else if (for_patch || !hpas_listed_since(target->hpas, now_ms - interval_ms / 2))
        list_hpas(target);
    else
        send_to_scale(target, NULL, on_read);
}

bool target_poll(struct target *target, int64_t now_ms)
{
    if (target->in_round || now_ms < target->retry_ms)
        return false;
    bool for_patch = target->seen && advise(target).patch;
    if (!for_patch && !target->failures && now_ms < target->next_read_ms)
        return false;
    start_round(target, for_patch, now_ms);
    return true;
}

void target_stop(struct target *target)
{
    kube_cancel(target->call);
    target->call = NULL;
    hpas_forget(target->hpas, &target->waiter);
}
