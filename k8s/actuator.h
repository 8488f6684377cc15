/* Carries the engine's advice to the scale subresource of every workload in scale mode. */
#pragma once
#include "engine/fleet/fleet.h"
#include "k8s/client.h"

struct actuator;
struct event_base;

/* Starts once the loop runs. The pointers must outlive the actuator. */
struct actuator *actuator_create(struct event_base *loop, struct kube_client *client,
                                 struct fleet *fleet, int64_t period_ms, struct error *err);
void actuator_set_period(struct actuator *actuator, int64_t period_ms);
/* Takes NULL. Cancels the calls under way. */
void actuator_destroy(struct actuator *actuator);
