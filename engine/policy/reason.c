#include "engine/policy/reason.h"

#define AS_ROW(id, name, meaning) {name, meaning},
static const struct {
    const char *name, *meaning;
} reasons[] = {REASONS(AS_ROW)};

const char *reason_name(enum reason reason)
{
    return reasons[reason].name;
}

const char *reason_meaning(enum reason reason)
{
    return reasons[reason].meaning;
}
