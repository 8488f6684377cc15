/* One write request: owner series first, then every other sample in order of time. */
#include "base/arithmetic.h"
#include "base/array.h"
#include "base/units.h"
#include "engine/fleet/routing.h"
#include "engine/fleet/timeline.h"

#include <stdlib.h>

/* As far as Prometheus itself lets a sender's clock run ahead. */
static const int64_t FURTHEST_AHEAD_MS = 10 * MINUTE_MS;

struct pending {
    struct sample sample;
    const struct histogram_sample *histogram; /* NULL for a plain sample */
    struct series *uses;
};

struct batch {
    struct pending *items;
    size_t count, capacity;
    int64_t earliest_ms, latest_ms;
    bool has_history; /* some series brought several samples */
};

static size_t size_of(const struct time_series *series)
{
    return series->sample_count + series->histogram_count;
}

static struct pending sample_at(const struct time_series *series, size_t index)
{
    if (index < series->sample_count)
        return (struct pending){series->samples[index], NULL, NULL};
    const struct histogram_sample *histogram = &series->histograms[index - series->sample_count];
    return (struct pending){{histogram->time_ms, histogram->count}, histogram, NULL};
}

static bool is_timely(int64_t time_ms, int64_t now_ms)
{
    return time_ms > 0 && time_ms <= now_ms + FURTHEST_AHEAD_MS;
}

/* Of the samples that could start a series; 0 if there is none. */
static int64_t latest_usable_ms(const struct time_series *series, int64_t now_ms)
{
    int64_t latest_ms = 0;
    for (size_t i = 0; i < size_of(series); i++) {
        struct sample sample = sample_at(series, i).sample;
        if (is_timely(sample.time_ms, now_ms) && !is_stale_marker(sample.value))
            latest_ms = max_i64(latest_ms, sample.time_ms);
    }
    return latest_ms;
}

static enum sample_fate fate_of(enum admission admission)
{
    return admission == ADMITTED      ? SAMPLE_ACCEPTED
           : admission == PAST_LIMIT  ? SAMPLE_OVER_LIMIT
           : admission == BADLY_NAMED ? SAMPLE_BAD_LABELS
                                      : SAMPLE_UNUSED;
}

static const struct rule *owner_rule(const struct rule *rule)
{
    while (rule && rule->route != ROUTE_POD_OWNER && rule->route != ROUTE_REPLICA_SET_OWNER)
        rule = rule->next;
    return rule;
}

/* Gives the fate of a series that has no other use. */
static enum admission note_owner(struct fleet *fleet, const struct time_series *series,
                                 int64_t now_ms)
{
    struct text metric = labels_get(series->labels, TEXT("__name__"));
    if (!text_ends_with(metric, TEXT("_owner")))
        return NOT_WANTED;
    const struct rule *rule = owner_rule(rules_for(&fleet->rules, metric));
    int64_t time_ms = rule ? latest_usable_ms(series, now_ms) : 0;
    return time_ms ? routing_note_owner(fleet, rule->route, series->labels, time_ms) : NOT_WANTED;
}

/* NULL for a series that nothing takes, and then `admission` says why. */
static struct series *find_uses(struct fleet *fleet, const struct time_series *series,
                                int64_t now_ms, enum admission *admission)
{
    struct text metric = labels_get(series->labels, TEXT("__name__"));
    const struct rule *rules = rules_for(&fleet->rules, metric);
    *admission = NOT_WANTED;
    if ((!rules && !fleet->rules.for_any_metric) || text_starts_with(metric, TEXT("tidemark_")))
        return NULL;
    struct key key = key_add_labels(fleet->seed, series->labels);
    struct series *uses = table_get(&fleet->store.series, key);
    int64_t time_ms = !uses || uses->unsettled ? latest_usable_ms(series, now_ms) : 0;
    if (!time_ms)
        return uses;
    fleet->latest_ms = max_i64(fleet->latest_ms, time_ms);
    *admission = routing_admit(fleet, rules, series, key);
    if (*admission == ADMITTED)
        *admission = NOT_WANTED;
    return table_get(&fleet->store.series, key);
}

