#include "engine/policy/guards.h"

struct decision guards_apply(const struct policy_settings *settings, struct decision decision,
                             int current, struct doubts doubts)
{
    if (decision.reason == REASON_UNKNOWN_POD_SIZE)
        return (struct decision){REPLICAS_UNKNOWN, decision.reason};
    if (doubts.incomplete && decision.replicas < current)
        decision = (struct decision){current, REASON_INCOMPLETE_DATA};
    if (doubts.short_history && decision.replicas < current)
        decision = (struct decision){current, REASON_SHORT_HISTORY};
    return within_bounds(settings, decision, current);
}
