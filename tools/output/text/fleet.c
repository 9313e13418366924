/* The head of a report on several containers: the outliers, and a row for each. */
#include "base/text.h"
#include "output/writers.h"
#include "util/cells.h"
#include "util/terminal.h"

#define MOST_OUTLIERS 3
#define MOST_ROWS 12
#define ROW "%10s%12s%10s%10s%9s  %s%s%s"

static void print_row(const struct standing *one, FILE *out)
{
    char problems[LINE_WIDTH] = "";
    struct text text = TEXT_OVER(problems);
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        if (one->problems[kind] != NULL)
            text_add(&text, "%s%s", text.length != 0 ? ", " : "", FINDING_KEYS[kind]);
    print_fitted(out, LINE_WIDTH, ROW, one->resident != 0 ? size_text(one->resident).text : "-",
                 one->resident != 0 ? size_text(one->held).text : "-",
                 one->limit != 0 ? size_text(one->limit).text : "-",
                 one->needed_limit != 0 ? size_text(one->needed_limit).text : "-",
                 time_cell(one->age).text, one->name, text.length != 0 ? "  ! " : "", problems);
}

void fleet_write_text(const struct ranking *ranking, FILE *out)
{
    const struct standing *all = ranking->all.items;
    set_colour(out, ranking->outlier_count != 0 ? COLOUR_RED : COLOUR_BOLD);
    print_fitted(out, LINE_WIDTH, "%s.", ranking->summary);
    set_colour(out, COLOUR_PLAIN);
    for (size_t index = 0; index < min_size(ranking->outlier_count, MOST_OUTLIERS); index++) {
        print_fitted(out, LINE_WIDTH, "! %s", all[index].outlier);
        print_fitted(out, LINE_WIDTH, "  %s", all[index].evidence);
    }
    fputc('\n', out);
    print_fitted(out, LINE_WIDTH, ROW, "RSS", "less files", "limit", "needs", "ran for",
                 "Containers, with what to fix", "", "");
    size_t troubled = 0;
    for (size_t index = 0; index < ranking->all.count; index++) {
        if (index < MOST_ROWS)
            print_row(&all[index], out);
        else
            troubled += all[index].problem_count != 0;
    }
    if (ranking->all.count > MOST_ROWS)
        print_fitted(out, LINE_WIDTH, "  The JSON lists %zu more, %zu of them with things to fix.",
                     ranking->all.count - MOST_ROWS, troubled);
    fputc('\n', out);
    set_colour(out, COLOUR_BOLD);
    print_fitted(out, LINE_WIDTH, "The rest is about %s alone.", all->name);
    set_colour(out, COLOUR_PLAIN);
}
