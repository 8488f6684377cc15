#include "engine/state/codec.h"

#include <assert.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(int) == 4,
              "numbers are stored as they lie in memory");

static char *take(struct codec *codec, size_t count)
{
    codec->failed |= count > codec->size - codec->at;
    if (codec->failed)
        return NULL;
    codec->at += count;
    return codec->data + codec->at - count;
}

void keep_bytes(struct codec *codec, void *bytes, size_t count)
{
    char *place = take(codec, count);
    if (place)
        memcpy(codec->reading ? bytes : place, codec->reading ? place : bytes, count);
}

void keep_text(struct codec *codec, struct text *text)
{
    int len = codec->reading ? 0 : (int)text->len;
    keep_int(codec, &len, 0, STATE_MAX_RECORD_BYTES);
    char *place = take(codec, (size_t)len);
    if (codec->reading)
        *text = place ? (struct text){place, (size_t)len} : TEXT("");
    else if (place)
        memcpy(place, text->data, text->len);
}

void keep_bool(struct codec *codec, bool *value)
{
    uint8_t byte = *value;
    keep_bytes(codec, &byte, 1);
    if (codec->reading)
        *value = byte;
}

void keep_int(struct codec *codec, int *value, int low, int high)
{
    int copy = *value;
    keep_bytes(codec, &copy, sizeof copy);
    codec->failed |= codec->reading && (copy < low || copy > high);
    if (codec->reading && !codec->failed)
        *value = copy;
}

void keep_whole(struct codec *codec, int64_t *value, int64_t low, int64_t high)
{
    int64_t copy = *value;
    keep_bytes(codec, &copy, sizeof copy);
    codec->failed |= codec->reading && (copy < low || copy > high);
    if (codec->reading && !codec->failed)
        *value = copy;
}
