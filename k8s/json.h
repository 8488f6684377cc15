/* Reading API objects, in which any field may be missing. These take NULL and any JSON type. */
#pragma once
#include <jansson.h>
#include <stdbool.h>
#include <string.h>

/* A string member; empty where there is none. */
static inline const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline bool json_text_is(const json_t *object, const char *key, const char *expected)
{
    return strcmp(json_text(object, key), expected) == 0;
}

static inline const char *json_metadata(const json_t *object, const char *key)
{
    return json_text(json_object_get(object, "metadata"), key);
}
