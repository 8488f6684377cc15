#include "k8s/actuator.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/units.h"
#include "k8s/roster.h"

#include <event2/event.h>
#include <stdlib.h>

enum {
    POLL_MS = 500,
    MAX_READ_INTERVAL_MS = 15 * SECOND_MS,
    /* Rounds that one poll may start beyond the steady rate of reads. This spreads out a start-up
     * or a wave of patches. Rounds under way do not count, so slow targets use up nothing. */
    BURST_ROUNDS = 32,
};

struct actuator {
    struct roster roster;
    struct event *timer;
    int64_t interval_ms;
    size_t next;
};

static void on_poll(evutil_socket_t unused, short what, void *context)
{
    (void)unused, (void)what;
    struct actuator *actuator = context;
    struct roster *roster = &actuator->roster;
    roster_update(roster);
    int64_t now_ms = clock_steady_ms();
    size_t rounds = BURST_ROUNDS + roster->count * POLL_MS / (size_t)actuator->interval_ms;
    for (size_t i = 0; i < roster->count && rounds; i++) {
        actuator->next = (actuator->next + 1) % roster->count;
        rounds -= target_poll(roster->targets[actuator->next], now_ms);
    }
}

struct actuator *actuator_create(struct event_base *loop, struct kube_client *client,
                                 struct fleet *fleet, int64_t period_ms, struct error *err)
{
    struct actuator *actuator = calloc(1, sizeof *actuator);
    if (!actuator || !(actuator->timer = event_new(loop, -1, EV_PERSIST, on_poll, actuator)) ||
        event_add(actuator->timer, &(struct timeval){.tv_usec = POLL_MS * 1000}) != 0) {
        actuator_destroy(actuator);
        error_set(err, "out of memory");
        return NULL;
    }
    actuator->roster.context = (struct target_context){.client = client, .fleet = fleet};
    actuator_set_period(actuator, period_ms);
    return actuator;
}

void actuator_set_period(struct actuator *actuator, int64_t period_ms)
{
    actuator->interval_ms = min_i64(period_ms, MAX_READ_INTERVAL_MS);
    /* Half a poll short, or a timer that fires a millisecond early would cost a whole poll. */
    actuator->roster.context.read_interval_ms = actuator->interval_ms - POLL_MS / 2;
}

void actuator_destroy(struct actuator *actuator)
{
    if (!actuator)
        return;
    roster_free(&actuator->roster);
    if (actuator->timer)
        event_free(actuator->timer);
    free(actuator);
}
