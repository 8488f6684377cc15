#include "engine/policy/service.h"

#include "base/arithmetic.h"
#include "engine/policy/curve.h"

static const double FULL = 0.95, PROVEN_UTILISATION = 0.9;
/* Shares of the scheduler's periods. Short bursts are throttled even in an idle pod. */
static const double SOME_THROTTLING = 0.25, HEAVY_THROTTLING = 0.5;
static const double COST_MEMORY = 120, WORST_MISFIT = 0.3;

enum { FIRST_PERIODS = 5, FEWEST_FITTED = 3 };

struct fit {
    double cost, idle;
};

static struct fit solve(const struct service *service)
{
    /* Pods often rise and fall with requests. Where that hides the split, it is all cost. */
    double pods_squared = service->pods_squared * 1.005;
    double determinant = service->requests_squared * pods_squared - square(service->requests_pods);
    double idle = fmax((service->requests_squared * service->cores_pods -
                        service->requests_pods * service->cores_requests) /
                           determinant,
                       0);
    double cost =
        (service->cores_requests - idle * service->requests_pods) / service->requests_squared;
    return (struct fit){cost, idle};
}

static void learn_cost(struct service *service, double requests, double pods, double cores)
{
    /* Without requests the sums would fade to nothing, and with them the cost. */
    if (!(requests > 0))
        return;
    double count = (double)++service->fitted;
    double *sums[] = {&service->requests_squared, &service->requests_pods, &service->pods_squared,
                      &service->cores_requests,   &service->cores_pods,    &service->cores};
    double terms[] = {square(requests), requests * pods, square(pods),
                      cores * requests, cores * pods,    cores};
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
        *sums[i] = running_mean(*sums[i], terms[i], count, COST_MEMORY);
    struct fit fit = solve(service);
    double miss = fabs(cores - fit.cost * requests - fit.idle * pods);
    service->misfit = running_mean(service->misfit, fmin(miss, cores), count, COST_MEMORY);
}

double service_request_cost(const struct service *service)
{
    double cost = solve(service).cost;
    bool fits =
        service->fitted >= FEWEST_FITTED && service->misfit <= WORST_MISFIT * service->cores;
    return fits && cost > 0 ? cost : NAN;
}

double service_cores_for(const struct service *service, double requests, double pods)
{
    return service_request_cost(service) * requests + solve(service).idle * pods;
}

/* A request is not a ceiling. Where pods use more and show no strain, they are sized by their use.
 * Tidemark's own packing proves nothing, or it would push pods ever further past their request. */
static void learn_capacity(struct service *service, const struct policy_settings *settings,
                           const struct observation *seen, bool crowded)
{
    double use = seen->cpu_cores / seen->ready, budget = 1 - settings->objective;
    double late_share = seen->late / seen->requests;
    bool first = service->periods++ < FIRST_PERIODS;
    bool strained = seen->throttled >= SOME_THROTTLING || late_share > budget;
    if (use > service->pod_cpu && (first || (crowded && late_share <= budget))) {
        double easy = isnan(late_share) ? assumed_utilisation_at(budget) : PROVEN_UTILISATION;
        double room = strained ? 0 : (1 / easy - 1) * fmin(use / service->pod_cpu - 1, 1);
        service->capacity = fmax(service->capacity, use * (1 + room));
    }
    service->capacity = fmin(service->capacity, pod_limit_of(settings, seen));
}

struct load service_observe(struct service *service, const struct policy_settings *settings,
                            const struct observation *seen, bool crowded)
{
    double pod_cpu = pod_cpu_of(settings, seen);
    if (pod_cpu > 0 && pod_cpu != service->pod_cpu) {
        service->capacity = service->pod_cpu = pod_cpu;
        service->periods = 0;
    }
    struct load load = {seen->cpu_cores, NAN, false};
    if (!(seen->ready > 0 && service->pod_cpu > 0) || isnan(seen->cpu_cores))
        return load;
    learn_capacity(service, settings, seen, crowded);

    double use = seen->cpu_cores / seen->ready;
    load.utilisation = use / service->capacity;
    bool throttled = seen->throttled >= HEAVY_THROTTLING && load.utilisation >= 0.5;
    double limit = pod_limit_of(settings, seen);
    if (!throttled && use < FULL * (isnan(limit) ? service->capacity : limit)) {
        if (seen->coverage >= FULL)
            learn_cost(service, seen->requests, seen->ready, seen->cpu_cores);
        return load;
    }
    /* With no known limit, pods that use well over their capacity are evidently not stopped by it.
     */
    bool stopped = throttled || !isnan(limit) || load.utilisation < 1 / FULL;
    double needed = service_cores_for(service, seen->requests, seen->ready);
    load.cores = fmax(load.cores, needed);
    load.understated = stopped && isnan(needed);
    return load;
}
