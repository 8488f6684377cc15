#include "engine/policy/incident.h"

#include "base/arithmetic.h"

static const double CALM_MEMORY = 30, ASSUMED_CALM = 0.4;
/* Below this, pods that did fine a moment ago are not what has changed. */
static const double PLAINLY_ENOUGH = 0.5;
static const double LEAST_RELIEF = 0.7, MOST_RELIEF = 0.33, SAME_UTILISATION = 1.15;

/* One bad period is a pause or a restart. */
enum { PERIODS_TO_ACT = 2, PERIODS_KEPT = 5 };

static bool is_surprising(const struct curve *curve, struct lateness seen, double budget)
{
    double tolerated = 4 * curve_at(curve, seen.utilisation) + fmin(5 * budget, 0.1);
    return seen.late > tolerated * seen.requests + 3;
}

static double relief_for(const struct incident *incident, double utilisation)
{
    double calm =
        incident->calm_requests > 0 ? incident->calm_work / incident->calm_requests : ASSUMED_CALM;
    if (utilisation < PLAINLY_ENOUGH && utilisation <= SAME_UTILISATION * calm)
        return utilisation;
    return clamp(calm, MOST_RELIEF * utilisation, LEAST_RELIEF * utilisation);
}

static void go_on(struct incident *incident, struct lateness seen)
{
    if (incident->state == INCIDENT_NONE) {
        incident->state = INCIDENT_SUSPECTED;
        incident->periods = 0;
        incident->first = (struct lateness){seen.utilisation, 0, 0};
        incident->relief = relief_for(incident, seen.utilisation);
    }
    if (++incident->periods <= PERIODS_KEPT)
        incident->first = (struct lateness){fmin(incident->first.utilisation, seen.utilisation),
                                            incident->first.requests + seen.requests,
                                            incident->first.late + seen.late};
    if (seen.utilisation <= SAME_UTILISATION * incident->relief)
        incident->state = INCIDENT_NOT_CAPACITY;
}

double incident_judge(struct incident *incident, struct curve *curve, struct lateness seen,
                      double budget)
{
    struct lateness first = incident->first;
    bool lingering = incident->state == INCIDENT_NOT_CAPACITY &&
                     seen.late * first.requests > first.late * seen.requests / 2;
    if (lingering || is_surprising(curve, seen, budget)) {
        go_on(incident, seen);
        return curve_at(curve, seen.utilisation) * seen.requests;
    }
    double late = seen.late;
    if (incident->state == INCIDENT_SUSPECTED) {
        curve_add(curve, first.utilisation, first.requests, first.late);
        late += first.late;
    }
    incident->state = INCIDENT_NONE;
    curve_add(curve, seen.utilisation, seen.requests, seen.late);
    if (seen.late <= 5 * budget * seen.requests) {
        incident->calm_work +=
            (seen.utilisation * seen.requests - incident->calm_work) / CALM_MEMORY;
        incident->calm_requests += (seen.requests - incident->calm_requests) / CALM_MEMORY;
    }
    return late;
}

double incident_relief(const struct incident *incident)
{
    return incident->state == INCIDENT_SUSPECTED && incident->periods >= PERIODS_TO_ACT
               ? incident->relief
               : INFINITY;
}
