#include "engine/nodes/interference.h"

#include "base/arithmetic.h"

#include <stdlib.h>

static const int64_t SAME_TIME_MS = 2 * MINUTE_MS;
static const double REMEMBERED = 5000, LEAST_EVIDENCE = 30; /* observations */
/* In standard errors. It is high, because one minute is much like the next. */
static const double BEYOND_DOUBT = 5;
static const double PRESSURE_NOISE = 0.05, INTENSITY_DRIFT = 1e-5, MOST_INTENSITY = 10;
/* On a full node everything waits, whoever its neighbours are. */
static const double FULL = 0.98;

bool tenant_is_read(const struct tenant *tenant)
{
    return !isnan(tenant->usage[CPU]) && !tenant->starting &&
           llabs(tenant->seen_ms - tenant->node->reading.to_ms) <= SAME_TIME_MS;
}

static double cpu_share(const struct tenant *tenant)
{
    return tenant_is_read(tenant) && tenant->node->capacity[CPU] > 0
               ? fmin(tenant->usage[CPU] / tenant->node->capacity[CPU], 1)
               : 0;
}

static double own_pressure(const struct tenant *tenant)
{
    return cpu_share(tenant) * tenant->kin->interference.intensity;
}

/* Load that no known pod accounts for is of ordinary intensity. */
static double pressure_on(const struct node *node)
{
    double pressure = 0, unexplained = node->reading.ratios[CPU];
    EACH_TENANT (tenant, node) {
        pressure += own_pressure(tenant);
        unexplained -= cpu_share(tenant);
    }
    return pressure + fmax(unexplained, 0);
}

/* Extra run time as a share, give or take a constant. */
static double slowdown_of(const struct tenant *tenant)
{
    double usual_cost = tenant->kin->interference.usual_cost;
    if (!tenant_is_read(tenant))
        return NAN;
    if (!isnan(tenant->stalled_ratio))
        return 1 / (1 - clamp(tenant->stalled_ratio, -1, 0.8)) - 1;
    return tenant->request_cost > 0 && usual_cost > 0
               ? fmin(tenant->request_cost / usual_cost - 1, 4)
               : NAN;
}

/* How much more it is slowed than the model says, times its sensitivity; 0 if it says nothing. */
struct surprise {
    double weighted, weight;
};

static struct surprise surprise_of(const struct tenant *tenant, double pressure)
{
    const struct interference *model = &tenant->kin->interference;
    double slowdown = model->sensitivity > 0 ? slowdown_of(tenant) : NAN;
    if (isnan(slowdown))
        return (struct surprise){0};
    double expected = model->suffering.y +
                      model->sensitivity * (pressure - own_pressure(tenant) - model->suffering.x);
    return (struct surprise){model->sensitivity * (slowdown - expected),
                             square(model->sensitivity)};
}

static void learn_sensitivity(const struct tenant *tenant, double pressure)
{
    struct interference *model = &tenant->kin->interference;
    const struct fit *fit = &model->suffering;
    if (tenant_is_read(tenant) && tenant->request_cost > 0)
        model->usual_cost =
            model->usual_cost > 0
                ? model->usual_cost * pow(tenant->request_cost / model->usual_cost, 1 / REMEMBERED)
                : tenant->request_cost;
    double slowdown = slowdown_of(tenant);
    if (isnan(slowdown))
        return;
    fit_add(&model->suffering, pressure - own_pressure(tenant), slowdown, 1, REMEMBERED);
    bool evident = fit->weight >= LEAST_EVIDENCE && fit->xy > 0 && fit->xx > 1e-4 * fit->weight &&
                   square(fit->xy) * fit->weight >
                       square(BEYOND_DOUBT) * (fit->xx * fit->yy - square(fit->xy));
    model->sensitivity = evident ? fit->xy / fit->xx : 0;
}

/* What the victims' surprise says of the pressure is shared out among the pods, as a Kalman filter
 * would, by how much each is running and how little is known of it. */
static void learn_intensities(struct node *node, double pressure)
{
    struct surprise all = {0};
    double doubt = square(PRESSURE_NOISE);
    EACH_TENANT (tenant, node) {
        struct surprise one = surprise_of(tenant, pressure);
        all = (struct surprise){all.weighted + one.weighted, all.weight + one.weight};
        doubt += tenant->kin->interference.doubt * square(cpu_share(tenant));
    }
    EACH_TENANT (tenant, node) {
        struct interference *model = &tenant->kin->interference;
        struct surprise own = surprise_of(tenant, pressure);
        double share = cpu_share(tenant), weight = all.weight - own.weight;
        if (weight < 1e-6 || !(share > 0))
            continue;
        double gain = model->doubt * share / (doubt + square(PRESSURE_NOISE) * 0.1 / weight);
        model->intensity = clamp(model->intensity + gain * (all.weighted - own.weighted) / weight,
                                 0, MOST_INTENSITY);
        model->doubt = clamp(model->doubt * (1 - gain * share) + INTENSITY_DRIFT, 0, 1);
    }
}

void interference_learn(struct node *node)
{
    if (!(node->reading.ratios[CPU] < FULL))
        return;
    double pressure = pressure_on(node);
    EACH_TENANT (tenant, node)
        learn_sensitivity(tenant, pressure);
    learn_intensities(node, pressure);
}

struct friction friction_of(const struct tenant *tenant)
{
    double own = own_pressure(tenant), sensitivities = 0;
    EACH_TENANT (other, tenant->node)
        sensitivities += other == tenant ? 0 : other->kin->interference.sensitivity;
    return (struct friction){tenant->kin->interference.sensitivity *
                                 fmax(pressure_on(tenant->node) - own, 0),
                             own * sensitivities};
}
