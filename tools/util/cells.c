#include "util/cells.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

#include "util/escape.h"

struct cell count_cell(uint64_t count)
{
    struct cell cell;
    if (count >= 100000000)
        snprintf(cell.text, sizeof cell.text, "%lu M", count / 1000000);
    else if (count >= 1000000)
        snprintf(cell.text, sizeof cell.text, "%lu,%03lu,%03lu", count / 1000000,
                 count / 1000 % 1000, count % 1000);
    else if (count >= 1000)
        snprintf(cell.text, sizeof cell.text, "%lu,%03lu", count / 1000, count % 1000);
    else
        snprintf(cell.text, sizeof cell.text, "%lu", count);
    return cell;
}

struct cell time_cell(uint64_t nanoseconds)
{
    static const char *const UNITS[] = {"ns", "us", "ms", "s", "h", "days"};
    double value = (double)nanoseconds;
    size_t unit = 0;
    for (; value >= 999.5 && unit < 3; unit++)
        value /= 1000;
    if (unit == 3 && value >= 2 * 3600) {
        unit += value >= 48 * 3600 ? 2 : 1;
        value /= unit == 4 ? 3600 : 24 * 3600;
    }
    int decimals = unit == 0 ? 0 : (value < 99.95) + (value < 9.995);
    struct cell cell;
    snprintf(cell.text, sizeof cell.text, "%.*f %s", decimals, value, UNITS[unit]);
    return cell;
}

struct cell share_cell(uint64_t part, uint64_t whole)
{
    struct cell cell = {"<1%"};
    double share = whole != 0 ? 100 * (double)part / (double)whole : 0;
    if (share >= 1 || part == 0)
        snprintf(cell.text, sizeof cell.text, "%.0f%%", share);
    return cell;
}

void print_fitted(FILE *out, size_t width, const char *format, ...)
{
    char line[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    char *text = escape_for_terminal(line);
    size_t length = 0;
    for (const char *at = text; *at != '\0'; at++)
        length += !is_utf8_continuation(*at);
    size_t head = length > width ? width / 3 : length;
    size_t tail = length > width ? width - head - 3 : 0;
    size_t column = 0;
    for (const char *at = text; *at != '\0'; at++) {
        column += !is_utf8_continuation(*at);
        if (column <= head || column > length - tail)
            fputc(*at, out);
        else if (column == head + 1 && !is_utf8_continuation(*at))
            fputs("...", out);
    }
    fputc('\n', out);
    free(text);
}
