/* The top level of a request is walked on the wire, and protobuf-c unpacks one series at a time
 * into memory that the next one reuses. That keeps a large request small, and decode_series sees
 * the bytes of each series before any work is spent on them. */
#include "proto/write.h"

#include "proto/histogram.h"
#include "proto/wire.h"

#include <stdlib.h>

enum { FIELD_V1_SERIES = 1, FIELD_V2_SYMBOL = 4, FIELD_V2_SERIES = 5, FIELD_LIMIT };
enum { QUOTED_BYTES = 100 };

struct decoder {
    enum write_version version;
    struct write_request *request;
    struct arena scratch;
    struct text *symbols;
    size_t symbol_count;
    size_t series_seen, label_bytes;
};

/* What the two versions of a series have in common. */
struct points {
    Pb__Sample *const *samples;
    size_t sample_count;
    Pb__Histogram *const *histograms;
    size_t histogram_count, exemplar_count;
};

static int quoted_len(struct text text)
{
    return text.len < QUOTED_BYTES ? (int)text.len : QUOTED_BYTES;
}

/* From here to add_series, false means an invalid series, unless the request's arena ran out. */

static struct label *allocate_labels(struct decoder *decoder, size_t count, struct error *err)
{
    if (count <= WRITE_MAX_LABELS)
        return arena_array(&decoder->request->arena, count, sizeof(struct label));
    error_set(err, "%zu labels; the limit is %d", count, WRITE_MAX_LABELS);
    return NULL;
}

static bool is_sorted(const struct label *items, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (text_compare(items[i - 1].name, items[i].name) >= 0)
            return false;
    return true;
}

static bool normalize_labels(struct label *items, size_t count, struct labels *labels,
                             struct error *err)
{
    if (!is_sorted(items, count)) {
        labels_sort(items, count);
        for (size_t i = 1; i < count; i++)
            if (text_equal(items[i - 1].name, items[i].name))
                return error_set(err, "duplicate label \"%.*s\"", quoted_len(items[i].name),
                                 items[i].name.data);
    }
    if (count && items[0].name.len == 0)
        return error_set(err, "empty label name");
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (items[i].value.len)
            items[kept++] = items[i];
    *labels = (struct labels){items, kept};
    return labels_get(*labels, TEXT("__name__")).len || error_set(err, "no __name__ label");
}

static struct text move_bytes(char **cursor, ProtobufCBinaryData bytes)
{
    struct text moved = {memcpy(*cursor, text_of_bytes(bytes).data, bytes.len), bytes.len};
    *cursor += bytes.len;
    return moved;
}

static bool convert_labels_v1(struct decoder *decoder, const Pb__Series *message,
                              struct labels *labels, struct error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; i < message->n_labels; i++)
        bytes += message->labels[i]->name.len + message->labels[i]->value.len;
    struct label *items = allocate_labels(decoder, message->n_labels, err);
    char *cursor = items ? arena_array(&decoder->request->arena, bytes, 1) : NULL;
    if (!cursor)
        return false;
    for (size_t i = 0; i < message->n_labels; i++) {
        items[i].name = move_bytes(&cursor, message->labels[i]->name);
        items[i].value = move_bytes(&cursor, message->labels[i]->value);
    }
    return normalize_labels(items, message->n_labels, labels, err);
}

static bool convert_labels_v2(struct decoder *decoder, const Pb__SeriesV2 *message,
                              struct labels *labels, struct error *err)
{
    const uint32_t *refs = message->label_refs;
    if (message->n_label_refs % 2)
        return error_set(err, "odd number of label references");
    for (size_t i = 0; i < message->n_label_refs; i++) {
        if (refs[i] >= decoder->symbol_count)
            return error_set(err, "label reference %u is outside the %zu symbols", refs[i],
                             decoder->symbol_count);
        decoder->label_bytes += decoder->symbols[refs[i]].len;
    }
    if (decoder->label_bytes > WRITE_MAX_LABEL_BYTES)
        return error_set(err, "too large: the request's labels come to more than %d MiB",
                         WRITE_MAX_LABEL_BYTES >> 20);
    size_t count = message->n_label_refs / 2;
    struct label *items = allocate_labels(decoder, count, err);
    if (!items)
        return false;
    for (size_t i = 0; i < count; i++)
        items[i] = (struct label){decoder->symbols[refs[2 * i]], decoder->symbols[refs[2 * i + 1]]};
    return normalize_labels(items, count, labels, err);
}

