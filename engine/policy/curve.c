#include "engine/policy/curve.h"

#include "base/arithmetic.h"

static const double BIN_MEMORY = 200, LEAST_SHARE = 1e-9;
/* The slope below all that has been seen is that of this much of the curve above. */
static const double SLOPE_SPAN = 0.2;

struct point {
    double utilisation, log_share, weight;
};

void curve_init(struct curve *curve)
{
    *curve = (struct curve){0};
    curve_fit(curve, 0);
}

static void fade(struct curve_bin *bin, double share)
{
    float keep = bin->periods > 0.01F ? (float)(1 - share) : 0;
    *bin = (struct curve_bin){bin->periods * keep, bin->utilisation, bin->requests * keep,
                              bin->late * keep};
}

void curve_add(struct curve *curve, double utilisation, double requests, double late)
{
    if (!(utilisation >= 0 && utilisation < 0.99))
        return;
    struct curve_bin *bin = &curve->bins[(int)(utilisation * CURVE_BINS)];
    fade(bin, 1 / BIN_MEMORY);
    bin->periods++;
    bin->utilisation += ((float)utilisation - bin->utilisation) / bin->periods;
    bin->requests += (float)requests;
    bin->late += (float)late;
    curve->measured = true;
}

static double log_share_between(struct point from, struct point to, double utilisation)
{
    double along = (utilisation - from.utilisation) / (to.utilisation - from.utilisation);
    return from.log_share + (to.log_share - from.log_share) * along;
}

/* Few requests prove little, so each bin starts with one late request's worth of what the bins
 * below suggest. A point that does not rise is merged with the one before. */
static size_t find_points(const struct curve *curve, struct point *points)
{
    const struct point full = {1, 0, 0}, assumed = {0, -ASSUMED_KNEE, 0};
    size_t count = 0;
    for (const struct curve_bin *bin = curve->bins; bin < curve->bins + CURVE_BINS; bin++) {
        if (!(bin->requests > 0))
            continue;
        double expected =
            exp(log_share_between(count ? points[count - 1] : assumed, full, bin->utilisation));
        double share = clamp((bin->late + 1) / (bin->requests + 1 / expected), LEAST_SHARE, 1);
        struct point point = {bin->utilisation, log(share), bin->periods};
        for (; count && points[count - 1].log_share > point.log_share; count--) {
            struct point before = points[count - 1];
            double weight = before.weight + point.weight, part = before.weight / weight;
            /* It moves up to the busier of the two, which has done no worse. */
            point = (struct point){point.utilisation,
                                   point.log_share + (before.log_share - point.log_share) * part,
                                   weight};
        }
        points[count++] = point;
    }
    if (!count)
        points[count++] = assumed;
    points[count++] = full;
    return count;
}

void curve_fit(struct curve *curve, double fading)
{
    for (size_t i = 0; i < CURVE_BINS; i++)
        fade(&curve->bins[i], fading);
    struct point points[CURVE_BINS + 1];
    size_t count = find_points(curve, points), above = 1, distant = 1;
    while (distant < count - 1 && points[distant].utilisation < points[0].utilisation + SLOPE_SPAN)
        distant++;
    for (size_t i = 0; i <= CURVE_STEPS; i++) {
        double utilisation = (double)i / CURVE_STEPS;
        while (points[above].utilisation < utilisation)
            above++;
        struct point to = points[utilisation < points[0].utilisation ? distant : above];
        curve->shares[i] = expf((float)log_share_between(points[above - 1], to, utilisation));
    }
}

double curve_utilisation_at(const struct curve *curve, double late_share)
{
    size_t step = 1;
    while (step < CURVE_STEPS && curve->shares[step + 1] <= late_share)
        step++;
    return (double)step / CURVE_STEPS;
}
