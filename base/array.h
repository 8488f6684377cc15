/* Small helpers for arrays. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Makes room for `needed` items in the heap array whose pointer is at `items_address`.
 * Out of memory: false, and the array is unchanged. */
bool array_reserve(void *items_address, size_t *capacity, size_t needed, size_t item_size);
