/* A fleet's life, and what it does as the wall clock moves. */
#include "base/units.h"
#include "engine/fleet/directory.h"
#include "engine/fleet/membership.h"
#include "engine/fleet/timeline.h"
#include "engine/fleet/workload.h"

#include <stdlib.h>

static const int64_t OWNER_MEMORY_MS = HOUR_MS, OWNER_SWEEP_MS = 10 * MINUTE_MS;

struct fleet *fleet_create(const struct fleet_config *config, struct fleet_listener listener,
                           struct key seed)
{
    struct fleet *fleet = malloc(sizeof *fleet);
    if (!fleet)
        return NULL;
    *fleet = (struct fleet){.config = config,
                            .listener = listener,
                            .seed = seed,
                            .owners.seed = seed,
                            .targets.seed = seed};
    store_shape(&fleet->store, config);
    if (!rules_init(&fleet->rules, config, seed) || !targets_add_listed(&fleet->targets, config) ||
        !directory_enrol_listed(fleet)) {
        fleet_destroy(fleet);
        return NULL;
    }
    return fleet;
}

void fleet_destroy(struct fleet *fleet)
{
    if (!fleet)
        return;
    directory_free(fleet);
    store_free(&fleet->store);
    owners_free(&fleet->owners);
    rules_free(&fleet->rules);
    free(fleet);
}

const struct fleet_stats *fleet_stats(const struct fleet *fleet)
{
    return &fleet->stats;
}

static bool has_several_clusters(const struct fleet *fleet)
{
    const struct workload *first = NULL;
    for (struct subject *subject = fleet->subjects; subject; subject = subject->next) {
        const struct workload *workload = as_workload(subject);
        if (!workload || !subject->newest_ms || !subject_is_present(subject))
            continue;
        if (first && !text_equal(first->place.cluster, workload->place.cluster))
            return true;
        first = workload;
    }
    return false;
}

static void look_after(struct fleet *fleet, struct subject *subject, bool clusters_changed,
                       int64_t now_ms)
{
    struct workload *workload = as_workload(subject);
    if (subject->pods || subject->awaited)
        subject->dormant = subject_is_dormant(fleet, subject, now_ms);
    subject->awaited &= !subject->pods && !subject->dormant;
    if (subject->dormant) {
        store_drop_all(&fleet->store, subject);
        timeline_retract(fleet, subject, now_ms);
    } else if (subject->queued) {
        return;
    } else if (!workload) {
        if (subject->published != subject_is_shown(fleet, subject))
            timeline_reconsider(fleet, subject, now_ms);
    } else if (workload->owner_changes != fleet->owners.changes && !workload->fresh) {
        timeline_evaluate(fleet, subject, now_ms); /* no coming sample would review its pods */
    } else if (workload_is_due(fleet, workload, now_ms) ||
               subject->published != subject_is_shown(fleet, subject) || clusters_changed) {
        timeline_reconsider(fleet, subject, now_ms);
    }
}

static void update(struct fleet *fleet, int64_t due_ms, int64_t now_ms)
{
    fleet->started_ms = fleet->started_ms ? fleet->started_ms : now_ms;
    bool several = has_several_clusters(fleet), changed = several != fleet->several_clusters;
    fleet->several_clusters = several;
    timeline_evaluate_due(fleet, due_ms, now_ms);
    for (struct subject **link = &fleet->subjects; *link;) {
        look_after(fleet, *link, changed, now_ms);
        if (subject_is_forgotten(fleet, *link, now_ms)) {
            timeline_retract(fleet, *link, now_ms);
            directory_remove(fleet, link);
        } else {
            link = &(*link)->next;
        }
    }
    if (fleet->latest_ms - fleet->swept_ms > OWNER_SWEEP_MS) {
        fleet->swept_ms = fleet->latest_ms;
        owners_forget_before(&fleet->owners, fleet->latest_ms - OWNER_MEMORY_MS);
    }
    fleet->stats.series = fleet->store.series_count;
}

void fleet_tick(struct fleet *fleet, int64_t now_ms)
{
    update(fleet, now_ms, now_ms);
}

void fleet_settle(struct fleet *fleet, int64_t now_ms)
{
    update(fleet, INT64_MAX, now_ms);
}
