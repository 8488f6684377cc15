/* One write request: owner series first, then every other sample in order of time. */
#include "base/arithmetic.h"
#include "base/units.h"
#include "engine/fleet/pair.h"
#include "engine/fleet/routing.h"
#include "engine/fleet/timeline.h"

#include <stdlib.h>

/* As far as Prometheus itself lets a sender's clock run ahead. */
static const int64_t FURTHEST_AHEAD_MS = 10 * MINUTE_MS;

/* What is left of one series' samples, or of its histograms. */
struct cursor {
    int64_t time_ms; /* of the next */
    const struct time_series *series;
    struct series *uses;
    uint32_t sender, next;
};

struct batch {
    struct cursor *cursors;
    size_t count;
    int64_t earliest_ms, latest_ms;
    bool has_history; /* some series brought several samples */
};

static size_t size_of(const struct time_series *series)
{
    return series->sample_count + series->histogram_count;
}

static struct sample sample_at(const struct time_series *series, size_t index)
{
    if (index < series->sample_count)
        return series->samples[index];
    const struct histogram_sample *histogram = &series->histograms[index - series->sample_count];
    return (struct sample){histogram->time_ms, histogram->count};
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
        struct sample sample = sample_at(series, i);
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
                                int64_t now_ms, enum admission *admission, uint32_t *sender)
{
    struct text metric = labels_get(series->labels, TEXT("__name__"));
    const struct rule *rules = rules_for(&fleet->rules, metric);
    *admission = NOT_WANTED;
    if ((!rules && !fleet->rules.for_any_metric) || text_starts_with(metric, TEXT("tidemark_")))
        return NULL;
    struct label room[LABELS_MAX];
    *sender = pair_sender(fleet->config, series->labels, fleet->seed);
    struct key key = key_add_labels(
        fleet->seed, *sender ? pair_strip(fleet->config, series->labels, room) : series->labels);
    struct series *uses = table_get(&fleet->store.series, key);
    int64_t time_ms = !uses || uses->unsettled ? latest_usable_ms(series, now_ms) : 0;
    if (!time_ms)
        return uses;
    fleet->latest_ms = max_i64(fleet->latest_ms, time_ms);
    *admission = routing_admit(fleet, rules, series, key, now_ms);
    if (*admission == ADMITTED)
        *admission = NOT_WANTED;
    return table_get(&fleet->store.series, key);
}

static void add_cursor(struct batch *batch, struct cursor cursor)
{
    cursor.time_ms = sample_at(cursor.series, cursor.next).time_ms;
    batch->cursors[batch->count++] = cursor;
    batch->earliest_ms = min_i64(batch->earliest_ms, cursor.time_ms);
    batch->latest_ms = max_i64(batch->latest_ms, cursor.time_ms);
}

static bool collect(struct fleet *fleet, const struct time_series *series, enum admission as_owner,
                    struct batch *batch, int64_t now_ms)
{
    enum admission admission;
    uint32_t sender = 0;
    struct series *uses = find_uses(fleet, series, now_ms, &admission, &sender);
    if (admission == NO_MEMORY)
        return false;
    if (!uses) {
        enum sample_fate fate = fate_of(admission == NOT_WANTED ? as_owner : admission);
        for (size_t i = 0; i < size_of(series); i++)
            fleet->stats
                .samples[is_timely(sample_at(series, i).time_ms, now_ms) ? fate
                                                                         : SAMPLE_BAD_TIME]++;
        return true;
    }
    batch->has_history |= size_of(series) > 1;
    if (series->sample_count)
        add_cursor(batch, (struct cursor){0, series, uses, sender, 0});
    if (series->histogram_count)
        add_cursor(batch, (struct cursor){0, series, uses, sender, (uint32_t)series->sample_count});
    return true;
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

static enum sample_fate apply(struct fleet *fleet, const struct cursor *cursor, int64_t now_ms)
{
    const struct time_series *series = cursor->series;
    if (!is_timely(cursor->time_ms, now_ms))
        return SAMPLE_BAD_TIME;
    fleet->latest_ms = max_i64(fleet->latest_ms, cursor->time_ms);
    enum sample_fate best = SAMPLE_FATE_COUNT;
    for (struct series *use = cursor->uses; use; use = use->next_use) {
        struct sample sample = sample_at(series, cursor->next);
        if (cursor->next >= series->sample_count && use->role == ROLE_ON_TIME &&
            !isnan(sample.value))
            sample.value = count_within(&series->histograms[cursor->next - series->sample_count],
                                        (double)use->threshold);
        enum sample_fate fate = pair_admits(use, cursor->sender, sample)
                                    ? timeline_add(fleet, use, sample, now_ms)
                                    : SAMPLE_OTHER_REPLICA;
        best = fate < best ? fate : best;
    }
    return best;
}

static bool is_before(const struct cursor *a, const struct cursor *b)
{
    return a->time_ms != b->time_ms ? a->time_ms < b->time_ms : a->series < b->series;
}

static void sift_down(struct batch *heap, size_t at)
{
    struct cursor moving = heap->cursors[at];
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child +=
            child + 1 < heap->count && is_before(&heap->cursors[child + 1], &heap->cursors[child]);
        if (!is_before(&heap->cursors[child], &moving))
            break;
        heap->cursors[at] = heap->cursors[child];
    }
    heap->cursors[at] = moving;
}

/* A merge needs memory for each series, where a sort would need it for each sample. */
static void apply_in_order(struct fleet *fleet, struct batch *heap, int64_t now_ms)
{
    for (size_t i = heap->count / 2; i-- > 0;)
        sift_down(heap, i);
    while (heap->count) {
        struct cursor *first = heap->cursors;
        fleet->stats.samples[apply(fleet, first, now_ms)]++;
        if (++first->next == first->series->sample_count || first->next == size_of(first->series))
            *first = heap->cursors[--heap->count];
        else
            first->time_ms = sample_at(first->series, first->next).time_ms;
        sift_down(heap, 0);
    }
}

bool fleet_ingest(struct fleet *fleet, const struct time_series *series, size_t count,
                  int64_t now_ms)
{
    size_t cursors = 1;
    for (size_t i = 0; i < count; i++)
        cursors += (size_t)(series[i].sample_count > 0) + (series[i].histogram_count > 0);
    struct batch batch = {malloc(cursors * sizeof *batch.cursors), .earliest_ms = INT64_MAX};
    enum admission *as_owner = malloc((count + 1) * sizeof *as_owner);
    bool ok = as_owner && batch.cursors;
    for (size_t i = 0; ok && i < count; i++)
        ok = (as_owner[i] = note_owner(fleet, &series[i], now_ms)) != NO_MEMORY;
    for (size_t i = 0; ok && i < count; i++)
        ok = collect(fleet, &series[i], as_owner[i], &batch, now_ms);

    if (ok && (batch.has_history || batch.earliest_ms < batch.latest_ms - fleet->config->period_ms))
        apply_in_order(fleet, &batch, now_ms);
    for (size_t i = 0; ok && i < batch.count; i++)
        fleet->stats.samples[apply(fleet, &batch.cursors[i], now_ms)]++;
    fleet->stats.series = fleet->store.series_count;
    free(batch.cursors);
    free(as_owner);
    return ok;
}
