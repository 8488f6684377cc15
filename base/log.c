#include "base/log.h"

#include "base/clock.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

const char *const log_level_names[] = {"debug", "info", "warn", "error", NULL};

static enum log_level lowest_level = LOG_INFO;
static enum log_format line_format = LOG_LOGFMT;

void log_configure(enum log_level lowest, enum log_format format)
{
    lowest_level = lowest;
    line_format = format;
}

bool log_enabled(enum log_level level)
{
    return level >= lowest_level;
}

static bool needs_quotes(struct text text)
{
    for (size_t i = 0; i < text.len; i++)
        if (!isgraph((unsigned char)text.data[i]) || strchr("\"=\\", text.data[i]))
            return true;
    return false;
}

/* A message may have been cut inside a character, so keep the part that is UTF-8. */
static void write_quoted(FILE *out, struct text text)
{
    json_t *string = NULL;
    while (text.len && !(string = json_stringn(text.data, text.len)))
        text.len--;
    if (!string || json_dumpf(string, out, JSON_ENCODE_ANY) != 0)
        fputs("\"\"", out);
    json_decref(string);
}

static void write_field(FILE *out, struct log_field field)
{
    if (field.text.data ? field.text.len == 0 : !isfinite(field.number))
        return;
    if (line_format == LOG_JSON)
        fprintf(out, ",\"%s\":", field.key);
    else
        fprintf(out, " %s=", field.key);
    if (!field.text.data)
        fprintf(out, "%.10g", field.number);
    else if (line_format == LOG_JSON || needs_quotes(field.text))
        write_quoted(out, field.text);
    else
        fwrite(field.text.data, 1, field.text.len, out);
}

static void write_time(FILE *out)
{
    int64_t now_ms = clock_wall_ms();
    time_t seconds = now_ms / 1000;
    struct tm utc;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &utc));
    fprintf(out, line_format == LOG_JSON ? "{\"time\":\"%s.%03dZ\"" : "time=%s.%03dZ", stamp,
            (int)(now_ms % 1000));
}

void log_write(enum log_level level, const char *component, const char *message,
               const struct log_field *fields)
{
    char *line = NULL;
    size_t len = 0;
    FILE *out = log_enabled(level) ? open_memstream(&line, &len) : NULL;
    if (!out)
        return;
    write_time(out);
    write_field(out, LOG_STR("level", log_level_names[level]));
    write_field(out, LOG_STR("component", component));
    write_field(out, LOG_STR("msg", message));
    for (; fields->key; fields++)
        write_field(out, *fields);
    fputs(line_format == LOG_JSON ? "}\n" : "\n", out);
    if (fclose(out) == 0)
        fwrite(line, 1, len, stderr);
    free(line);
}
