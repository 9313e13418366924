/* Tables as RFC 4180 has them, with a line of headings. */
#include <stdlib.h>
#include <string.h>

#include "output/writers.h"
#include "passes/second_pass.h"
#include "passes/timeline/lifetimes.h"
#include "util/escape.h"

/* Returns a quoted field, to be freed. A spreadsheet would run one that starts like a formula. */
static char *field_of(const char *text)
{
    char *plain = escape_for_terminal(text != NULL ? text : "");
    char *field = must_alloc(strlen(plain) + 2, 2);
    char *end = field;
    *end++ = '"';
    char first = plain[strspn(plain, " ")];
    if (first != '\0' && strchr("=+-@", first) != NULL)
        *end++ = '\'';
    for (const char *at = plain; *at != '\0'; at++) {
        if (*at == '"')
            *end++ = '"';
        *end++ = *at;
    }
    *end = '"';
    free(plain);
    return field;
}

/* The columns "site,site_name,file,line,operator", to be freed. */
static char *site_fields(const struct model *model, size_t number)
{
    const struct site *site = named_site(model, number);
    const struct frame *frame = site->named_after;
    char *name = field_of(frame->name);
    char *file = field_of(frame->file);
    char *operation = field_of(site->operator_name);
    char *fields = must_format("%zu,%s,%s,%.0u,%s", number, name, file, frame->line, operation);
    free(operation);
    free(name);
    free(file);
    return fields;
}

static void write_headings(const char *first, FILE *out)
{
    fputs(first, out);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        fprintf(out, ",%s", FIGURE_KEYS[figure]);
    fputc('\n', out);
}

/* Consumes the first fields. */
static void write_usage(char *first, const struct usage *usage, FILE *out)
{
    if (usage->ever_held != 0) {
        fputs(first, out);
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            fprintf(out, ",%lu", usage->of[figure]);
        fputc('\n', out);
    }
    free(first);
}

void export_csv_sites(const struct model *model, FILE *out)
{
    write_headings("site,site_name,file,line,operator", out);
    for (size_t number = 0; number < model->sites.all.count; number++)
        write_usage(site_fields(model, number), &model->sites.all.items[number]->usage, out);
}

void export_csv_types(const struct model *model, FILE *out)
{
    write_headings("type,size", out);
    for (size_t number = 0; number < model->types.all.count; number++) {
        const struct type *type = model->types.all.items[number];
        write_usage(must_format("\"%s\",%lu", type->name, type->min_size), &type->usage, out);
    }
}

struct buffer_table {
    const struct model *model;
    FILE *out;
    struct lifetimes lifetimes;
    uint32_t pid;
    ARRAY(char *) sites; /* their fields, by number */
};

static void write_buffer(void *context, const struct lifetime *lifetime, size_t slot)
{
    (void)slot;
    struct buffer_table *table = context;
    char **site = ARRAY_AT(table->sites, lifetime->site);
    if (*site == NULL)
        *site = site_fields(table->model, lifetime->site);
    fprintf(table->out, "%u,%lu,%lu,%d,%lu,\"%s\",%s,", table->pid, lifetime->start, lifetime->end,
            lifetime->how_ended == LIFETIME_RECLAIMED, lifetime->size,
            table->model->types.all.items[lifetime->type]->name, ROUTE_NAMES[lifetime->route]);
    if (lifetime->route != ROUTE_SPILL)
        fprintf(table->out, "%lu", lifetime->offset);
    fprintf(table->out, ",%s\n", *site);
}

static void see(void *context, const struct observation *seen)
{
    struct buffer_table *table = context;
    table->pid = seen->process->header.pid;
    lifetimes_see(&table->lifetimes, seen);
}

bool export_csv_buffers(struct model *model, FILE *out)
{
    struct buffer_table table = {model, out, .lifetimes = {write_buffer, &table}};
    fputs(
        "pid,start_ns,end_ns,reclaimed,size,type,route,offset,site,site_name,file,line,operator\n",
        out);
    bool done = second_pass_read(model, (struct observer){see, &table});
    for (size_t number = 0; number < table.sites.count; number++)
        free(table.sites.items[number]);
    free(table.sites.items);
    return done;
}
