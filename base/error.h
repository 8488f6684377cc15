/* A failure's cause, in words for an operator. Functions hand it back; only the caller logs. */
#pragma once
#include <stdbool.h>

struct error {
    char text[512];
};

/* Both return false, so that a failing function can end with `return error_set(...)`. */
bool error_set(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Puts "context: " before the present text. */
bool error_wrap(struct error *err, const char *format, ...) __attribute__((format(printf, 2, 3)));
