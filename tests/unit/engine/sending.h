/* A fleet, and a sender of cAdvisor's and kube-state-metrics' series to it. */
#pragma once
#include "engine/fleet/fleet.h"
#include "tests/unit/check.h"

#include <stdio.h>

#define START_MS INT64_C(1767571200000)

struct sent_series {
    char pod[40];
    struct label labels[5];
    size_t label_count;
};

/* A pod's CPU counter. `replica` may be NULL. */
static inline void name_series(struct sent_series *series, int workload, int revision, int pod,
                               const char *replica)
{
    static const char letters[] = "bcdfghjklmnpqrstvwxz";
    snprintf(series->pod, sizeof series->pod, "web%dx-bb%c%c%c-bbb%c%c", workload,
             letters[revision / 400 % 20], letters[revision / 20 % 20], letters[revision % 20],
             letters[pod / 20], letters[pod % 20]);
    series->labels[0] = (struct label){TEXT("__name__"), TEXT("container_cpu_usage_seconds_total")};
    series->labels[1] = (struct label){TEXT("container"), TEXT("app")};
    series->labels[2] = (struct label){TEXT("namespace"), TEXT("shop")};
    series->labels[3] = (struct label){TEXT("pod"), text_of(series->pod)};
    series->labels[4] = (struct label){TEXT("prometheus_replica"), text_of(replica ? replica : "")};
    series->label_count = replica ? 5 : 4;
}

static inline struct time_series with_samples(const struct sent_series *series,
                                              const struct sample *samples, size_t count)
{
    return (struct time_series){{series->labels, series->label_count}, samples, count, NULL, 0};
}
