#include "engine/forecast/arima.h"

#include "base/arithmetic.h"

#include <string.h>

static const double RATE = 4, FIRST_INVERSE = 0.01;
/* The inverse only shrinks. A slight pull toward its first value keeps the weights as mobile as
 * after a few thousand periods. */
static const double PULL = 1e-6;
static const double SCALE_MEMORY = 2000, VARIANCE_MEMORY = 100;
static const double NORMAL_95 = 1.6449;

/* Differences of a stable fit have died out by then. */
enum { MAX_FEEDBACK_STEPS = 120 };

void arima_init(struct arima *model)
{
    *model = (struct arima){.last = NAN};
    for (size_t i = 0; i < ARIMA_LAGS; i++)
        model->inverse[i][i] = FIRST_INVERSE;
}

bool arima_started(const struct arima *model)
{
    return model->changes >= ARIMA_LAGS;
}

static double dot(const double *a, const double *b)
{
    double sum = 0;
    for (size_t i = 0; i < ARIMA_LAGS; i++)
        sum += a[i] * b[i];
    return sum;
}

static void push(double *lags, double change)
{
    memmove(lags + 1, lags, (ARIMA_LAGS - 1) * sizeof *lags);
    lags[0] = change;
}

static void newton_step(struct arima *model, double error)
{
    double gradient[ARIMA_LAGS], direction[ARIMA_LAGS];
    for (size_t i = 0; i < ARIMA_LAGS; i++)
        gradient[i] = 2 * (error / model->scale) * (model->lags[i] / model->scale);
    for (size_t i = 0; i < ARIMA_LAGS; i++)
        direction[i] = dot(model->inverse[i], gradient);
    double shrink = 1 / (1 + dot(gradient, direction));
    for (size_t i = 0; i < ARIMA_LAGS; i++) {
        for (size_t j = 0; j < ARIMA_LAGS; j++) {
            double *cell = &model->inverse[i][j];
            *cell = (1 - PULL) * (*cell - direction[i] * direction[j] * shrink);
        }
        model->inverse[i][i] += PULL * FIRST_INVERSE;
        /* The updated inverse times the gradient is the old product, shrunk. */
        model->weights[i] -= RATE * direction[i] * shrink;
    }
}

void arima_learn(struct arima *model, double value)
{
    if (!isnan(model->last) && !model->after_gap) {
        double change = value - model->last, error = dot(model->weights, model->lags) - change;
        bool started = arima_started(model);
        model->changes++;
        model->scale = running_mean(model->scale, fabs(change), model->changes, SCALE_MEMORY);
        model->error_variance =
            running_mean(model->error_variance, square(error), model->changes, VARIANCE_MEMORY);
        if (started && model->scale > 1e-100)
            newton_step(model, error);
        push(model->lags, change);
    }
    model->last = value;
    model->after_gap = false;
}

void arima_skip(struct arima *model, int64_t periods)
{
    for (int64_t i = 0; i < min_i64(periods, ARIMA_LAGS); i++)
        push(model->lags, 0);
    model->after_gap |= periods > 0;
}

double arima_next(const struct arima *model)
{
    return arima_started(model) ? model->last + dot(model->weights, model->lags) : NAN;
}

static double largest_size(const double *lags)
{
    double largest = 0;
    for (size_t i = 0; i < ARIMA_LAGS; i++)
        largest = fmax(largest, fabs(lags[i]));
    return largest;
}

void arima_forecast(const struct arima *model, const int64_t *steps, size_t count,
                    struct band *bands)
{
    /* `echo` follows one unit of error through the model, which gives the band's width. */
    double lags[ARIMA_LAGS], echo[ARIMA_LAGS] = {1};
    memcpy(lags, model->lags, sizeof lags);
    double level = model->last, response = 1, variance = 0;
    /* The weights may be unstable for a while; fed back, they must not run away. */
    double limit = largest_size(lags);
    int64_t step = 0;
    for (size_t i = 0; i < count; i++) {
        for (; step < min_i64(steps[i], MAX_FEEDBACK_STEPS); step++) {
            double change = dot(model->weights, lags);
            push(lags, step ? clamp(change, -limit, limit) : change);
            level += lags[0];
            variance += square(response);
            push(echo, clamp(dot(model->weights, echo), -1, 1));
            response += echo[0];
        }
        double further = (double)(steps[i] - step) * square(response);
        double reach = NORMAL_95 * sqrt(model->error_variance * (variance + further));
        bands[i] = arima_started(model) ? (struct band){level - reach, level, level + reach}
                                        : UNKNOWN_BAND;
    }
}
