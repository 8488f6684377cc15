#include "k8s/format.h"

#include <stdarg.h>
#include <stdio.h>

char *format_new(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int len = vasprintf(&text, format, arguments);
    va_end(arguments);
    return len < 0 ? NULL : text;
}
