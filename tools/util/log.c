#include "util/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/escape.h"
#include "util/terminal.h"

void log_line(const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    char *escaped = escape_for_terminal(line);
    progress_clear();
    fprintf(stderr, "tarn: %s\n", escaped);
    free(escaped);
}
