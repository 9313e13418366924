/* The tables of sites and types. Sites of the same name share a row. */
#include "base/arith.h"
#include "output/text/parts.h"
#include "passes/rows.h"
#include "util/cells.h"

#define FIGURES_FORMAT "%10s %5s %11s  "
#define FIGURES_WIDTH 30
#define LIFETIMES_FORMAT "%8s %8s  "
#define LIFETIMES_WIDTH 19
#define HEADING_LINES 2
#define MOST_ROWS 10

static const struct table {
    const char *title;
    const char *bytes_title;
    const char *count_title;
    unsigned bytes; /* the column that ranks the rows */
    unsigned count;
    bool of_types;
} TABLES[] = {
    {"Call sites at the peak", "bytes", "buffers", FIGURE_BYTES_AT_PEAK, FIGURE_BUFFERS_AT_PEAK,
     false},
    {"Call sites by spills", "spilled", "spills", FIGURE_SPILLED_BYTES, FIGURE_SPILLS, false},
    {"Call sites by bytes allocated", "allocated", "allocations", FIGURE_REQUESTED_BYTES,
     FIGURE_GETS, false},
    {"Call sites by bytes never freed", "bytes", "buffers", FIGURE_LIVE_BYTES, FIGURE_LIVE_BUFFERS,
     false},
    {"Call sites that free", "freed", "frees", COLUMN_RECLAIMED_BYTES, COLUMN_RECLAIMS, false},
    {"Types", "allocated", "allocations", FIGURE_REQUESTED_BYTES, FIGURE_GETS, true},
};

static bool is_reclaims(const struct table *table)
{
    return table->bytes == COLUMN_RECLAIMED_BYTES;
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
    print_fitted(out, width, "%s", row->label);
}

static void print_table(FILE *out, const struct table *table, const struct rows *rows, size_t shown)
{
    fprintf(out, "\n" FIGURES_FORMAT, table->bytes_title, "share", table->count_title);
    if (is_reclaims(table))
        fprintf(out, LIFETIMES_FORMAT, "lifetime", "longest");
    fputs(table->title, out);
    if (shown < rows->all.count)
        fprintf(out, " (top %zu of %s)", shown, count_cell(rows->all.count).text);
    fputc('\n', out);
    for (size_t index = 0; index < shown; index++)
        print_row(out, table, &rows->all.items[index], rows->total);
}

void print_tables(const struct model *model, FILE *out, size_t lines, bool with_spills)
{
    struct rows rows[COUNT_OF(TABLES)] = {0};
    size_t shown[COUNT_OF(TABLES)] = {0};
    for (size_t index = 0; index < COUNT_OF(TABLES); index++) {
        const struct table *table = &TABLES[index];
        if (table->of_types)
            rows[index] = rows_of_types(&model->types, table->bytes);
        else if (with_spills || table->bytes != FIGURE_SPILLED_BYTES)
            rows[index] = rows_of_sites(&model->sites, table->bytes);
        if (rows[index].all.count != 0 && lines > HEADING_LINES) {
            shown[index] = 1;
            lines = excess(lines, HEADING_LINES + 1);
        }
    }
    for (size_t round = 1; round < MOST_ROWS; round++) {
        for (size_t index = 0; index < COUNT_OF(TABLES) && lines != 0; index++) {
            if (shown[index] != 0 && shown[index] < rows[index].all.count) {
                shown[index]++;
                lines--;
            }
        }
    }
    for (size_t index = 0; index < COUNT_OF(TABLES); index++) {
        if (shown[index] != 0)
            print_table(out, &TABLES[index], &rows[index], shown[index]);
        rows_free(&rows[index]);
    }
}
