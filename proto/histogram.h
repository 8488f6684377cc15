/* Native histograms, from spans and deltas to buckets with bounds. */
#pragma once
#include "base/labels.h"
#include "proto/arena.h"

#include <remote.pb-c.h>

/* The buckets go into `arena`, in ascending order; an empty zero bucket is left out.
 * False: the arena's state says that it ran out, or else `err` says what is wrong. */
bool histogram_convert(const Pb__Histogram *message, struct arena *arena,
                       struct histogram_sample *sample, struct error *err);
