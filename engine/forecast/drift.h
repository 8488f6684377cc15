/* Has demand left its usual level? The score passes 1 when the last few values differ from the
 * level by much more than they usually do. It falls again as the level follows. */
#pragma once

enum { DRIFT_RECENT = 4 };

/* All zeros is empty. */
struct drift {
    double recent[DRIFT_RECENT];
    double level, usual_variance, count, score;
};

void drift_learn(struct drift *drift, double value);
/* NaN until there is enough history. */
double drift_score(const struct drift *drift);
