#include "engine/sim/run.h"

#include "base/arithmetic.h"
#include "engine/policy/controller.h"
#include "engine/policy/guards.h"

#include <stdlib.h>

static const double FIRST_UTILISATION = 0.75;

struct tally {
    double pod_ms, requests, late, starts;
};

static void tally_add(struct tally *tally, int replicas, int64_t ms, double requests,
                      double late_share)
{
    tally->pod_ms += (double)replicas * (double)ms;
    tally->requests += requests * (double)ms;
    tally->late += requests * (double)ms * late_share;
}

static struct score score_of(struct tally tally)
{
    return (struct score){tally.pod_ms / (double)HOUR_MS,
                          tally.requests > 0 ? tally.late / tally.requests : 0, tally.starts};
}

static bool start_plant(struct plant *plant, const struct course *course, int64_t step_ms,
                        int least, int most)
{
    int replicas = (int)clamp(ceil(course->cores[0] / FIRST_UTILISATION), least, most);
    return plant_init(plant, course->plant, divide_up(course->startup_ms, step_ms), replicas);
}

static void keep_forecast(const struct course *course, const struct controller *controller,
                          size_t row, struct band *forecasts)
{
    const struct traffic *traffic = course->traffic;
    int64_t lead = controller->lead.question.steps;
    size_t later = row + (size_t)lead;
    if (later < traffic->count && traffic->rows[later].period == traffic->rows[row].period + lead)
        forecasts[later] = controller_forecast(controller);
}

static int decide(struct controller *controller, const struct policy_settings *settings,
                  const struct plant *plant, struct traffic_row row, struct served served)
{
    struct observation seen = UNKNOWN_OBSERVATION;
    seen.period = row.period;
    seen.requests = row.requests;
    seen.late = row.requests * served.late_share;
    seen.cpu_cores = served.cores;
    seen.ready = plant->ready;
    seen.pod_cpu = 1;
    seen.steered = true;
    controller_step(controller, settings, &seen, plant->replicas);
    struct decision decision = proposal_apply(controller->proposal, plant->replicas);
    return guards_apply(settings, decision, plant->replicas, (struct doubts){0}).replicas;
}

bool run_policy(const struct course *course, const struct policy_settings *settings,
                struct track track, struct score *score)
{
    const struct traffic *traffic = course->traffic;
    struct controller *controller = malloc(sizeof *controller);
    struct plant plant;
    bool ok = start_plant(&plant, course, traffic->period_ms, settings->min_replicas,
                          settings->max_replicas) &&
              controller;
    if (ok)
        controller_init(controller, settings, (struct cadence){traffic->period_ms, course->zone});
    for (size_t row = 0; track.forecasts && row < traffic->count; row++)
        track.forecasts[row] = UNKNOWN_BAND;
    struct tally tally = {0};
    for (size_t row = 0; ok && row < traffic->count; row++) {
        if (row == course->first_scored)
            tally = (struct tally){0};
        struct served served = plant_serve(&plant, course->cores[row]);
        tally_add(&tally, plant.replicas, traffic->period_ms, traffic->rows[row].requests,
                  served.late_share);
        if (track.replicas)
            track.replicas[row] = plant.replicas;
        tally.starts +=
            plant_scale(&plant, decide(controller, settings, &plant, traffic->rows[row], served));
        if (track.forecasts)
            keep_forecast(course, controller, row, track.forecasts);
    }
    plant_free(&plant);
    free(controller);
    *score = score_of(tally);
    return ok;
}

bool run_hpa(const struct course *course, struct hpa_settings settings, struct track track,
             struct score *score)
{
    const struct traffic *traffic = course->traffic;
    /* A period is cut into steps of about one sync. A shorter one is a step of its own. */
    const int64_t sync_ms = HPA_SYNC_SECONDS * SECOND_MS;
    int64_t steps = divide_up(traffic->period_ms, sync_ms), step_ms = traffic->period_ms / steps,
            waited_ms = 0;
    struct plant plant;
    bool ok = start_plant(&plant, course, step_ms, settings.min_replicas, settings.max_replicas);
    struct hpa hpa = {.settings = settings};
    struct tally tally = {0};
    for (size_t row = 0; ok && row < traffic->count; row++) {
        if (row == course->first_scored)
            tally = (struct tally){0};
        struct served served = {0};
        for (int64_t step = 0, served_by = 0; step < steps; step++) {
            if (plant.ready != served_by)
                served = plant_serve(&plant, course->cores[row]);
            served_by = plant.ready;
            tally_add(&tally, plant.replicas, step_ms, traffic->rows[row].requests,
                      served.late_share);
            bool due = (waited_ms += step_ms) >= sync_ms;
            waited_ms -= due ? sync_ms : 0;
            tally.starts +=
                plant_scale(&plant, due ? hpa_sync(&hpa, served.cores, plant.ready, plant.replicas)
                                        : plant.replicas);
        }
        if (track.replicas)
            track.replicas[row] = plant.replicas;
    }
    plant_free(&plant);
    *score = score_of(tally);
    return ok;
}

struct score run_fixed_count(const struct course *course, int replicas)
{
    const struct traffic *traffic = course->traffic;
    struct plant plant = {.model = course->plant, .ready = replicas};
    struct tally tally = {0};
    for (size_t row = course->first_scored; row < traffic->count; row++)
        tally_add(&tally, replicas, traffic->period_ms, traffic->rows[row].requests,
                  plant_serve(&plant, course->cores[row]).late_share);
    return score_of(tally);
}
