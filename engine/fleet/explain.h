/* Answers about a workload's decision that its state does not hold outright. */
#pragma once
#include "base/error.h"
#include "engine/fleet/workload.h"

enum { MOST_LACKS = 6 };

/* What is missing, in sentences. */
struct lacks {
    struct error items[MOST_LACKS];
    size_t count;
};

/* What keeps it from a recommendation, or from a better one. */
void explain_lacks(const struct fleet *fleet, const struct workload *workload, struct lacks *lacks);

/* Seconds from now. NaN: not until what the reason names has ended. */
struct next_change {
    double period_ends, scale_up, scale_down;
};

struct next_change explain_next_change(const struct fleet *fleet, const struct workload *workload,
                                       int64_t now_ms);
/* How many series play the role. */
size_t explain_series_count(const struct workload *workload, enum role role);