/* Samples and histograms both start with their time. */
static int by_time(const void *a, const void *b)
{
    int64_t a_ms = *(const int64_t *)a, b_ms = *(const int64_t *)b;
    return (a_ms > b_ms) - (a_ms < b_ms);
}

static void sort_by_time(void *points, size_t count, size_t size)
{
    if (count > 1)
        qsort(points, count, size, by_time);
}

static bool add_series(struct write_request *request, struct labels labels, struct points points,
                       struct error *err)
{
    struct arena *arena = &request->arena;
    struct sample *samples = arena_array(arena, points.sample_count, sizeof *samples);
    struct histogram_sample *histograms =
        arena_array(arena, points.histogram_count, sizeof *histograms);
    if (!samples || !histograms)
        return false;
    for (size_t i = 0; i < points.sample_count; i++)
        samples[i] = (struct sample){points.samples[i]->timestamp, points.samples[i]->value};
    for (size_t i = 0; i < points.histogram_count; i++)
        if (!histogram_convert(points.histograms[i], arena, &histograms[i], err))
            return false;

    sort_by_time(samples, points.sample_count, sizeof *samples);
    sort_by_time(histograms, points.histogram_count, sizeof *histograms);
    if (points.sample_count || points.histogram_count)
        request->series[request->series_count++] = (struct time_series){
            labels, samples, points.sample_count, histograms, points.histogram_count};
    request->samples += points.sample_count;
    request->histograms += points.histogram_count;
    request->exemplars += points.exemplar_count;
    return true;
}

static struct points points_of(enum write_version version, const ProtobufCMessage *message)
{
    if (version == WRITE_V1) {
        const Pb__Series *v1 = (const Pb__Series *)message;
        return (struct points){v1->samples, v1->n_samples, v1->histograms, v1->n_histograms,
                               v1->n_exemplars};
    }
    const Pb__SeriesV2 *v2 = (const Pb__SeriesV2 *)message;
    return (struct points){v2->samples, v2->n_samples, v2->histograms, v2->n_histograms,
                           v2->n_exemplars};
}

static void note_invalid(struct decoder *decoder, struct labels labels, const struct error *cause)
{
    struct write_request *request = decoder->request;
    if (request->invalid.series++)
        return;
    request->invalid.first = *cause;
    struct text name = labels_get(labels, TEXT("__name__"));
    if (name.len)
        error_wrap(&request->invalid.first, "%.*s", quoted_len(name), name.data);
    error_wrap(&request->invalid.first, "series %zu", decoder->series_seen);
}

static enum decode_status decode_series(struct decoder *decoder, struct text bytes,
                                        struct error *err)
{
    struct write_request *request = decoder->request;
    bool v1 = decoder->version == WRITE_V1;
    ProtobufCMessage *message;
    decoder->series_seen++;
    arena_reset(&decoder->scratch);
    enum decode_status status =
        arena_unpack(&decoder->scratch, v1 ? &pb__series__descriptor : &pb__series_v2__descriptor,
                     bytes, &message, err);
    if (status != DECODE_OK) {
        error_wrap(err, "series %zu", decoder->series_seen);
        return status;
    }

