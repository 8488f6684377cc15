#include "engine/forecast/drift.h"

#include "base/arithmetic.h"

#include <stdbool.h>
#include <string.h>

static const double FEWEST_VALUES = 20, LEVEL_MEMORY = 40, USUAL_MEMORY = 1440;
/* On the scale of (a - b) / (a + b), where a threefold jump is 0.5. */
static const double SMALLEST_DEPARTURE = 0.25, USUAL_TIMES = 4;

void drift_learn(struct drift *drift, double value)
{
    memmove(drift->recent + 1, drift->recent, sizeof drift->recent - sizeof *drift->recent);
    drift->recent[0] = value;
    drift->count++;
    double recent = 0;
    for (int i = 0; i < DRIFT_RECENT; i++)
        recent += drift->recent[i] / fmin(drift->count, DRIFT_RECENT);
    bool judging = drift->count > FEWEST_VALUES;
    drift->level =
        running_mean(drift->level, value, judging ? LEVEL_MEMORY : drift->count, LEVEL_MEMORY);

    double size = fabs(recent) + fabs(drift->level);
    double departure = size > 0 ? fabs(recent - drift->level) / size : 0;
    drift->score = departure / fmax(SMALLEST_DEPARTURE, USUAL_TIMES * sqrt(drift->usual_variance));
    /* A departure must not teach a young model that departures are usual. */
    bool departed = judging && drift->score > 0.5;
    drift->usual_variance = running_mean(drift->usual_variance, square(departure),
                                         departed ? USUAL_MEMORY : drift->count, USUAL_MEMORY);
}

double drift_score(const struct drift *drift)
{
    return drift->count > FEWEST_VALUES ? drift->score : NAN;
}
