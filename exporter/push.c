#include "exporter/push.h"

#include "base/array.h"
#include "proto/encode.h"

#include <math.h>
#include <stdlib.h>

struct push {
    struct push_stats stats;
    size_t queue_count;
    struct push_queue *queues[];
};

struct round {
    struct push *push;
    int64_t now_ms;
    struct buffer batch;
    size_t samples; /* in `batch` */
    struct label *labels;
    size_t label_capacity;
};

struct push *push_create(struct event_base *loop, struct http_client *client,
                         const struct exporter_config *config)
{
    struct push *push = calloc(1, sizeof *push + config->push_count * sizeof(struct push_queue *));
    for (size_t i = 0; push && i < config->push_count; i++) {
        struct push_queue_config target = {.url = config->push[i].url,
                                           .number = i + 1,
                                           .max_bytes = PUSH_QUEUE_BYTES,
                                           .timeout_ms = 30 * SECOND_MS,
                                           .first_retry_ms = 100,
                                           .last_retry_ms = 5 * SECOND_MS};
        push->queues[push->queue_count++] = push_queue_create(loop, client, target, &push->stats);
        if (!push->queues[i]) {
            push_destroy(push);
            return NULL;
        }
    }
    return push;
}

void push_destroy(struct push *push)
{
    for (size_t i = 0; push && i < push->queue_count; i++)
        push_queue_destroy(push->queues[i]);
    free(push);
}

static void count_lost(struct push *push, size_t samples)
{
    push->stats.samples[PUSH_DROPPED] += samples * push->queue_count;
}

static void flush(struct round *round)
{
    struct push *push = round->push;
    struct buffer block;
    if (round->samples && block_deflate(buffer_text(round->batch), &block)) {
        for (size_t i = 0; i < push->queue_count; i++)
            push_queue_add(push->queues[i], buffer_text(block), round->samples);
        free(block.data);
    } else {
        count_lost(push, round->samples);
    }
    round->batch.len = round->samples = 0;
}

static void add_sample(struct round *round, const struct topic *topic, struct series_id id,
                       double value)
{
    if (!array_reserve(&round->labels, &round->label_capacity, topic_max_labels(topic),
                       sizeof *round->labels) ||
        !encode_series(&round->batch, topic_series_labels(topic, id, round->labels),
                       &(struct sample){round->now_ms, value}, 1))
        count_lost(round->push, 1);
    else
        round->samples++;
}

static void add_topic(struct round *round, struct topic *topic, const struct series_id *ids,
                      size_t count)
{
    /* One request takes all of a topic, so a reason's end and its successor arrive together. */
    if (round->samples + count > PUSH_BATCH_SAMPLES)
        flush(round);
    for (size_t i = 0; i < count; i++) {
        double value = series_value(ids[i], topic->columns, topic->newest_ms, round->now_ms);
        bool known = !isnan(value);
        if (known || topic->pushed[i])
            add_sample(round, topic, ids[i], known ? value : stale_marker());
        topic->pushed[i] = known;
    }
}

void push_round(struct push *push, struct registry *registry, int64_t now_ms)
{
    struct round round = {push, .now_ms = now_ms};
    for (enum topic_kind kind = 0; kind < TOPIC_PROCESS; kind++) {
        struct series_id ids[TOPIC_MAX_SERIES];
        size_t count = catalog_list_series(kind, ids);
        struct registry_walk walk = registry_walk_all(registry, kind);
        for (struct topic *topic; (topic = registry_walk_next(&walk));)
            add_topic(&round, topic, ids, count);
    }
    flush(&round);
    free(round.batch.data);
    free(round.labels);
}

const struct push_stats *push_stats(const struct push *push)
{
    return &push->stats;
}
