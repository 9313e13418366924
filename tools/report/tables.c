#include "report/tables.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "report/layout.h"
#include "util/files.h"

#define FIGURES_FORMAT "%10s %5s %10s  "
#define FIGURES_WIDTH 29
#define LIFETIMES_FORMAT "%8s %8s  "
#define LIFETIMES_WIDTH 19
#define HEADING_LINES 2
#define MOST_ROWS 10

/* Beside the figures of a usage. */
enum {
    RECLAIM_COUNT = FIGURE_COUNT,
    RECLAIM_BYTES,
    COLUMN_COUNT
};

struct row {
    const char *name;
    const char *file; /* these two only where all the row's sites agree */
    unsigned line;
    uint64_t of[COLUMN_COUNT];
    struct reclaims reclaims;
};

struct rows {
    ARRAY(struct row) all;
};

static const struct table {
    const char *title;
    const char *bytes_title;
    const char *count_title;
    unsigned bytes; /* the column that ranks the rows */
    unsigned count;
    bool of_types;
} TABLES[] = {
    {"Sites at the peak", "bytes", "buffers", FIGURE_BYTES_AT_PEAK, FIGURE_BUFFERS_AT_PEAK, false},
    {"Sites by spills", "spilled", "spills", FIGURE_SPILLED_BYTES, FIGURE_SPILLS, false},
    {"Sites by churn", "requested", "gets", FIGURE_REQUESTED_BYTES, FIGURE_GETS, false},
    {"Sites by bytes never freed", "bytes", "buffers", FIGURE_LIVE_BYTES, FIGURE_LIVE_BUFFERS,
     false},
    {"Reclaims, by the site that freed", "reclaimed", "reclaims", RECLAIM_BYTES, RECLAIM_COUNT,
     false},
    {"Types", "requested", "gets", FIGURE_REQUESTED_BYTES, FIGURE_GETS, true},
};

static void add_usage(struct row *row, const struct usage *usage)
{
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        row->of[figure] += usage->of[figure];
}

static bool is_reclaims(const struct table *table)
{
    return table->bytes == RECLAIM_BYTES;
}

static void add_site_rows(const struct sites *sites, const struct table *table, struct rows *rows)
{
    struct intern names = {0};
    for (size_t index = 0; index < sites->all.count; index++) {
        const struct site *site = sites->all.items[index];
        if ((is_reclaims(table) ? site->reclaims.bytes : site->usage.of[table->bytes]) == 0)
            continue;
        const struct frame *frame = site->named_after;
        size_t number = intern_add(&names, frame->name, strlen(frame->name));
        if (number >= rows->all.count)
            *ARRAY_PUSH(rows->all) =
                (struct row){.name = frame->name, .file = frame->file, .line = frame->line};
        struct row *row = &rows->all.items[number];
        row->file = row->file == frame->file ? row->file : NULL;
        row->line = row->line == frame->line ? row->line : 0;
        add_usage(row, &site->usage);
        reclaims_merge(&row->reclaims, &site->reclaims);
        row->of[RECLAIM_COUNT] = row->reclaims.count;
        row->of[RECLAIM_BYTES] = row->reclaims.bytes;
    }
    intern_clear(&names);
}

static void add_type_rows(const struct types *types, const struct table *table, struct rows *rows)
{
    for (size_t index = 0; index < types->all.count; index++) {
        const struct type *type = types->all.items[index];
        if (type->usage.of[table->bytes] == 0)
            continue;
        struct row *row = ARRAY_PUSH(rows->all);
        row->name = type->name;
        add_usage(row, &type->usage);
    }
}

static int by_column(const void *a, const void *b, void *column)
{
    const struct row *first = a;
    const struct row *second = b;
    unsigned index = *(const unsigned *)column;
    if (first->of[index] != second->of[index])
        return first->of[index] > second->of[index] ? -1 : 1;
    return strcmp(first->name, second->name);
}

static void print_row(FILE *out, const struct table *table, const struct row *row, uint64_t total)
{
    size_t width = LINE_WIDTH - FIGURES_WIDTH;
    uint64_t bytes = row->of[table->bytes];
    fprintf(out, FIGURES_FORMAT, size_text(bytes).text, share_cell(bytes, total).text,
            count_cell(row->of[table->count]).text);
    if (is_reclaims(table)) {
        fprintf(out, LIFETIMES_FORMAT, time_cell(reclaims_mean_lifetime(&row->reclaims)).text,
                time_cell(row->reclaims.longest).text);
        width -= LIFETIMES_WIDTH;
    }
    if (row->file == NULL)
        print_fitted(out, width, "%s", row->name);
    else if (row->line == 0)
        print_fitted(out, width, "%s (%s)", row->name, path_name(row->file));
    else
        print_fitted(out, width, "%s (%s:%u)", row->name, path_name(row->file), row->line);
}

static void print_table(FILE *out, const struct table *table, struct rows *rows, size_t shown)
{
    unsigned column = table->bytes;
    qsort_r(rows->all.items, rows->all.count, sizeof(struct row), by_column, &column);
    uint64_t total = 0;
    for (size_t index = 0; index < rows->all.count; index++)
        total += rows->all.items[index].of[column];

    fprintf(out, "\n" FIGURES_FORMAT, table->bytes_title, "share", table->count_title);
    if (is_reclaims(table))
        fprintf(out, LIFETIMES_FORMAT, "lifetime", "longest");
    fputs(table->title, out);
    if (shown < rows->all.count)
        fprintf(out, " (top %zu of %s)", shown, count_cell(rows->all.count).text);
    fputc('\n', out);
    for (size_t index = 0; index < shown; index++)
        print_row(out, table, &rows->all.items[index], total);
}

void print_tables(const struct analysis *analysis, FILE *out, size_t lines, bool with_spills)
{
    struct rows rows[COUNT_OF(TABLES)] = {0};
    size_t shown[COUNT_OF(TABLES)] = {0};
    for (size_t index = 0; index < COUNT_OF(TABLES); index++) {
        const struct table *table = &TABLES[index];
        if (table->of_types)
            add_type_rows(&analysis->types, table, &rows[index]);
        else if (with_spills || table->bytes != FIGURE_SPILLED_BYTES)
            add_site_rows(&analysis->sites, table, &rows[index]);
        if (rows[index].all.count != 0) {
            shown[index] = 1;
            lines = excess(lines, HEADING_LINES + 1);
        }
    }
    for (size_t round = 1; round < MOST_ROWS; round++) {
        for (size_t index = 0; index < COUNT_OF(TABLES) && lines != 0; index++) {
            if (shown[index] < rows[index].all.count) {
                shown[index]++;
                lines--;
            }
        }
    }
    for (size_t index = 0; index < COUNT_OF(TABLES); index++) {
        if (rows[index].all.count != 0)
            print_table(out, &TABLES[index], &rows[index], shown[index]);
        free(rows[index].all.items);
    }
}
