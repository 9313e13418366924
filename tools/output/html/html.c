/* The report as one HTML file, which holds its own styles, code and data. */
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "output/html/data.h"
#include "output/writers.h"

/* With the page itself, the file stays under 10 MiB. */
#define DATA_MAX_SIZE (9 * MIB)

/* Within a script element only "<" can end the text or change its meaning. JSON has it only in
 * strings, where it can be spelt otherwise. */
#define LESS_THAN "\\u003c"

static size_t embedded_size(const char *data)
{
    size_t size = 0;
    for (; *data != '\0'; data++)
        size += *data == '<' ? strlen(LESS_THAN) : 1;
    return size;
}

static char *fitting_data(const struct ranking *ranking, const struct model *model,
                          struct timelines *timelines, const struct curve *curve)
{
    for (unsigned halvings = 0;;) {
        char *data = data_text(ranking, model, timelines, curve, halvings);
        size_t size = embedded_size(data);
        if (size <= DATA_MAX_SIZE || halvings >= DATA_MAX_HALVINGS)
            return data;
        free(data);
        for (; size > DATA_MAX_SIZE; size /= 2)
            halvings++;
    }
}

void html_write_page(const char *data, FILE *out)
{
    const char *mark = strstr(HTML_PAGE, PAGE_DATA_MARK);
    fwrite(HTML_PAGE, 1, (size_t)(mark - HTML_PAGE), out);
    for (const char *at = data; *at != '\0'; at++) {
        if (*at == '<')
            fputs(LESS_THAN, out);
        else
            putc_unlocked(*at, out);
    }
    fputs(mark + strlen(PAGE_DATA_MARK), out);
}

void fleet_write_html(const struct ranking *ranking, const struct model *first,
                      struct timelines *timelines, const struct curve *curve, FILE *out)
{
    char *data = fitting_data(ranking, first, timelines, curve);
    html_write_page(data, out);
    free(data);
}

void report_write_html(const struct model *model, struct timelines *timelines,
                       const struct curve *curve, FILE *out)
{
    fleet_write_html(NULL, model, timelines, curve, out);
}
