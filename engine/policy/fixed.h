/* The HPA's rule without its tolerance: a scale-down goes to the highest recent result. */
#pragma once
#include "engine/policy/decision.h"

enum { FIXED_WINDOW_SECONDS = 300 };

/* All zeros is the start. Only periods with data count toward the window. */
struct fixed {
    int32_t results[FIXED_WINDOW_SECONDS]; /* a ring; a period is a second or more */
    int64_t count;
    int64_t remaining; /* periods until the highest result leaves the window */
};

struct proposal fixed_decide(struct fixed *fixed, struct decision wanted, int64_t period_ms);
