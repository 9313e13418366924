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

struct folding {
    const struct sites *sites;
    unsigned figure;
    FILE *out;
};

static void write_row(void *context, const struct stack_row *row)
{
    const struct folding *folding = context;
    const struct site *site = row->site;
    FILE *out = folding->out;
    if (row->of[folding->figure] == 0)
        return;
    for (size_t index = 0; index < COUNT_OF(row->roots); index++) {
        if (row->roots[index] != NULL) {
            write_name(row->roots[index], out);
            fputc(';', out);
        }
    }
    if (site->depth == 0)
        write_frame(site->named_after, out);
    for (size_t level = site->depth; level-- != 0;) {
        const struct location *location = &folding->sites->locations.items[site->locations[level]];
        for (size_t index = location->frames.count; index-- != 0;) {
            write_frame(&location->frames.items[index], out);
            fputs(level != 0 || index != 0 ? ";" : "", out);
        }
    }
    fprintf(out, " %lu\n", row->of[folding->figure]);
}

void export_folded(const struct model *model, struct stack_choice choice, FILE *out)
{
    stack_rows_visit(model, choice.kinds, write_row,
                     &(struct folding){&model->sites, choice.figure, out});
}
