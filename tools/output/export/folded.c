/* Folded stacks: a line per site, with its frames from the outermost, and one figure. */
#include <stdlib.h>

#include "output/writers.h"
#include "util/escape.h"
#include "util/files.h"

static void write_name(const char *name, FILE *out)
{
    char *plain = escape_for_terminal(name);
    for (const char *at = plain; *at != '\0'; at++) {
        if (*at == ';')
            fputs("\\x3b", out);
        else
            fputc(*at, out);
    }
    free(plain);
}

static void write_frame(const struct frame *frame, FILE *out)
{
    write_name(frame->name, out);
    if (frame->is_python) {
        fputs(" (", out);
        write_name(path_name(frame->file), out);
        fprintf(out, ":%u)", frame->line);
    }
}

void export_folded(const struct model *model, enum figure by, FILE *out)
{
    const struct sites *sites = &model->sites;
    for (size_t number = 0; number < sites->all.count; number++) {
        const struct site *site = sites->all.items[number];
        if (site->usage.of[by] == 0)
            continue;
        if (site->depth == 0)
            write_frame(site->named_after, out);
        for (size_t level = site->depth; level-- != 0;) {
            const struct location *location = &sites->locations.items[site->locations[level]];
            for (size_t index = location->frames.count; index-- != 0;) {
                write_frame(&location->frames.items[index], out);
                fputs(level != 0 || index != 0 ? ";" : "", out);
            }
        }
        fprintf(out, " %lu\n", site->usage.of[by]);
    }
}
