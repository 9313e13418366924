/* What tarn diff found, as text and as JSON. */
#include "output/json/parts.h"
#include "output/writers.h"
#include "util/cells.h"
#include "util/terminal.h"

#define FIGURES_WIDTH 35
#define MOST_ROWS 5

static const char *const TOTAL_KEYS[] = {"cycles", "requested_bytes_per_cycle",
                                         "leak_bytes_per_cycle", "peak_resident_bytes"};

static void print_change(FILE *out, uint64_t before, uint64_t after, bool is_size, const char *name)
{
    const uint64_t amounts[] = {before, after, distance(before, after)};
    struct cell cells[COUNT_OF(amounts)];
    for (size_t index = 0; index < COUNT_OF(amounts); index++)
        snprintf(cells[index].text, sizeof cells->text, "%s%.24s",
                 index < 2 || before == after ? "" : (after > before ? "+" : "-"),
                 is_size ? size_text(amounts[index]).text : count_cell(amounts[index]).text);
    fprintf(out, "%10s %10s ", cells[0].text, cells[1].text);
    if (before != after)
        set_colour(out, after > before ? COLOUR_RED : COLOUR_GREEN);
    fprintf(out, "%11s  ", before != after ? cells[2].text : "same");
    set_colour(out, COLOUR_PLAIN);
    print_fitted(out, LINE_WIDTH - FIGURES_WIDTH, "%s", name);
}

static void print_heading(FILE *out, const char *title)
{
    fprintf(out, "\n%10s %10s %11s  %s\n", "before", "after", "change", title);
}

static void print_changes(FILE *out, struct changes_by_name *changes, enum figure figure,
                          const char *title)
{
    changes_rank(changes, figure);
    for (size_t index = 0; index < min_size(changes->all.count, MOST_ROWS); index++) {
        const struct change *change = &changes->all.items[index];
        if (change->of[BEFORE][figure] == change->of[AFTER][figure])
            return;
        if (index == 0)
            print_heading(out, title);
        print_change(out, change->of[BEFORE][figure], change->of[AFTER][figure], true,
                     change->name);
    }
}

static void print_verdict(FILE *out, const struct comparison *comparison)
{
    uint64_t before = comparison->totals[BEFORE][COUNTER_PEAK_LIVE_BYTES];
    uint64_t after = comparison->totals[AFTER][COUNTER_PEAK_LIVE_BYTES];
    const struct changes_by_name *sites = &comparison->sites;
    if (sites->all.count == 0 && comparison->types.all.count == 0)
        fputs("No site and no type changed.\n", out);
    else if (before == after)
        fputs("The peak is the same.\n", out);
    for (size_t index = 0; before != after && index < sites->all.count; index++) {
        const struct change *change = &sites->all.items[index];
        uint64_t was = change->of[BEFORE][FIGURE_BYTES_AT_PEAK];
        if ((change->of[AFTER][FIGURE_BYTES_AT_PEAK] > was) == (after > before)) {
            print_fitted(out, LINE_WIDTH, "The peak %s by %s, most of all at %s",
                         after > before ? "rose" : "fell", size_text(distance(before, after)).text,
                         change->name);
            return;
        }
    }
}

void write_diff_text(FILE *out, struct comparison *comparison)
{
    static const struct {
        const char *title;
        unsigned total;
        bool is_size;
    } LINES[] = {
        {"peak of live bytes", COUNTER_PEAK_LIVE_BYTES, true},
        {"peak footprint", COUNTER_PEAK_FOOTPRINT_BYTES, true},
        {"peak resident size", TOTAL_RESIDENT, true},
        {"requested", COUNTER_REQUESTED_BYTES, true},
        {"requested per steady cycle", TOTAL_PER_CYCLE, true},
        {"leak per cycle", TOTAL_LEAK, true},
        {"cycles", TOTAL_CYCLES, false},
        {"gets", COUNTER_GETS, false},
        {"spills", COUNTER_SPILLS, false},
    };
    print_verdict(out, comparison);
    print_heading(out, "Totals");
    for (size_t index = 0; index < COUNT_OF(LINES); index++) {
        uint64_t before = comparison->totals[BEFORE][LINES[index].total];
        uint64_t after = comparison->totals[AFTER][LINES[index].total];
        if (before != 0 || after != 0)
            print_change(out, before, after, LINES[index].is_size, LINES[index].title);
    }
    print_changes(out, &comparison->sites, FIGURE_BYTES_AT_PEAK, "Sites at the peak");
    print_changes(out, &comparison->sites, FIGURE_REQUESTED_BYTES, "Sites by churn");
    print_changes(out, &comparison->sites, FIGURE_LIVE_BYTES, "Sites by bytes never freed");
    print_changes(out, &comparison->types, FIGURE_REQUESTED_BYTES, "Types, by bytes requested");
}

static const char *const SIDE_KEYS[] = {"before", "after"};

static json_t *changes_value(const struct changes_by_name *changes)
{
    json_t *list = json_array();
    for (size_t index = 0; index < changes->all.count; index++) {
        json_t *object = json_object();
        set_key(object, "name", string_value(changes->all.items[index].name));
        for (enum side side = BEFORE; side <= AFTER; side++) {
            json_t *figures = json_object();
            set_numbers(figures, FIGURE_KEYS, changes->all.items[index].of[side], FIGURE_COUNT);
            set_key(object, SIDE_KEYS[side], figures);
        }
        json_array_append_new(list, object);
    }
    return list;
}

void write_diff_json(FILE *out, const struct comparison *comparison)
{
    json_t *document = json_object();
    for (enum side side = BEFORE; side <= AFTER; side++) {
        json_t *totals = json_object();
        set_numbers(totals, COUNTER_KEYS, comparison->totals[side], COUNTER_COUNT);
        set_numbers(totals, TOTAL_KEYS, comparison->totals[side] + COUNTER_COUNT,
                    COUNT_OF(TOTAL_KEYS));
        set_key(document, SIDE_KEYS[side], totals);
    }
    set_key(document, "sites", changes_value(&comparison->sites));
    set_key(document, "types", changes_value(&comparison->types));
    print_value(document, out);
}
