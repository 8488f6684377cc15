/* Open addressing with linear probing. Removal shifts entries back, so there are no tombstones. */
#include "base/table.h"

#include <assert.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Past this length XXH3 works in 32-bit products, with which two texts that differ in the right two
 * places collide once in 2^32. */
enum { PIECE_BYTES = 240 };

static struct key add_piece(struct key key, const char *data, size_t len)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(data, len, key.low);
    return (struct key){hash.low64 ^ key.high, hash.high64 + key.low};
}

struct key key_add(struct key key, struct text text)
{
    for (; text.len > PIECE_BYTES; text.data += PIECE_BYTES, text.len -= PIECE_BYTES) {
        key = add_piece(key, text.data, PIECE_BYTES);
        key.low++; /* unlike a part that ends here */
    }
    return add_piece(key, text.data, text.len);
}

struct key key_add_labels(struct key key, struct labels labels)
{
    for (size_t i = 0; i < labels.count; i++)
        key = key_add(key_add(key, labels.items[i].name), labels.items[i].value);
    return key;
}

/* The slot that holds `key`, or the empty one where it belongs. */
static struct table_slot *find(const struct table *table, struct key key)
{
    size_t mask = table->capacity - 1, at = key.low & mask;
    while (table->slots[at].value && !key_equal(table->slots[at].key, key))
        at = (at + 1) & mask;
    return &table->slots[at];
}

void *table_get(const struct table *table, struct key key)
{
    return table->capacity ? find(table, key)->value : NULL;
}

static bool grow(struct table *table)
{
    struct table larger = {.capacity = table->capacity ? 2 * table->capacity : 16,
                           .count = table->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++)
        if (table->slots[i].value)
            *find(&larger, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = larger;
    return true;
}

bool table_put(struct table *table, struct key key, void *value)
{
    assert(value);
    if (4 * table->count >= 3 * table->capacity && !table_get(table, key) && !grow(table))
        return false;
    struct table_slot *slot = find(table, key);
    table->count += !slot->value;
    *slot = (struct table_slot){key, value};
    return true;
}

void table_remove(struct table *table, struct key key)
{
    if (!table_get(table, key))
        return;
    size_t mask = table->capacity - 1, hole = (size_t)(find(table, key) - table->slots);
    for (size_t at = (hole + 1) & mask; table->slots[at].value; at = (at + 1) & mask) {
        size_t home = table->slots[at].key.low & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            table->slots[hole] = table->slots[at];
            hole = at;
        }
    }
    table->slots[hole].value = NULL;
    table->count--;
}

void table_free(struct table *table)
{
    free(table->slots);
    *table = (struct table){0};
}
