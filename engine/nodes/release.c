#include "engine/nodes/release.h"

#include "engine/nodes/placement.h"

#include <stdlib.h>

const char *release_name(enum release release)
{
#define AS_NAME(id, name) name,
    static const char *const names[] = {VERDICTS(AS_NAME)};
    return names[release];
}

struct berth {
    struct node *node;
    double fullness;
    struct demand limit, room;
    bool open;   /* it can take pods */
    bool taking; /* the plan has moved some to it */
};

struct plan {
    struct berth *berths; /* emptiest first */
    size_t count, fullest_with_room;
    struct demand limit, peak; /* of the nodes that stay; of the whole cluster */
    bool knows_peak;
};

static void add_demand(struct demand *to, const struct demand *amount, double factor)
{
    EACH_RESOURCE (resource) {
        to->usage[resource] += factor * amount->usage[resource];
        to->requests[resource] += factor * amount->requests[resource];
    }
}

static bool fits(const struct demand *amount, const struct demand *room)
{
    bool fitting = true;
    EACH_RESOURCE (resource)
        fitting &= amount->usage[resource] <= fmax(room->usage[resource], 0) &&
                   amount->requests[resource] <= fmax(room->requests[resource], 0);
    return fitting;
}

static struct berth berth_of(struct node *node, const struct nodes_config *config,
                             struct demand *present)
{
    const struct burden *load = node_load(node);
    struct berth berth = {node, node_fullness(config, node),
                          .open = !node->cordoned && !node->holds_data};
    struct demand used;
    EACH_RESOURCE (resource) {
        double capacity = fmax(node->capacity[resource], 0);
        berth.limit.usage[resource] = config->thresholds[resource] * capacity;
        berth.limit.requests[resource] =
            node->allocatable[resource] > 0 ? node->allocatable[resource] : capacity;
        used.usage[resource] = load->present[resource] * capacity;
        used.requests[resource] = load->requests[resource];
    }
    berth.room = berth.limit;
    add_demand(&berth.room, &used, -1);
    add_demand(present, &used, 1);
    return berth;
}

/* Those that take no pods anyway go first. */
static int by_fullness(const void *a, const void *b)
{
    const struct berth *first = a, *second = b;
    int order = (first->fullness > second->fullness) - (first->fullness < second->fullness);
    return first->open != second->open ? first->open - second->open
           : order                     ? order
                                       : text_compare(first->node->name, second->node->name);
}

static struct demand demand_of(const struct tenant *tenant)
{
    struct appetite appetite = appetite_of(tenant->kin, tenant->requests);
    struct demand demand;
    EACH_RESOURCE (resource) {
        demand.usage[resource] =
            isnan(tenant->usage[resource]) ? appetite.mean[resource] : tenant->usage[resource];
        demand.requests[resource] = tenant->requests[resource];
    }
    return demand;
}

/* The search goes on from where the last pod fitted. Room taken by a node that then has to stay is
 * not given back, which errs toward keeping nodes. */
static bool rehouse(struct plan *plan, const struct berth *leaving)
{
    EACH_TENANT (tenant, leaving->node) {
        struct demand demand = demand_of(tenant);
        bool housed = tenant->daemon;
        for (size_t tried = 0; !housed && tried < plan->count; tried++) {
            struct berth *host = &plan->berths[plan->fullest_with_room];
            if ((housed = host != leaving && host->open && fits(&demand, &host->room))) {
                add_demand(&host->room, &demand, -1);
                host->taking = true;
            } else {
                plan->fullest_with_room = (plan->fullest_with_room + plan->count - 1) % plan->count;
            }
        }
        if (!housed)
            return false;
    }
    return true;
}

static enum release judge(struct plan *plan, struct berth *berth, const struct demand *present)
{
    if (berth->node->holds_data)
        return RELEASE_HOLDS_DATA;
    EACH_TENANT (tenant, berth->node)
        if (tenant->pinned && !tenant->daemon)
            return RELEASE_PINNED_POD;
    struct demand left = plan->limit;
    add_demand(&left, &berth->limit, berth->open ? -1 : 0);
    if (berth->taking || !(left.usage[CPU] > 1e-6) || !fits(present, &left))
        return RELEASE_NEEDED_NOW;
    if (!fits(&plan->peak, &left))
        return RELEASE_NEEDED_AT_PEAK;
    if (!rehouse(plan, berth))
        return RELEASE_NEEDED_NOW;
    berth->open = false;
    plan->limit = left;
    return plan->knows_peak ? RELEASE_RELEASABLE : RELEASE_SHORT_HISTORY;
}

void release_plan(struct site *site, const struct nodes_config *config, int64_t now_ms)
{
    struct plan plan = {.berths = calloc(site->node_count + 1, sizeof *plan.berths)};
    struct demand present = {0};
    if (!plan.berths)
        return;
    for (size_t i = 0; i < site->node_count; i++) {
        struct node *node = site->nodes[i];
        node->release = node->holds_data ? RELEASE_HOLDS_DATA : RELEASE_NO_DATA;
        if (!node_is_fresh(node, config, now_ms) || !(node->capacity[CPU] > 0))
            continue;
        struct berth *berth = &plan.berths[plan.count++];
        *berth = berth_of(node, config, &present);
        add_demand(&plan.limit, &berth->limit, berth->open);
    }
    qsort(plan.berths, plan.count, sizeof *plan.berths, by_fullness);
    plan.knows_peak = diary_next_peak(&site->diary, &plan.peak);
    plan.fullest_with_room = plan.count - 1;
    for (struct berth *berth = plan.berths; berth < plan.berths + plan.count; berth++)
        berth->node->release = judge(&plan, berth, &present);
    site->changed = false;
    free(plan.berths);
}
