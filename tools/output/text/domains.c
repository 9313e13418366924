/* The table of the allocations that are not routed buffers. */
#include <stdlib.h>

#include "output/text/parts.h"
#include "passes/rows.h"
#include "util/cells.h"

#define MOST_SITES 10
#define HEADING_LINES 2
#define COLUMNS_FORMAT "%10s %10s %10s %11s  "
#define COLUMNS_WIDTH 46

static void print_figures(FILE *out, const struct domain *domain, const uint64_t *of)
{
    fprintf(out, COLUMNS_FORMAT, bytes_cell(of[FIGURE_BYTES_AT_PEAK], domain->is_estimated).text,
            bytes_cell(of[FIGURE_LIVE_BYTES], domain->is_estimated).text,
            bytes_cell(of[FIGURE_REQUESTED_BYTES], domain->is_estimated).text,
            estimate_cell(count_cell(of[FIGURE_GETS]).text, domain->is_estimated).text);
}

static size_t print_domain(FILE *out, const struct domain *domain, size_t most_sites)
{
    struct rows rows = domain->labels.count != 0 ? rows_of_labels(domain) : rows_of_domain(domain);
    size_t shown = min_size(rows.all.count, most_sites);
    char remarks[2 * LINE_WIDTH];
    struct text text = TEXT_OVER(remarks);
    text_add(&text, "%s", DOMAIN_KIND_NAMES[domain->kind]);
    if (domain->kind == DOMAIN_DEVICE)
        text_add(&text, " %lu", domain->device);
    if (domain->is_estimated)
        text_add(&text, ", estimated");
    if (domain->figures.nested_bytes != 0)
        text_add(&text, ", %s nested",
                 share_cell(domain->figures.nested_bytes,
                            domain->figures.usage.of[FIGURE_REQUESTED_BYTES])
                     .text);
    /* Labels go with long names of domains, and their number is about that of the allocations. */
    if (shown != 0 && shown < rows.all.count && domain->labels.count == 0)
        text_add(&text, "; top %zu of %s", shown, count_cell(rows.all.count).text);

    print_figures(out, domain, row_of_domain_usage(&domain->figures).of);
    print_fitted(out, LINE_WIDTH - COLUMNS_WIDTH, "%s (%s)", domain->name, remarks);
    for (size_t index = 0; index < shown; index++) {
        print_figures(out, domain, rows.all.items[index].of);
        print_fitted(out, LINE_WIDTH - COLUMNS_WIDTH, "  %s", rows.all.items[index].label);
    }
    rows_free(&rows);
    return 1 + shown;
}

static size_t print_list(struct domain *const *domains, size_t count, FILE *out, size_t lines)
{
    if (count == 0 || lines <= HEADING_LINES)
        return 0;
    size_t shown = min_size(count, lines - HEADING_LINES);
    fprintf(out, "\n" COLUMNS_FORMAT "Other allocations, by domain", "at peak", "live", "allocated",
            "allocations");
    if (shown < count)
        fprintf(out, " (top %zu of %s)", shown, count_cell(count).text);
    fputc('\n', out);

    size_t used = HEADING_LINES;
    for (size_t index = 0; index < shown; index++) {
        size_t share = (lines - used + shown - index - 1) / (shown - index);
        used += print_domain(out, domains[index], min_size(share - 1, MOST_SITES));
    }
    return used;
}

/* The accounts show most domains better. */
size_t print_domains(const struct model *model, FILE *out, size_t lines)
{
    ARRAY(struct domain *) listed = {0};
    for (size_t index = 0; index < model->domains.all.count; index++) {
        struct domain *domain = model->domains.all.items[index];
        if (domain->kind == DOMAIN_DEVICE &&
            device_domain_parse(domain->name, &(enum device_part){0}, &(struct device_bus){0}))
            continue;
        if (model->account.scope <= ACCOUNT_SAMPLE || owner_kind_of(domain->kind) == OWNER_BUFFERS)
            *ARRAY_PUSH(listed) = domain;
    }
    lines = print_list(listed.items, listed.count, out, lines);
    free(listed.items);
    return lines;
}
