#include "proto/encode.h"

#include "base/array.h"
#include "proto/wire.h"

#include <remote.pb-c.h>
#include <stdlib.h>

enum { FIELD_RESULTS = 1 };

/* protobuf-c wants an array of pointers beside each array of messages. */
struct parts {
    Pb__Label *labels, **label_pointers;
    Pb__Sample *samples, **sample_pointers;
};

static void *allocate_parts(struct parts *parts, size_t labels, size_t samples)
{
    void *memory = malloc(labels * (sizeof(Pb__Label) + sizeof(void *)) +
                          samples * (sizeof(Pb__Sample) + sizeof(void *)) + 1);
    if (memory) {
        parts->labels = memory;
        parts->samples = (Pb__Sample *)(parts->labels + labels);
        parts->label_pointers = (Pb__Label **)(parts->samples + samples);
        parts->sample_pointers = (Pb__Sample **)(parts->label_pointers + labels);
    }
    return memory;
}

static ProtobufCBinaryData bytes_of(struct text text)
{
    return (ProtobufCBinaryData){text.len, (uint8_t *)text.data};
}

static bool pack(struct buffer *out, Pb__Series *series)
{
    Pb__SeriesList list = PB__SERIES_LIST__INIT;
    list.n_series = 1;
    list.series = &series;
    size_t size = pb__series_list__get_packed_size(&list);
    if (!array_reserve(&out->data, &out->capacity, out->len + size, 1))
        return false;
    out->len += pb__series_list__pack(&list, (uint8_t *)out->data + out->len);
    return true;
}

bool encode_series(struct buffer *out, struct labels labels, const struct sample *samples,
                   size_t sample_count)
{
    struct parts parts;
    void *memory = allocate_parts(&parts, labels.count, sample_count);
    if (!memory)
        return false;
    for (size_t i = 0; i < labels.count; i++) {
        Pb__Label *label = parts.label_pointers[i] = &parts.labels[i];
        pb__label__init(label);
        label->name = bytes_of(labels.items[i].name);
        label->value = bytes_of(labels.items[i].value);
    }
    for (size_t i = 0; i < sample_count; i++) {
        Pb__Sample *sample = parts.sample_pointers[i] = &parts.samples[i];
        pb__sample__init(sample);
        sample->value = samples[i].value;
        sample->timestamp = samples[i].time_ms;
    }
    Pb__Series series = PB__SERIES__INIT;
    series.n_labels = labels.count;
    series.labels = parts.label_pointers;
    series.n_samples = sample_count;
    series.samples = parts.sample_pointers;
    bool packed = pack(out, &series);
    free(memory);
    return packed;
}

bool encode_result_header(struct buffer *out, size_t result_bytes)
{
    char header[1 + VARINT_MAX_BYTES] = {FIELD_RESULTS << 3 | WIRE_BYTES};
    return buffer_append(out, (struct text){header, 1 + varint_put(header + 1, result_bytes)});
}
