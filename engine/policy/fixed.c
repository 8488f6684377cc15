#include "engine/policy/fixed.h"

#include "base/arithmetic.h"
#include "base/units.h"

struct proposal fixed_decide(struct fixed *fixed, struct decision wanted, int64_t period_ms)
{
    int64_t window = divide_up(FIXED_WINDOW_SECONDS * SECOND_MS, period_ms);
    fixed->results[fixed->count++ % FIXED_WINDOW_SECONDS] = wanted.replicas;
    fixed->remaining = 0;
    int highest = wanted.replicas;
    for (int64_t age = 1; age < min_i64(window, fixed->count); age++) {
        int result = fixed->results[(fixed->count - 1 - age) % FIXED_WINDOW_SECONDS];
        if (result > highest) {
            highest = result;
            fixed->remaining = window - age;
        }
    }
    return (struct proposal){wanted, highest, REASON_COOLDOWN};
}
