/* A hash table from 128-bit keys to pointers.
 *
 * A key is a seeded hash of the thing's name and stands in for it, so no name is stored. With a
 * secret seed, the chance that any two of a billion names share a key is below 1e-20. */
#pragma once
#include "base/labels.h"

struct key {
    uint64_t low, high;
};

/* Extends `key` by `text`. Start from a random key; the order and the bounds of the parts count. */
struct key key_add(struct key key, struct text text);
struct key key_add_labels(struct key key, struct labels labels);

static inline bool key_equal(struct key a, struct key b)
{
    return a.low == b.low && a.high == b.high;
}

/* All zeros is an empty table. */
struct table {
    struct table_slot {
        struct key key;
        void *value;
    } * slots;
    size_t capacity, count;
};

void *table_get(const struct table *table, struct key key);
/* Adds or replaces. `value` is not NULL. Out of memory: false, and nothing changed. */
bool table_put(struct table *table, struct key key, void *value);
void table_remove(struct table *table, struct key key);
/* Frees the slots, not the values. */
void table_free(struct table *table);

/* A table of millions would take too long to grow at once, so it is made of this many. */
enum { TABLE_PARTS = 256 };

static inline size_t key_part(struct key key)
{
    return key.low >> 24 & (TABLE_PARTS - 1);
}