    struct points points = points_of(decoder->version, message);
    struct labels labels = {0};
    bool named = v1 ? convert_labels_v1(decoder, (const Pb__Series *)message, &labels, err)
                    : convert_labels_v2(decoder, (const Pb__SeriesV2 *)message, &labels, err);
    if (named && add_series(request, labels, points, err))
        return DECODE_OK;
    if (request->arena.state != ARENA_OK)
        return arena_failure(&request->arena, err);
    if (decoder->label_bytes > WRITE_MAX_LABEL_BYTES)
        return DECODE_INVALID;
    *(named ? &request->invalid.for_values : &request->invalid.for_labels) +=
        points.sample_count + points.histogram_count;
    note_invalid(decoder, labels, err);
    return DECODE_OK;
}

static uint64_t series_field(enum write_version version)
{
    return version == WRITE_V1 ? FIELD_V1_SERIES : FIELD_V2_SERIES;
}

/* Checks the top level, and counts its fields by number. */
static bool survey(struct text plain, enum write_version version, size_t counts[FIELD_LIMIT],
                   struct error *err)
{
    for (struct text rest = plain; rest.len;) {
        size_t offset = plain.len - rest.len;
        struct wire_field field;
        if (!wire_take(&rest, &field) ||
            (field.number == series_field(version) && field.type != WIRE_BYTES))
            return error_set(err, "corrupt or truncated protobuf at byte %zu", offset);
        if (field.number < FIELD_LIMIT && field.type == WIRE_BYTES)
            counts[field.number]++;
    }
    /* Each version reads as an empty request of the other, which would lose data in silence. */
    bool v1 = version == WRITE_V1;
    if (!counts[series_field(version)] && counts[series_field(v1 ? WRITE_V2 : WRITE_V1)])
        return error_set(err, "the body is remote write %s, but Content-Type says %s",
                         v1 ? "2.0" : "1.0", v1 ? "1.0" : "2.0");
    return true;
}

static bool take_next(struct text *rest, uint64_t number, struct text *bytes)
{
    struct wire_field field;
    while (wire_take(rest, &field))
        if (field.number == number && field.type == WIRE_BYTES) {
            *bytes = field.bytes;
            return true;
        }
    return false;
}

static enum decode_status read_symbols(struct decoder *decoder, size_t count, struct error *err)
{
    struct arena *arena = &decoder->request->arena;
    decoder->symbols = arena_array(arena, count, sizeof *decoder->symbols);
    if (!decoder->symbols)
        return arena_failure(arena, err);
    struct text rest = buffer_text(decoder->request->plain), symbol;
    while (take_next(&rest, FIELD_V2_SYMBOL, &symbol))
        decoder->symbols[decoder->symbol_count++] = symbol;
    if (decoder->symbol_count && decoder->symbols[0].len) {
        error_set(err, "the first symbol must be empty");
        return DECODE_INVALID;
    }
    return DECODE_OK;
}

enum decode_status write_request_decode(struct text body, enum write_version version,
                                        struct write_request *request, struct error *err)
{
    *request = (struct write_request){.arena.limit = WRITE_MAX_DECODED_BYTES};
    enum decode_status status = block_inflate(body, WRITE_MAX_PLAIN_BYTES, &request->plain, err);
    if (status != DECODE_OK)
        return status;
    struct text rest = buffer_text(request->plain), bytes;
    size_t counts[FIELD_LIMIT] = {0};
    if (!survey(rest, version, counts, err))
        return DECODE_INVALID;
    request->series =
        arena_array(&request->arena, counts[series_field(version)], sizeof *request->series);
    if (!request->series)
        return arena_failure(&request->arena, err);

    struct decoder decoder = {version, request, .scratch.limit = WRITE_MAX_SERIES_BYTES};
    if (version == WRITE_V2)
        status = read_symbols(&decoder, counts[FIELD_V2_SYMBOL], err);
    while (status == DECODE_OK && take_next(&rest, series_field(version), &bytes))
        status = decode_series(&decoder, bytes, err);
    arena_free(&decoder.scratch);
    return status;
}

void write_request_free(struct write_request *request)
{
    free(request->plain.data);
    arena_free(&request->arena);
}
