#include "k8s/actuator.h"

#include "base/clock.h"
#include "base/units.h"
#include "k8s/target.h"

#include <event2/event.h>
#include <stdlib.h>

enum {
    POLL_MS = 500,
    MAX_READ_INTERVAL_MS = 15 * SECOND_MS,
    /* Rounds that one poll may start beyond the steady rate of reads. This spreads out a start-up
     * or a wave of patches. Rounds under way do not count, so slow targets use up nothing. */
    BURST_ROUNDS = 32,
};

/* The first target of a kind or a namespace lends its storage to the later ones. */
struct slot {
    struct target target;
    struct kube_resource resource;
    struct hpas hpas;
};

struct actuator {
    struct target_context context;
    struct event *timer;
    size_t count, next, rounds_per_poll;
    struct slot slots[];
};

static void on_poll(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct actuator *actuator = context;
    int64_t now_ms = clock_steady_ms();
    size_t started = 0;
    for (size_t i = 0; i < actuator->count && started < actuator->rounds_per_poll; i++) {
        started += target_poll(&actuator->slots[actuator->next].target, now_ms);
        actuator->next = (actuator->next + 1) % actuator->count;
    }
}

static bool check_names(const struct workload_config *config, struct error *err)
{
    if (!kube_name_is_valid(config->namespace) || !kube_name_is_valid(config->name))
        return error_set(err, "a Kubernetes name has only lower-case letters, digits, - and .");
    return !config->api_version || kube_api_version_is_valid(config->api_version) ||
           error_set(err, "api_version \"%s\" is not of the form GROUP/VERSION",
                     config->api_version);
}

static bool same_kind(const struct workload_config *a, const struct workload_config *b)
{
    return strcmp(a->kind, b->kind) == 0 &&
           strcmp(a->api_version ? a->api_version : "", b->api_version ? b->api_version : "") == 0;
}

static void add_target(struct actuator *actuator, const struct workload_config *config)
{
    struct slot *slot = &actuator->slots[actuator->count++];
    slot->target =
        (struct target){&actuator->context, config, &slot->resource, .hpas = &slot->hpas};
    for (const struct slot *earlier = actuator->slots; earlier < slot; earlier++) {
        if (same_kind(earlier->target.config, config))
            slot->target.resource = earlier->target.resource;
        if (strcmp(earlier->target.config->namespace, config->namespace) == 0)
            slot->target.hpas = earlier->target.hpas;
    }
}

static bool add_targets(struct actuator *actuator, const struct fleet_config *config,
                        struct error *err)
{
    for (size_t i = 0; i < config->workload_count; i++) {
        const struct workload_config *workload = &config->workloads[i];
        if (workload->mode != MODE_SCALE)
            continue;
        if (!check_names(workload, err))
            return error_wrap(err, "cannot scale %s/%s", workload->namespace, workload->name);
        add_target(actuator, workload);
    }
    return true;
}

static bool start_polling(struct actuator *actuator, struct event_base *loop, int64_t period_ms,
                          struct error *err)
{
    int64_t interval_ms = period_ms < MAX_READ_INTERVAL_MS ? period_ms : MAX_READ_INTERVAL_MS;
    /* Half a poll short, or a timer that fires a millisecond early would cost a whole poll. */
    actuator->context.read_interval_ms = interval_ms - POLL_MS / 2;
    actuator->rounds_per_poll = BURST_ROUNDS + actuator->count * POLL_MS / (size_t)interval_ms;
    actuator->timer = event_new(loop, -1, EV_PERSIST, on_poll, actuator);
    if (!actuator->timer ||
        event_add(actuator->timer, &(struct timeval){.tv_usec = POLL_MS * 1000}) != 0)
        return error_set(err, "out of memory");
    return true;
}

struct actuator *actuator_create(struct event_base *loop, struct kube_client *client,
                                 struct fleet *fleet, const struct fleet_config *config,
                                 struct error *err)
{
    struct actuator *actuator =
        calloc(1, sizeof *actuator + config->workload_count * sizeof(struct slot));
    if (!actuator) {
        error_set(err, "out of memory");
        return NULL;
    }
    actuator->context = (struct target_context){.client = client, .fleet = fleet};
    if (!add_targets(actuator, config, err) ||
        !start_polling(actuator, loop, config->period_ms, err)) {
        actuator_destroy(actuator);
        return NULL;
    }
    return actuator;
}

void actuator_destroy(struct actuator *actuator)
{
    if (!actuator)
        return;
    for (size_t i = 0; i < actuator->count; i++) {
        target_stop(&actuator->slots[i].target);
        hpas_stop(&actuator->slots[i].hpas);
    }
    if (actuator->timer)
        event_free(actuator->timer);
    free(actuator);
}