static bool collect(struct fleet *fleet, const struct time_series *series, enum admission as_owner,
                    struct batch *batch, int64_t now_ms)
{
    enum admission admission;
    struct series *uses = find_uses(fleet, series, now_ms, &admission);
    size_t count = size_of(series);
    if (admission == NO_MEMORY ||
        (uses && !array_reserve(&batch->items, &batch->capacity, batch->count + count,
                                sizeof *batch->items)))
        return false;
    batch->has_history |= uses && count > 1;
    for (size_t i = 0; i < count; i++) {
        struct pending pending = sample_at(series, i);
        int64_t time_ms = pending.sample.time_ms;
        if (!is_timely(time_ms, now_ms)) {
            fleet->stats.samples[SAMPLE_BAD_TIME]++;
        } else if (!uses) {
            fleet->stats.samples[fate_of(admission == NOT_WANTED ? as_owner : admission)]++;
        } else {
            pending.uses = uses;
            batch->items[batch->count++] = pending;
            batch->earliest_ms = min_i64(batch->earliest_ms, time_ms);
            batch->latest_ms = max_i64(batch->latest_ms, time_ms);
        }
    }
    return true;
}

static int by_time(const void *a, const void *b)
{
    int64_t a_ms = ((const struct pending *)a)->sample.time_ms;
    int64_t b_ms = ((const struct pending *)b)->sample.time_ms;
    return (a_ms > b_ms) - (a_ms < b_ms);
}

/* Observations are taken to be spread evenly over the bucket that the threshold falls in. */
static double count_within(const struct histogram_sample *histogram, double threshold)
{
    double count = 0;
    for (size_t i = 0; i < histogram->bucket_count; i++) {
        const struct histogram_bucket *bucket = &histogram->buckets[i];
        double lower = fmax(bucket->lower, 0);
        count += bucket->upper <= threshold * (1 + 1e-6)
                     ? bucket->count
                     : bucket->count * clamp((threshold - lower) / (bucket->upper - lower), 0, 1);
    }
    return count;
}

static void apply(struct fleet *fleet, const struct pending *pending, int64_t now_ms)
{
    enum sample_fate best = SAMPLE_FATE_COUNT;
    for (struct series *use = pending->uses; use; use = use->next_use) {
        struct sample sample = pending->sample;
        if (pending->histogram && use->role == ROLE_ON_TIME && !isnan(sample.value))
            sample.value = count_within(pending->histogram, (double)use->threshold);
        enum sample_fate fate = timeline_add(fleet, use, sample, now_ms);
        best = fate < best ? fate : best;
    }
    fleet->stats.samples[best]++;
}

bool fleet_ingest(struct fleet *fleet, const struct time_series *series, size_t count,
                  int64_t now_ms)
{
    struct batch batch = {.earliest_ms = INT64_MAX};
    enum admission *as_owner = malloc((count + 1) * sizeof *as_owner);
    bool ok = as_owner;
    for (size_t i = 0; ok && i < count; i++)
        ok = (as_owner[i] = note_owner(fleet, &series[i], now_ms)) != NO_MEMORY;
    for (size_t i = 0; ok && i < count; i++)
        ok = collect(fleet, &series[i], as_owner[i], &batch, now_ms);

    if (ok && batch.count) {
        if (batch.has_history || batch.latest_ms - batch.earliest_ms > fleet->config->period_ms)
            qsort(batch.items, batch.count, sizeof *batch.items, by_time);
        for (size_t i = 0; i < batch.count; i++)
            apply(fleet, &batch.items[i], now_ms);
        fleet->latest_ms = max_i64(fleet->latest_ms, batch.latest_ms);
    }
    fleet->stats.series = fleet->store.series_count;
    free(batch.items);
    free(as_owner);
    return ok;
}
