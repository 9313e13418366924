#include "passes/rows.h"

#include <stdlib.h>
#include <string.h>

#include "util/files.h"

uint32_t site_row_number(struct intern *keys, const struct site *site)
{
    /* Names are interned, so their addresses stand for them. */
    const struct frame *frame = site->named_after;
    uintptr_t key[] = {
        (uintptr_t)frame->name,
        frame->is_python ? (uintptr_t)frame->file : 0,
        frame->is_python ? frame->line : 0,
        (uintptr_t)site->operator_name,
        site->remark != NULL ? (uintptr_t)site->remark : site->is_scratch,
    };
    return intern_add(keys, key, sizeof key);
}

uint32_t site_line_number(struct intern *keys, const struct site *site)
{
    /* A comprehension is a function of its own, on its caller's line. */
    const struct frame *frame = site->named_after;
    uintptr_t key[] = {(uintptr_t)(frame->is_python ? frame->file : frame->name),
                       frame->is_python ? frame->line : 0};
    return intern_add(keys, key, sizeof key);
}

bool sites_share_line(const struct site *a, const struct site *b)
{
    const struct frame *first = a->named_after;
    const struct frame *second = b->named_after;
    return first->is_python ? first->file == second->file && first->line == second->line
                            : first->name == second->name;
}

static char *label_at(const struct site *site, struct slice name, const char *file, unsigned line)
{
    char label[1024];
    struct text text = TEXT_OVER(label);
    if (site->remark != NULL)
        text_add(&text, "[%s] ", site->remark);
    text_add(&text, "%.*s", (int)name.length, name.data);
    if (file != NULL && line != 0)
        text_add(&text, " (%s:%u)", path_name(file), line);
    else if (file != NULL)
        text_add(&text, " (%s)", path_name(file));
    if (site->operator_name != NULL)
        text_add(&text, " %s", site->operator_name);
    if (site->is_scratch)
        text_add(&text, " [oneDNN scratch]");
    return must_copy(label, text.length);
}

char *site_label(const struct site *site)
{
    const struct frame *frame = site->named_after;
    return label_at(site, slice_of(frame->name), frame->file, frame->line);
}

char *site_lasting_label(const struct site *site)
{
    const struct frame *frame = site->named_after;
    struct slice name = slice_of(frame->name);
    const char *offset = frame->function == NULL ? strrchr(frame->name, '+') : NULL;
    if (offset != NULL)
        name.length = (size_t)(offset - frame->name);
    return label_at(site, name, frame->is_python ? frame->file : NULL, 0);
}

static struct row row_of(const struct site *site)
{
    struct row row = {.site = site, .reclaims = site->reclaims};
    memcpy(row.of, site->usage.of, sizeof site->usage.of);
    row.of[COLUMN_RECLAIMS] = site->reclaims.count;
    row.of[COLUMN_RECLAIMED_BYTES] = site->reclaims.bytes;
    row.of[COLUMN_REGROWTHS] = site->behaviour.regrowths;
    row.of[COLUMN_REGROWN_BYTES] = site->behaviour.regrown_bytes;
    row.of[COLUMN_FORCED_BYTES] = site->behaviour.forced_bytes;
    return row;
}

static int by_columns(const void *a, const void *b, void *context)
{
    const struct row *first = a;
    const struct row *second = b;
    const unsigned *columns = context;
    unsigned column = columns[first->of[columns[0]] == second->of[columns[0]]];
    int order = larger_first(first->of[column], second->of[column]);
    return order != 0 ? order : strcmp(first->label, second->label);
}

static void rank(struct rows *rows, unsigned column, unsigned tie_breaker)
{
    if (rows->all.count != 0)
        qsort_r(rows->all.items, rows->all.count, sizeof(struct row), by_columns,
                (unsigned[]){column, tie_breaker});
    for (size_t index = 0; index < rows->all.count; index++)
        rows->total += rows->all.items[index].of[column];
}

