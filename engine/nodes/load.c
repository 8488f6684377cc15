#include "engine/nodes/load.h"

#include "base/arithmetic.h"
#include "engine/nodes/interference.h"

/* What the scheduler assumes of a pod without requests. */
static const double UNSTATED[RESOURCES] = {0.1, 200 << 20};
static const double TRUSTED_AFTER_HOURS = 1, HABIT_MEMORY_HOURS = 24; /* the latter, for each pod */
/* How far a pod is expected to return from its present usage to its habit. */
static const double RETURN_SHARE = 0.4;
/* Pods of one workload tend to be busy together. */
static const double SIBLING_CORRELATION = 0.15;
/* The chance that a pod takes all that it has requested, however quiet it has been. */
static const double SURPRISE = 0.03;
static const double PEAK_DEVIATIONS = 2.5;
static const int64_t LONGEST_START_MS = 10 * MINUTE_MS;

struct appetite appetite_of(const struct kin *kin, const double requests[RESOURCES])
{
    struct appetite appetite = {0};
    double trust = kin ? clamp(kin->habit.weight / TRUSTED_AFTER_HOURS, 0, 1) : 0;
    EACH_RESOURCE (resource) {
        appetite.mean[resource] =
            (1 - trust) * (requests[resource] > 0 ? requests[resource] : UNSTATED[resource]);
        if (kin && trust > 0) {
            const struct fit *habit = &kin->habit;
            appetite.mean[resource] += trust * (resource == CPU ? habit->x : habit->y);
            appetite.variance[resource] = (resource == CPU ? habit->xx : habit->yy) / habit->weight;
            appetite.variance[resource] +=
                SURPRISE * square(fmax(requests[resource] - appetite.mean[resource], 0));
        }
    }
    return appetite;
}

static void add_character(struct burden *load, const struct node *node, const struct kin *kin,
                          const struct appetite *appetite, int siblings)
{
    EACH_RESOURCE (resource)
        load->variance[resource] += appetite->variance[resource] *
                                    square(share_of(node, resource, 1)) *
                                    (1 + 2 * SIBLING_CORRELATION * siblings);
    double cpu = share_of(node, CPU, appetite->mean[CPU]);
    load->pressure += cpu * (kin ? kin->interference.intensity : 1);
    load->sensitivity += cpu * (kin ? kin->interference.sensitivity : 0);
}

void load_add(struct burden *load, const struct node *node, const struct kin *kin,
              const struct appetite *appetite, int siblings)
{
    EACH_RESOURCE (resource) {
        load->present[resource] += share_of(node, resource, appetite->mean[resource]);
        load->expected[resource] += share_of(node, resource, appetite->mean[resource]);
    }
    add_character(load, node, kin, appetite, siblings);
    load->pods++;
}

/* The share of the reading's time in which the pod was not at work yet. */
static double missed_share(const struct tenant *tenant)
{
    const struct node_reading *reading = &tenant->node->reading;
    if (tenant->placed_ms >= reading->to_ms ||
        (tenant->starting && reading->to_ms - tenant->placed_ms < LONGEST_START_MS))
        return 1;
    return tenant->placed_ms <= reading->from_ms ? 0
                                                 : (double)(tenant->placed_ms - reading->from_ms) /
                                                       (double)(reading->to_ms - reading->from_ms);
}

static void add_tenant(struct burden *load, const struct tenant *tenant)
{
    const struct node *node = tenant->node;
    struct appetite appetite = appetite_of(tenant->kin, tenant->requests);
    double missed = missed_share(tenant);
    bool has_habit = tenant->kin->habit.weight >= TRUSTED_AFTER_HOURS;
    EACH_RESOURCE (resource) {
        double mean = appetite.mean[resource], usage = tenant->usage[resource];
        double unread = share_of(node, resource, missed * mean);
        load->present[resource] += unread;
        load->expected[resource] += unread;
        if (has_habit && !isnan(usage))
            load->expected[resource] +=
                share_of(node, resource, (1 - missed) * RETURN_SHARE * (mean - usage));
        load->requests[resource] += tenant->requests[resource];
    }
    if (!has_habit && !isnan(tenant->usage[CPU]))
        appetite.mean[CPU] = tenant->usage[CPU];
    add_character(load, node, tenant->kin, &appetite, tenant->kin->tally++);
    load->pods += !tenant->daemon;
}

const struct burden *node_load(struct node *node)
{
    if (node->load_is_current)
        return &node->load;
    node->load = (struct burden){0};
    EACH_RESOURCE (resource)
        node->load.present[resource] = node->load.expected[resource] =
            clamp(node->reading.ratios[resource], 0, 1);
    EACH_TENANT (tenant, node)
        add_tenant(&node->load, tenant);
    EACH_TENANT (tenant, node)
        tenant->kin->tally = 0;
    node->load_is_current = true;
    return &node->load;
}

double load_peak(const struct burden *load, enum resource resource)
{
    return fmax(load->present[resource],
                load->expected[resource] + PEAK_DEVIATIONS * sqrt(load->variance[resource]));
}

void node_learn(struct node *node, int64_t period_ms)
{
    double hours = (double)period_ms / (double)HOUR_MS;
    EACH_TENANT (tenant, node) {
        struct kin *kin = tenant->kin;
        if (!tenant_is_read(tenant))
            continue;
        fit_add(&kin->habit, tenant->usage[CPU],
                isnan(tenant->usage[MEMORY]) ? tenant->requests[MEMORY] : tenant->usage[MEMORY],
                hours, HABIT_MEMORY_HOURS * kin->tenant_count);
        kin->seen_ms = max_i64(kin->seen_ms, tenant->seen_ms);
    }
    interference_learn(node);
    node->load_is_current = false;
}
