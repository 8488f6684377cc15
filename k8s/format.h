#pragma once

/* A formatted string for the caller to free. Out of memory: NULL. */
char *format_new(const char *format, ...) __attribute__((format(printf, 1, 2)));
