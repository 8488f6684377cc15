#include "engine/policy/auto.h"

#include "base/arithmetic.h"

/* In pods: a start must gain this much. */
static const double START_CHARGE = 0.75;
/* A spare pod goes once keeping it has cost this many periods, or minutes if they are longer. */
static const double REGRET_TO_STOP = 2;
static const double CURVE_MEMORY_DAYS = 7;
static const double UNDERSTATED_BY = 1.5;
/* The spread of a model that has seen nothing, as a share of demand. */
static const double FIRST_SPREAD = 0.3;
static const double COUNT_STEP = 1.02;

enum { YOUNG_PERIODS = 10, LONGEST_HOLD_IN_SHORTEST = 30 };

void auto_init(struct auto_policy *policy, int64_t lead)
{
    *policy = (struct auto_policy){0};
    peak_init(&policy->peak, lead);
    curve_init(&policy->curve);
    budget_init(&policy->budget);
}

void auto_set_lead(struct auto_policy *policy, int64_t lead)
{
    peak_init(&policy->peak, lead);
    policy->turns = 0;
    policy->asked = (struct pipeline){0};
    for (size_t i = 0; i < BUDGET_RUNGS; i++)
        policy->budget.rungs[i].pipeline = policy->asked;
}

double auto_allowed_lateness(const struct auto_policy *policy,
                             const struct policy_settings *settings)
{
    double budget = 1 - settings->objective;
    return fmax(budget, policy->curve.shares[0] + budget / 4);
}

static void learn(struct auto_policy *policy, const struct policy_settings *settings,
                  struct auto_input input)
{
    const struct observation *seen = input.seen;
    double days = (double)input.past->cadence.period_ms / (double)DAY_MS;
    double demand = input.past->lags[0] / input.capacity, share = NAN;
    if (seen->requests > 0 && !isnan(seen->late) && !isnan(input.utilisation)) {
        struct lateness lateness = {input.utilisation, seen->requests, seen->late};
        share =
            incident_judge(&policy->incident, &policy->curve, lateness, 1 - settings->objective) /
            seen->requests;
    } else {
        policy->incident.state = INCIDENT_NONE;
    }
    curve_fit(&policy->curve, fmin(days / CURVE_MEMORY_DAYS, 0.01));

    int ready = pipeline_ready(&policy->asked);
    /* No price buys pods past the maximum, so running up debt there would only cost afterwards. */
    bool capped = settings->max_replicas && ready >= settings->max_replicas;
    if (capped || policy->turns < policy->peak.predictor.question.steps || isnan(input.weight))
        return;
    /* Where others set the count, the budget is charged with what ours would have done. */
    if (isnan(share) || !seen->steered)
        share = curve_at(&policy->curve, demand / ready);
    double allowed = auto_allowed_lateness(policy, settings);
    budget_spend(&policy->budget, &policy->curve,
                 (struct spending){demand, input.weight, share * input.weight, allowed, days});
}

/* What may come, in full pods. */
struct prospect {
    struct outcomes outcomes;
    const struct curve *curve;
    double pods_per_late; /* at a price of 1 */
    int fewest;
};

static void look_ahead(const struct auto_policy *policy, const struct policy_settings *settings,
                       struct auto_input input, struct prospect *prospect)
{
    const struct past *past = input.past;
    double least_spread = FIRST_SPREAD * past->lags[0] / (double)(policy->turns + 3);
    peak_outcomes(&policy->peak, past, least_spread, &prospect->outcomes);
    double scale = (input.understated ? UNDERSTATED_BY : 1) / input.capacity;
    for (size_t i = 0; i < prospect->outcomes.count; i++)
        prospect->outcomes.values[i] *= scale;
    double mean = fmax(past->centre / input.capacity, 0.01);
    prospect->curve = &policy->curve;
    prospect->pods_per_late = (mean + 1) / (mean * auto_allowed_lateness(policy, settings));
    prospect->fewest = (int)clamp(ceil(prospect->outcomes.middle * scale), 1, REPLICAS_LIMIT);
}

static double lateness_with(const struct prospect *prospect, int pods)
{
    const struct outcomes *outcomes = &prospect->outcomes;
    double late = 0, each = 1.0 / pods;
    for (size_t i = 0; i < outcomes->count; i++)
        late += outcomes->chances[i] * outcomes->values[i] *
                curve_at(prospect->curve, outcomes->values[i] * each);
    return late * prospect->pods_per_late;
}

struct choice {
    int pods;
    double cost;
};

static void consider(struct choice *best, int pods, double cost)
{
    if (!best->pods || cost < best->cost)
        *best = (struct choice){pods, cost};
}

struct choices {
    struct choice fresh;    /* with nothing to pay for a change */
    struct choice from_now; /* with the charge for starts */
    struct choice rungs[BUDGET_RUNGS];
};

