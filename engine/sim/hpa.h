/* The Kubernetes HorizontalPodAutoscaler on CPU, with its default behaviour. */
#pragma once
#include <stdint.h>

enum {
    HPA_SYNC_SECONDS = 15,
    HPA_USAGE_SYNCS = 4,
    HPA_LONGEST_WINDOW_MINUTES = 60,
    HPA_RING = 256
};

struct hpa_settings {
    double target;
    int window_minutes; /* of stabilisation before a scale-down */
    int min_replicas, max_replicas;
};

/* All zeros but the settings is the start. */
struct hpa {
    struct hpa_settings settings;
    int64_t syncs;
    double usage[HPA_USAGE_SYNCS]; /* a ring: it reads the last minute's mean */
    /* The recommendations in the window that no later one has matched, highest first. */
    struct {
        int64_t sync;
        int replicas;
    } highs[HPA_RING];
    uint64_t first, end;
};

/* `cores` are those that one-core pods used since the last sync. Gives the new count. */
int hpa_sync(struct hpa *hpa, double cores, int ready, int replicas);
