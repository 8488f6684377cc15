/* A history gives all of a topic's series in one pass, but an answer is sorted by name first. So
 * series are encoded as they come, and then copied out in order. */
#include "exporter/query.h"

#include "base/array.h"
#include "base/clock.h"
#include "exporter/playback.h"
#include "exporter/selection.h"
#include "proto/encode.h"

#include <stdlib.h>

struct found {
    struct labels labels;
    size_t offset, len; /* in `encoded` */
};

struct search {
    const struct registry *registry;
    struct query_limits limits;
    int64_t now_ms, deadline_ms;
    struct buffer *out;
    struct error *err;
    struct playback playback;

    /* Of the query under way. */
    int64_t start_ms, end_ms;
    struct selection selection;
    struct buffer encoded;
    struct arena labels;
    struct found *found;
    size_t found_count, found_capacity;
};

static enum decode_status no_memory(struct search *search)
{
    error_set(search->err, "out of memory");
    return DECODE_NO_MEMORY;
}

static enum decode_status check_limits(struct search *search)
{
    const struct matcher *costly = search->selection.too_costly;
    if (costly)
        error_set(search->err, "the regular expression \"%.80s\" backtracks too much",
                  costly->value.data);
    else if (search->out->len + search->encoded.len + search->labels.held > search->limits.bytes)
        error_set(search->err,
                  "too large: the answer passes the limit of %zu MiB; ask for fewer series or a "
                  "shorter range",
                  search->limits.bytes >> 20);
    else if (clock_steady_ms() >= search->deadline_ms)
        error_set(search->err,
                  "too slow: the read passes the limit of %s; ask for fewer series or a shorter "
                  "range",
                  format_duration(search->limits.work_ms).text);
    else
        return DECODE_OK;
    return DECODE_INVALID;
}

static bool add_series(struct search *search, const struct topic *topic, struct series_id id,
                       const struct track *track)
{
    struct label *room = arena_array(&search->labels, topic_max_labels(topic), sizeof *room);
    if (!room || !array_reserve(&search->found, &search->found_capacity, search->found_count + 1,
                                sizeof *search->found))
        return false;
    struct labels labels = topic_series_labels(topic, id, room);
    size_t offset = search->encoded.len;
    if (!encode_series(&search->encoded, labels, track->samples, track->count))
        return false;
    search->found[search->found_count++] =
        (struct found){labels, offset, search->encoded.len - offset};
    return true;
}

static bool add_topic(struct search *search, const struct topic *topic, const struct series_id *ids,
                      size_t count)
{
    if (!playback_fill(&search->playback, topic, ids, count, search->start_ms, search->end_ms))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct track *track = &search->playback.tracks[i];
        if (track->count && !add_series(search, topic, ids[i], track))
            return false;
    }
    return true;
}

static enum decode_status add_kind(struct search *search, enum topic_kind kind)
{
    struct series_id ids[TOPIC_MAX_SERIES];
    size_t count = selection_list_series(&search->selection, kind, ids);
    struct registry_walk walk = selection_walk(&search->selection, search->registry, kind);
    enum decode_status status = check_limits(search);
    for (const struct topic *topic;
         count && status == DECODE_OK && (topic = registry_walk_next(&walk));) {
        if (selection_has_topic(&search->selection, topic) && !add_topic(search, topic, ids, count))
            return no_memory(search);
        status = check_limits(search);
    }
    return status;
}

static int compare_found(const void *a, const void *b)
{
    return labels_compare(((const struct found *)a)->labels, ((const struct found *)b)->labels);
}

static bool write_result(struct search *search)
{
    if (search->found_count)
        qsort(search->found, search->found_count, sizeof *search->found, compare_found);
    bool written = encode_result_header(search->out, search->encoded.len);
    for (size_t i = 0; written && i < search->found_count; i++) {
        struct found found = search->found[i];
        written = buffer_append(search->out,
                                (struct text){search->encoded.data + found.offset, found.len});
    }
    return written;
}

static enum decode_status answer_query(struct search *search, const struct read_query *query)
{
    int64_t oldest_ms = search->now_ms - HISTORY_KEEP_MS;
    search->start_ms = query->start_ms > oldest_ms ? query->start_ms : oldest_ms;
    search->end_ms = query->end_ms < search->now_ms ? query->end_ms : search->now_ms;
    search->encoded.len = search->found_count = 0;
    arena_reset(&search->labels);

    enum decode_status status =
        selection_init(&search->selection, query, search->err) ? DECODE_OK : DECODE_INVALID;
    bool in_range = search->start_ms <= search->end_ms;
    for (enum topic_kind kind = 0; in_range && status == DECODE_OK && kind < TOPIC_PROCESS; kind++)
        status = add_kind(search, kind);
    selection_free(&search->selection);
    return status != DECODE_OK || write_result(search) ? status : no_memory(search);
}

enum decode_status query_answer(const struct registry *registry, const struct read_request *request,
                                struct query_limits limits, int64_t now_ms, struct buffer *out,
                                struct error *err)
{
    struct search search = {.registry = registry,
                            .limits = limits,
                            .now_ms = now_ms,
                            .deadline_ms = clock_steady_ms() + limits.work_ms,
                            .out = out,
                            .err = err,
                            .labels.limit = SIZE_MAX}; /* check_limits counts it */
    enum decode_status status = DECODE_OK;
    for (size_t i = 0; status == DECODE_OK && i < request->query_count; i++)
        status = answer_query(&search, &request->queries[i]);
    playback_free(&search.playback);
    arena_free(&search.labels);
    free(search.encoded.data);
    free(search.found);
    return status;
}

bool query_can_match(const struct read_request *request)
{
    bool can = false;
    for (size_t i = 0; !can && i < request->query_count; i++) {
        struct selection selection;
        struct series_id ids[TOPIC_MAX_SERIES];
        struct error left_to_the_answer;
        bool valid = selection_init(&selection, &request->queries[i], &left_to_the_answer);
        for (enum topic_kind kind = 0; valid && !can && kind < TOPIC_PROCESS; kind++)
            can = selection_list_series(&selection, kind, ids) > 0;
        selection_free(&selection);
    }
    return can;
}
