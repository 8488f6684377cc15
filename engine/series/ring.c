#include "engine/series/ring.h"

#include "base/arithmetic.h"
#include "base/units.h"

/* Far above any real counter or gauge, and small enough that squares of sums stay finite. */
static const double MAX_VALUE = 1e24;

/* A longer silence is a gap, as in PromQL's look-back. */
static int64_t longest_stretch_ms(const struct ring_shape *shape)
{
    return max_i64(5 * MINUTE_MS, 2 * shape->period_ms);
}

/* NaN where the step cannot be believed. */
static double counter_increase(const struct ring *ring, const struct ring_shape *shape,
                               double value, double seconds)
{
    bool reset = value < ring->last_value;
    if (reset && ring->handed_over)
        return seconds * (double)ring->recent[0].rate;
    double increase = reset ? value : value - ring->last_value;
    /* Taking a slight dip for a restart would count the counter's whole life again. */
    bool dip = reset && value > 0.9 * ring->last_value && ring->recent[0].ms &&
               increase > 10 * seconds * (double)ring->recent[0].rate;
    return dip || increase > shape->max_rate * seconds ? NAN : increase;
}

static void spread(const struct ring *ring, double *amounts, const struct ring_shape *shape,
                   int64_t to_ms, double amount)
{
    int64_t from_ms = ring->last_ms, period_ms = shape->period_ms;
    int64_t head = period_at(from_ms, period_ms), last = period_at(to_ms, period_ms);
    for (int64_t period = max_i64(head, last - shape->slots + 1); period <= last; period++) {
        int64_t overlap_ms =
            min_i64(to_ms, (period + 1) * period_ms) - max_i64(from_ms, period * period_ms);
        double *slot = &amounts[period % shape->slots];
        *slot = (period == head ? *slot : 0) +
                amount * ((double)overlap_ms / (double)(to_ms - from_ms));
    }
}

static void note_gap(struct ring *ring, const struct ring_shape *shape, int64_t to_ms)
{
    /* There is room for one gap, so it swallows an earlier one that is still in the ring. */
    if (!ring->gap_to_ms || ring->gap_to_ms < to_ms - (shape->slots + 1) * shape->period_ms)
        ring->gap_from_ms = ring->last_ms;
    ring->gap_to_ms = to_ms;
    memset(ring->recent, 0, sizeof ring->recent);
}

static bool add_stretch(struct ring *ring, double *amounts, const struct ring_shape *shape,
                        struct sample sample)
{
    int64_t ms = sample.time_ms - ring->last_ms;
    double seconds = seconds_of(ms);
    double amount = shape->counter ? counter_increase(ring, shape, sample.value, seconds)
                                   : sample.value * seconds;
    bool unknown = isnan(amount) || (ring->ended && !shape->counter);
    /* One odd sample is set aside. A second means that the series has really moved. */
    if (isnan(amount) && !ring->doubted) {
        ring->doubted = true;
        return false;
    }
    if (unknown)
        amount = shape->counter ? seconds * (double)ring->recent[0].rate : 0;
    spread(ring, amounts, shape, sample.time_ms, amount);
    if (unknown || ms > longest_stretch_ms(shape)) {
        note_gap(ring, shape, sample.time_ms);
    } else {
        memmove(ring->recent + 1, ring->recent, sizeof ring->recent - sizeof *ring->recent);
        ring->recent[0] = (struct stretch){(int32_t)ms, (float)(amount / seconds)};
    }
    return true;
}

bool ring_would_take(const struct ring *ring, const struct ring_shape *shape, struct sample sample)
{
    return sample.time_ms > ring->last_ms && fabs(sample.value) <= MAX_VALUE &&
           (!shape->counter || sample.value >= 0);
}

enum ring_result ring_add(struct ring *ring, double *amounts, const struct ring_shape *shape,
                          struct sample sample)
{
    if (sample.time_ms <= ring->last_ms)
        return RING_REPEATED;
    if (!ring_would_take(ring, shape, sample)) {
        if (!is_stale_marker(sample.value))
            return RING_BAD_VALUE;
        ring->ended = true;
        return RING_ADDED;
    }
    if (!ring->first_ms)
        ring->first_ms = sample.time_ms;
    else if (shape->slots && !add_stretch(ring, amounts, shape, sample))
        return RING_BAD_VALUE;
    ring->last_ms = sample.time_ms;
    ring->last_value = sample.value;
    ring->ended = ring->doubted = ring->handed_over = false;
    return RING_ADDED;
}

struct ring_period ring_read(const struct ring *ring, const double *amounts,
                             const struct ring_shape *shape, int64_t period)
{
    int64_t start_ms = period * shape->period_ms, end_ms = start_ms + shape->period_ms;
    int64_t overlap_ms = min_i64(ring->last_ms, end_ms) - max_i64(ring->first_ms, start_ms);
    if (overlap_ms <= 0 || period <= period_at(ring->last_ms, shape->period_ms) - shape->slots)
        return (struct ring_period){0};
    bool vouched = ring->gap_to_ms <= start_ms || ring->gap_from_ms >= end_ms;
    return (struct ring_period){
        .amount = amounts[period % shape->slots],
        .share = (double)overlap_ms / (double)shape->period_ms,
        .has_start = vouched && ring->first_ms <= start_ms,
        .has_end = vouched && ring->last_ms >= end_ms,
    };
}

double ring_rate_at(const struct ring *ring, int64_t time_ms)
{
    int64_t end_ms = ring->last_ms;
    for (size_t i = 0; i < RING_STRETCHES && time_ms <= end_ms; i++) {
        end_ms -= ring->recent[i].ms;
        if (time_ms > end_ms)
            return (double)ring->recent[i].rate;
    }
    return NAN;
}

int64_t ring_interval_ms(const struct ring *ring)
{
    return max_i64(ring->recent[0].ms, ring->recent[1].ms);
}
