/* A subject's progress in sample time: each period is learned once, in order. */
#pragma once
#include "engine/fleet/state.h"

/* Adds a sample. Periods that it shows to have waited long enough are learned first. */
enum sample_fate timeline_add(struct fleet *fleet, struct series *series, struct sample sample,
                              int64_t now_ms);
/* A sample of demand was refused, so there is no scale-down until a whole period has come in. */
void timeline_note_loss(const struct fleet *fleet, struct subject *subject, int64_t now_ms);

/* Learns the periods that are complete, decides, and publishes. */
void timeline_evaluate(struct fleet *fleet, struct subject *subject, int64_t now_ms);
/* Evaluates the subjects that have had new samples waiting since `due_ms` or before. */
void timeline_evaluate_due(struct fleet *fleet, int64_t due_ms, int64_t now_ms);
/* Decides and publishes again, for a change that did not come from samples. */
void timeline_reconsider(struct fleet *fleet, struct subject *subject, int64_t now_ms);
void timeline_retract(struct fleet *fleet, struct subject *subject, int64_t now_ms);
