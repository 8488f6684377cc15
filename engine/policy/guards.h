/* The rules that come after the policy, and are the same for every policy. */
#pragma once
#include "engine/policy/decision.h"

/* Each of these blocks a scale-down, and none a scale-up. */
struct doubts {
    bool incomplete, short_history;
};

struct decision guards_apply(const struct policy_settings *settings, struct decision decision,
                             int current, struct doubts doubts);
