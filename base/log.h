/* One line an event on standard error, as logfmt or JSON. Values are quoted, so text stays text.
 *
 *     log_event(LOG_WARN, "push", "write failed", LOG_STR("cause", err.text), LOG_NUM("try", 3));
 */
#pragma once
#include "base/text.h"

enum log_level { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR };
enum log_format { LOG_LOGFMT, LOG_JSON };

struct log_field {
    const char *key;
    struct text text; /* `data` is NULL for a number */
    double number;
};

/* An empty text or a NaN leaves its field out. */
#define LOG_TEXT(key, value) ((struct log_field){key, value, 0})
#define LOG_STR(key, value) LOG_TEXT(key, text_of(value))
#define LOG_NUM(key, value) ((struct log_field){key, {NULL, 0}, (double)(value)})

#define log_event(level, component, ...) LOG_EVENT_(level, component, __VA_ARGS__, {0})
#define LOG_EVENT_(level, component, message, ...)                                                 \
    log_write(level, component, message, (const struct log_field[]){__VA_ARGS__})

extern const char *const log_level_names[LOG_ERROR + 2]; /* ends with NULL */

void log_configure(enum log_level lowest, enum log_format format);
bool log_enabled(enum log_level level);
/* `fields` ends at a NULL key. */
void log_write(enum log_level level, const char *component, const char *message,
               const struct log_field *fields);
