#include "engine/policy/settings.h"

#include "base/units.h"

#include <stddef.h>

const char *const policy_names[] = {"lare", "fixed", "auto", NULL};

const struct policy_settings default_policy_settings = {
    .policy = POLICY_AUTO,
    .objective = 0.99,
    .target = 0.75,
    .target_min = 0.05,
    .target_max = 0.95,
    .startup_ms = MINUTE_MS,
};