static struct choices choose(const struct prospect *prospect, double price, int current)
{
    struct choices best = {0};
    if (current >= prospect->fewest)
        consider(&best.from_now, current, current + price * lateness_with(prospect, current));
    /* Lateness that no count removes would keep the search going. */
    double least_late = lateness_with(prospect, INT32_MAX);
    for (int pods = prospect->fewest; pods <= REPLICAS_LIMIT;
         pods = max_int(pods + 1, (int)(pods * COUNT_STEP))) {
        double late = lateness_with(prospect, pods), cost = pods + price * late;
        double charge = START_CHARGE * max_int(pods - current, 0);
        consider(&best.fresh, pods, cost);
        consider(&best.from_now, pods, cost + charge);
        for (size_t i = 0; i < BUDGET_RUNGS; i++)
            consider(&best.rungs[i], pods, pods + rung_price(i) * late);
        if (pods + rung_price(0) * least_late >= best.rungs[0].cost)
            break;
    }
    return best;
}

/* Like renting skis: waiting is right until it has cost as much as a wrong stop would. */
static bool has_waited(struct auto_policy *policy, double regret_each, int64_t period_ms)
{
    double enough = REGRET_TO_STOP * fmax(1, (double)MINUTE_MS / (double)period_ms);
    policy->regret = regret_each > 0 ? policy->regret + regret_each : 0;
    double rate = regret_each > 0 ? fmax(regret_each, 1.0 / LONGEST_HOLD_IN_SHORTEST) : 1;
    bool waited = policy->regret >= enough;
    policy->hold = ceil(enough / rate);
    policy->hold_remaining =
        regret_each > 0 && !waited ? ceil((enough - policy->regret) / rate) : 0;
    if (waited)
        policy->regret = 0;
    return waited;
}

static enum reason reason_for(const struct auto_policy *policy, struct auto_input input, int pods)
{
    if (pods <= input.current)
        return REASON_DEMAND;
    if (input.understated || input.past->lags[0] > input.seen->ready * input.capacity)
        return REASON_SATURATED;
    double last = input.past->lags[0];
    bool rising = policy->peak.jump_kind || policy->peak.predictor.mid > 1.2 * last;
    return rising ? REASON_FORECAST : REASON_DEMAND;
}

static struct proposal propose(struct auto_policy *policy, struct auto_input input,
                               const struct prospect *prospect, struct choices best)
{
    int current = input.current, wanted = current > 0 ? best.from_now.pods : best.fresh.pods;
    double regret_each = 0;
    if (wanted < current) {
        double staying = current + policy->budget.price * lateness_with(prospect, current);
        regret_each = (staying - best.from_now.cost) / (current - wanted);
    }
    bool waited = has_waited(policy, regret_each, input.past->cadence.period_ms);
    struct proposal proposal = {{wanted, reason_for(policy, input, wanted)},
                                waited ? wanted : REPLICAS_LIMIT,
                                REASON_COOLDOWN};

    double relieved =
        ceil(input.past->lags[0] / input.capacity / incident_relief(&policy->incident));
    if (relieved > wanted)
        proposal.least = (struct decision){(int)fmin(relieved, REPLICAS_LIMIT), REASON_LATENESS};
    if (policy->turns < YOUNG_PERIODS) {
        proposal.most = REPLICAS_LIMIT;
        proposal.hold = REASON_SHORT_HISTORY;
    }
    int kept = collapse_floor(&policy->collapse, input.past, current);
    if (kept > wanted)
        proposal =
            (struct proposal){proposal.least, max_int(proposal.most, kept), REASON_UNUSUAL_DROP};
    return proposal;
}

struct proposal auto_decide(struct auto_policy *policy, const struct policy_settings *settings,
                            struct auto_input input)
{
    learn(policy, settings, input);
    peak_step(&policy->peak, input.past);
    struct prospect prospect;
    look_ahead(policy, settings, input, &prospect);
    struct choices best = choose(&prospect, policy->budget.price, input.current);
    struct proposal proposal = propose(policy, input, &prospect, best);
    policy->replicas = proposal_apply(proposal, input.current).replicas;
    proposal.least = within_bounds(settings, proposal.least, input.current);
    /* Whoever looks during an incident wants to know why no pods are being added. */
    if (policy->incident.state == INCIDENT_NOT_CAPACITY && proposal.least.replicas <= input.current)
        proposal.least.reason = proposal.hold = REASON_LATE_NOT_CAPACITY;

    int64_t lead = policy->peak.predictor.question.steps;
    int asked =
        within_bounds(settings, proposal_apply(proposal, input.current), input.current).replicas;
    pipeline_add(&policy->asked, policy->turns, lead, asked);
    for (size_t i = 0; i < BUDGET_RUNGS; i++)
        pipeline_add(&policy->budget.rungs[i].pipeline, policy->turns, lead,
                     max_int(best.rungs[i].pods, settings->min_replicas));
    policy->turns++;
    return proposal;
}
