/* What Pod objects say of their size and their start. No I/O. */
#pragma once
#include "engine/fleet/fleet.h"

#include <jansson.h>

/* Cores or bytes; `side` is "requests" or "limits". NaN where it is not set. */
double container_amount(const json_t *container, const char *side, const char *resource);
/* Of a pod or a template. A NULL `container` stands for all but the mesh's proxies. */
struct pod_size pod_size_of(const json_t *pod, const char *container);
/* The size of the newest of the pods, and their median time from creation to readiness. */
struct pod_facts pods_facts(const json_t *pods, const char *container);
