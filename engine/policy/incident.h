/* Lateness far beyond the curve is either the curve's mistake or nothing to do with pods. To tell
 * which, the pods are relieved once. Until that is settled, the lateness teaches nothing. */
#pragma once
#include "engine/policy/curve.h"

#include <stdint.h>

struct lateness {
    double utilisation, requests, late;
};

enum incident_state { INCIDENT_NONE, INCIDENT_SUSPECTED, INCIDENT_NOT_CAPACITY };

/* All zeros is the start. */
struct incident {
    enum incident_state state;
    int64_t periods;
    struct lateness first; /* summed over its first few periods, at the lowest utilisation */
    double relief;         /* the utilisation at which to try the pods */
    double calm_work, calm_requests; /* their ratio is the recent utilisation without trouble */
};

/* Teaches the curve, and gives the late requests that more pods might have saved. */
double incident_judge(struct incident *incident, struct curve *curve, struct lateness seen,
                      double budget);
/* The utilisation to stay below for the test; infinite when there is none. */
double incident_relief(const struct incident *incident);
