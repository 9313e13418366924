#include "util/log.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/escape.h"
#include "util/intern.h"
#include "util/terminal.h"

static _Thread_local bool drops_repeats;
static _Thread_local struct intern printed;

void log_drop_repeats(void)
{
    drops_repeats = true;
}

void log_line(const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t before = intern_count(&printed);
    if (drops_repeats && intern_add(&printed, line, strlen(line)) != before)
        return;
    char *escaped = escape_for_terminal(line);
    progress_clear();
    fprintf(stderr, "tarn: %s\n", escaped);
    free(escaped);
}
