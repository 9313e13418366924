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

/* Writes a field and the comma after it. */
static void write_text(const char *text, FILE *out)
{
    char *field = field_of(text);
    fprintf(out, "%s,", field);
    free(field);
}

#define SITE_HEADINGS "site,site_name,file,line,operator"

/* Those columns, to be freed. */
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
    write_headings(SITE_HEADINGS, out);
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

#define DOMAIN_HEADINGS "kind,domain,device,"

/* NULL stands for the routed buffers. */
static void write_domain(const struct domain *domain, FILE *out)
{
    fprintf(out, "%s,", DOMAIN_KIND_NAMES[domain != NULL ? domain->kind : DOMAIN_BUFFERS]);
    write_text(domain != NULL ? domain->name : NULL, out);
    if (domain != NULL && domain->kind == DOMAIN_DEVICE)
        fprintf(out, "%lu", domain->device);
    fputc(',', out);
}

void export_csv_domains(const struct model *model, FILE *out)
{
    fputs(DOMAIN_HEADINGS "estimated,allocations,requested_bytes,nested_bytes,bytes_at_peak,"
                          "live_bytes,nested_live_bytes," SITE_HEADINGS "\n",
          out);
    for (size_t number = 0; number < model->domains.all.count; number++) {
        const struct domain *domain = model->domains.all.items[number];
        for (size_t index = 0; index < domain->sites.count; index++) {
            const struct domain_usage *figures = &domain->sites.items[index]->figures;
            const uint64_t *of = figures->usage.of;
            char *site = site_fields(model, domain->sites.items[index]->site->number);
            write_domain(domain, out);
            fprintf(out, "%d,%lu,%lu,%lu,%lu,%lu,%lu,%s\n", domain->is_estimated,
                    domain_allocations(figures), of[FIGURE_REQUESTED_BYTES], figures->nested_bytes,
                    of[FIGURE_BYTES_AT_PEAK], of[FIGURE_LIVE_BYTES], figures->nested_live_bytes,
                    site);
            free(site);
        }
    }
}

static void write_owner(const struct model *model, const char *kind, const struct owner *owner,
                        FILE *out)
{
    char *site = owner->site != NULL ? site_fields(model, owner->site->number) : NULL;
    fprintf(out, "%s,", kind);
    write_text(owner->group, out);
    write_text(owner->name, out);
    write_text(owner->type != NULL ? owner->type->name : NULL, out);
    fprintf(out, "%lu,%lu,%lu,%s\n", owner->peak.bytes, owner->peak.error, owner->growth,
            site != NULL ? site : ",,,,");
    free(site);
}

void export_csv_account(const struct model *model, FILE *out)
{
    const struct account *account = &model->account;
    fputs("kind,group,name,type,bytes,error_bytes,growth_bytes," SITE_HEADINGS "\n", out);
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        if (owner->peak.bytes != 0 || owner->growth != 0)
            write_owner(model, OWNER_KIND_KEYS[owner->kind], owner, out);
    }
    write_owner(model, "unexplained",
                &(struct owner){.peak.bytes = account->points.items[account->peak].unexplained},
                out);
}

/* ---- A row for each allocation ---- */

struct lifetime_table {
    const struct model *model;
    FILE *out;
    struct lifetimes lifetimes;
    uint32_t pid;
    ARRAY(char *) sites; /* their fields, by number */
};

#define LIFETIME_HEADINGS "pid,start_ns,end_ns,reclaimed,size,type,"

static void begin_row(const struct lifetime_table *table, const struct lifetime *lifetime)
{
    bool is_typed = lifetime->type != LIFETIME_UNTYPED;
    fprintf(table->out, "%u,%lu,%lu,%d,%lu,\"%s\",", table->pid, lifetime->start, lifetime->end,
            lifetime->how_ended == LIFETIME_RECLAIMED, lifetime->size,
            is_typed ? table->model->types.all.items[lifetime->type]->name : "");
}

static void end_row(struct lifetime_table *table, const struct lifetime *lifetime)
{
    char **site = ARRAY_AT(table->sites, lifetime->site);
    if (*site == NULL)
        *site = site_fields(table->model, lifetime->site);
    fprintf(table->out, ",%s\n", *site);
}

static void write_buffer(void *context, const struct lifetime *lifetime, size_t slot)
{
    (void)slot;
    struct lifetime_table *table = context;
    begin_row(table, lifetime);
    fprintf(table->out, "%s,", ROUTE_NAMES[lifetime->route]);
    if (lifetime->route != ROUTE_SPILL)
        fprintf(table->out, "%lu", lifetime->offset);
    end_row(table, lifetime);
}

static void write_allocation(void *context, const struct lifetime *lifetime, size_t slot)
{
    struct lifetime_table *table = context;
    struct origin origin = lifetime->is_routed ? (struct origin){.weight = lifetime->size}
                                               : table->lifetimes.origins.items[slot];
    begin_row(table, lifetime);
    write_domain(origin.domain, table->out);
    write_text(origin.label, table->out);
    fprintf(table->out, "%lu,%d", origin.weight, origin.is_nested);
    end_row(table, lifetime);
}

static void see(void *context, const struct observation *seen)
{
    struct lifetime_table *table = context;
    table->pid = seen->process->header.pid;
    lifetimes_see(&table->lifetimes, seen);
}

static bool write_lifetimes(struct model *model, lifetime_visitor *write, bool of_all_domains,
                            FILE *out)
{
    struct lifetime_table table = {model, out, .lifetimes = {write, &table}};
    bool done = second_pass_read(model, (struct observer){see, &table, of_all_domains});
    for (size_t number = 0; number < table.sites.count; number++)
        free(table.sites.items[number]);
    free(table.sites.items);
    return done;
}

bool export_csv_buffers(struct model *model, FILE *out)
{
    fputs(LIFETIME_HEADINGS "route,offset," SITE_HEADINGS "\n", out);
    return write_lifetimes(model, write_buffer, false, out);
}

bool export_csv_allocations(struct model *model, FILE *out)
{
    fputs(LIFETIME_HEADINGS DOMAIN_HEADINGS "label,weight,nested," SITE_HEADINGS "\n", out);
    return write_lifetimes(model, write_allocation, true, out);
}
