#include "engine/policy/controller.h"

#include "base/arithmetic.h"
#include "base/units.h"

/* Requests that are missing for longer than this are no signal any more. */
enum { REQUESTS_PATIENCE_PERIODS = 60 };

static void describe(struct controller *controller, const struct policy_settings *settings)
{
    bool lare = settings->policy == POLICY_LARE;
    int64_t period_ms = controller->period_ms;
    controller->target = lare ? lare_target(&controller->lare, settings) : settings->target;
    controller->cooldown_ms =
        lare ? controller->lare.cooldown * period_ms : FIXED_WINDOW_SECONDS * SECOND_MS;
    controller->remaining_ms =
        (lare ? controller->lare.remaining : controller->fixed.remaining) * period_ms;
}

void controller_init(struct controller *controller, const struct policy_settings *settings,
                     int64_t period_ms)
{
    *controller = (struct controller){.period_ms = period_ms,
                                      .seen = UNKNOWN_OBSERVATION,
                                      .proposal = proposal_none(REASON_NO_DATA),
                                      .demand = NAN};
    forecaster_init(&controller->requests);
    forecaster_init(&controller->cpu);
    lare_init(&controller->lare);
    describe(controller, settings);
}

const struct forecaster *controller_leading(const struct controller *controller)
{
    return controller->follows_requests ? &controller->requests : &controller->cpu;
}

static void follow(struct controller *controller, bool requests)
{
    if (controller->follows_requests == requests)
        return;
    /* The statistics were in the other signal's unit; the cool-down has none. */
    struct lare before = controller->lare;
    lare_init(&controller->lare);
    controller->lare.cooldown = before.cooldown;
    controller->lare.remaining = before.remaining;
    controller->follows_requests = requests;
}

static void learn(struct controller *controller, const struct observation *seen)
{
    forecaster_learn(&controller->requests, seen->period, seen->requests);
    forecaster_learn(&controller->cpu, seen->period, seen->cpu_cores);
    if (!isnan(seen->requests)) {
        controller->periods_without_requests = 0;
        follow(controller, true);
    } else if (!isnan(seen->cpu_cores) &&
               ++controller->periods_without_requests > REQUESTS_PATIENCE_PERIODS) {
        follow(controller, false);
    }

    double value = controller->follows_requests ? seen->requests : seen->cpu_cores;
    double next = arima_next(&controller_leading(controller)->arima);
    if (!isnan(value))
        lare_observe(&controller->lare, value, next < 0 ? 0 : next);
}

/* What went unmeasured may be demand. That holds pods, but adds none. */
static void allow_for_unseen(struct controller *controller, const struct policy_settings *settings,
                             double possible_demand, int current)
{
    int pods = size_for(settings, possible_demand, controller->target, current).replicas;
    if (pods > controller->proposal.most) {
        controller->proposal.most = pods;
        controller->proposal.hold = REASON_INCOMPLETE_DATA;
    }
}

void controller_step(struct controller *controller, const struct policy_settings *settings,
                     const struct observation *seen, int current)
{
    learn(controller, seen);
    controller->seen = *seen;
    describe(controller, settings);

    double demand = demand_in_pods(settings, seen, controller->period_ms);
    if (isnan(demand)) {
        bool sized = !isnan(controller->demand);
        bool measured = !isnan(seen->cpu_cores) || !isnan(seen->requests);
        controller->proposal =
            proposal_none(measured && !sized ? REASON_UNKNOWN_POD_SIZE : REASON_NO_DATA);
        return;
    }
    struct decision wanted = size_for(settings, demand, controller->target, current);
    controller->proposal = settings->policy == POLICY_LARE
                               ? lare_decide(&controller->lare, wanted, current)
                               : fixed_decide(&controller->fixed, wanted, controller->period_ms);
    allow_for_unseen(controller, settings, demand / seen->coverage, current);
    controller->demand = demand;
    controller->decided_periods++;
    describe(controller, settings);
}

struct band controller_forecast(const struct controller *controller,
                                const struct forecaster *forecaster,
                                const struct policy_settings *settings)
{
    int64_t period =
        controller->seen.period + divide_up(settings->startup_ms, controller->period_ms) + 1;
    struct band band;
    forecaster_predict(forecaster, &period, 1, &band);
    return band;
}

bool controller_has_history(const struct controller *controller)
{
    return controller->decided_periods * controller->period_ms >= controller->cooldown_ms;
}
