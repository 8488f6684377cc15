/* One workload's models and policy, stepped once a period. `serve` and `replay` both run this. */
#pragma once
#include "engine/forecast/forecaster.h"
#include "engine/policy/fixed.h"
#include "engine/policy/lare.h"

struct controller {
    int64_t period_ms;
    struct forecaster requests, cpu;
    bool follows_requests; /* else LARE's statistics and the drift are those of the CPU */
    int64_t periods_without_requests;
    struct lare lare;
    struct fixed fixed;

    struct observation seen; /* the last period */
    struct proposal proposal;
    int64_t decided_periods; /* how many had a demand to decide on */
    double demand;           /* in pods, at the last of those; NaN before */
    double target;
    int64_t cooldown_ms, remaining_ms;
};

void controller_init(struct controller *controller, const struct policy_settings *settings,
                     int64_t period_ms);
/* Learns from one period, later than the last, and makes a new proposal. */
void controller_step(struct controller *controller, const struct policy_settings *settings,
                     const struct observation *seen, int current);

/* The forecaster of requests; of CPU where there is no request signal. */
const struct forecaster *controller_leading(const struct controller *controller);
/* The forecast for the first period that a pod started now would serve. */
struct band controller_forecast(const struct controller *controller,
                                const struct forecaster *forecaster,
                                const struct policy_settings *settings);
/* Whether it has decided on a full cool-down's worth of data. */
bool controller_has_history(const struct controller *controller);
