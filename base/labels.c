#include "base/labels.h"

#include <stdlib.h>

static const uint64_t STALE_BITS = 0x7ff0000000000002;

struct text labels_get(struct labels labels, struct text name)
{
    for (size_t i = 0; i < labels.count; i++)
        if (text_equal(labels.items[i].name, name))
            return labels.items[i].value;
    return TEXT("");
}

static int by_name(const void *a, const void *b)
{
    return text_compare(((const struct label *)a)->name, ((const struct label *)b)->name);
}

void labels_sort(struct label *items, size_t count)
{
    if (count > 1)
        qsort(items, count, sizeof *items, by_name);
}

int labels_compare(struct labels a, struct labels b)
{
    for (size_t i = 0; i < a.count && i < b.count; i++) {
        int order = text_compare(a.items[i].name, b.items[i].name);
        if (!order)
            order = text_compare(a.items[i].value, b.items[i].value);
        if (order)
            return order;
    }
    return (a.count > b.count) - (a.count < b.count);
}

static struct text copy_text(char **cursor, struct text text)
{
    char *copy = memcpy(*cursor, text.data, text.len);
    copy[text.len] = '\0';
    *cursor += text.len + 1;
    return (struct text){copy, text.len};
}

struct labels labels_copy(struct labels labels)
{
    size_t size = labels.count * sizeof(struct label);
    for (size_t i = 0; i < labels.count; i++)
        size += labels.items[i].name.len + labels.items[i].value.len + 2;
    struct label *items = malloc(size + 1);
    if (!items)
        return (struct labels){0};
    char *cursor = (char *)(items + labels.count);
    for (size_t i = 0; i < labels.count; i++) {
        items[i].name = copy_text(&cursor, labels.items[i].name);
        items[i].value = copy_text(&cursor, labels.items[i].value);
    }
    return (struct labels){items, labels.count};
}

void labels_free(struct labels copy)
{
    free((void *)copy.items);
}

double stale_marker(void)
{
    double value;
    memcpy(&value, &STALE_BITS, sizeof value);
    return value;
}

bool is_stale_marker(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits == STALE_BITS;
}
