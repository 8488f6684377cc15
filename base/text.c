#include "base/text.h"

#include <jansson.h>

int text_compare(struct text a, struct text b)
{
    int order = memcmp(a.data, b.data, a.len < b.len ? a.len : b.len);
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool text_is_utf8(struct text text)
{
    json_t *checked = json_stringn(text.data, text.len);
    bool valid = checked != NULL;
    json_decref(checked);
    return valid;
}
