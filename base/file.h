#pragma once
#include "base/error.h"

#include <stddef.h>

/* A whole file with a NUL after it, for the caller to free. `len` may be NULL.
 * Failure: NULL, and `err` names the path and the cause. */
char *file_read(const char *path, size_t max_bytes, size_t *len, struct error *err);
