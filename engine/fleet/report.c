#include "engine/fleet/report.h"

const char *const bound_names[] = {"low", "mid", "high"};