/* A row shows a file and a line only where all its sites agree. */
struct agreement {
    const char *file;
    unsigned line;
    uint64_t largest;
};

struct grouping {
    unsigned column;
    struct rows rows;
    struct intern keys;
    ARRAY(struct agreement) agreements;
};

static void group(struct grouping *grouping, const struct row *one)
{
    const struct frame *frame = one->site->named_after;
    size_t number = site_row_number(&grouping->keys, one->site);
    struct row *row = ARRAY_AT(grouping->rows.all, number);
    struct agreement *agreed = ARRAY_AT(grouping->agreements, number);
    agreed->file = row->site == NULL || agreed->file == frame->file ? frame->file : NULL;
    agreed->line = row->site == NULL || agreed->line == frame->line ? frame->line : 0;
    if (row->site == NULL || one->of[grouping->column] > agreed->largest) {
        agreed->largest = one->of[grouping->column];
        row->site = one->site;
    }
    for (size_t figure = 0; figure < COLUMN_COUNT; figure++)
        row->of[figure] += one->of[figure];
    reclaims_merge(&row->reclaims, &one->reclaims);
}

static struct rows finish(struct grouping *grouping, unsigned tie_breaker)
{
    for (size_t index = 0; index < grouping->agreements.count; index++) {
        struct row *row = &grouping->rows.all.items[index];
        const struct agreement *agreed = &grouping->agreements.items[index];
        row->label =
            label_at(row->site, slice_of(row->site->named_after->name), agreed->file, agreed->line);
    }
    free(grouping->agreements.items);
    intern_clear(&grouping->keys);
    rank(&grouping->rows, grouping->column, tie_breaker);
    return grouping->rows;
}

struct rows rows_of_sites(const struct sites *sites, unsigned column)
{
    struct grouping grouping = {.column = column};
    for (size_t index = 0; index < sites->all.count; index++) {
        struct row one = row_of(sites->all.items[index]);
        if (one.of[column] != 0)
            group(&grouping, &one);
    }
    return finish(&grouping, column);
}

struct row row_of_domain_usage(const struct domain_usage *figures)
{
    struct row row = {0};
    memcpy(row.of, figures->usage.of, sizeof figures->usage.of);
    row.of[FIGURE_GETS] = domain_allocations(figures);
    return row;
}

struct rows rows_of_domain(const struct domain *domain)
{
    struct grouping grouping = {.column = FIGURE_BYTES_AT_PEAK};
    for (size_t index = 0; index < domain->sites.count; index++) {
        struct row one = row_of_domain_usage(&domain->sites.items[index]->figures);
        one.site = domain->sites.items[index]->site;
        group(&grouping, &one);
    }
    return finish(&grouping, FIGURE_REQUESTED_BYTES);
}

struct rows rows_of_labels(const struct domain *domain)
{
    struct rows rows = {0};
    for (size_t index = 0; index < domain->labels.count; index++) {
        const struct domain_label *label = domain->labels.items[index];
        struct row *row = ARRAY_PUSH(rows.all);
        *row = row_of_domain_usage(&label->figures);
        row->label = label->type != NULL ? must_format("%s %s", label->name, label->type->name)
                                         : must_format("%s", label->name);
        rows.total += row->of[FIGURE_BYTES_AT_PEAK];
    }
    return rows;
}

struct rows rows_of_types(const struct types *types, unsigned column)
{
    struct rows rows = {0};
    for (size_t index = 0; index < types->all.count; index++) {
        const struct type *type = types->all.items[index];
        if (type->usage.of[column] == 0)
            continue;
        struct row *row = ARRAY_PUSH(rows.all);
        row->label = must_format("%s", type->name);
        memcpy(row->of, type->usage.of, sizeof type->usage.of);
    }
    rank(&rows, column, column);
    return rows;
}

void rows_free(struct rows *rows)
{
    for (size_t index = 0; index < rows->all.count; index++)
        free(rows->all.items[index].label);
    free(rows->all.items);
}
