/* The two objects of the `autoscaling` API group that the actuator reads. No I/O. */
#pragma once
#include "base/error.h"

#include <jansson.h>

/* Checks that `scale` is a Scale that can be patched safely, and gives its wanted replicas. */
bool scale_replicas(const json_t *scale, int *replicas, struct error *err);
/* A merge patch that applies only while the object is as `scale` shows it. Out of memory: NULL. */
json_t *scale_patch(const json_t *scale, int replicas);

/* Reduces a HorizontalPodAutoscalerList to what hpa_of needs. The caller owns the result. */
json_t *hpa_index(const json_t *list, struct error *err);
/* The name of an HPA that scales this target, or NULL. Borrowed from the index. */
const char *hpa_of(const json_t *index, const char *kind, const char *name);
