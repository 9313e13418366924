/* The tables of the program's own pools and workspaces. */
#include <stdlib.h>
#include <string.h>

#include "output/text/parts.h"
#include "passes/rows.h"
#include "util/cells.h"

#define MOST_DETAILS 6
#define HEADING_LINES 2
#define COLUMNS_FORMAT "%10s%10s%10s%10s%10s  "
#define COLUMNS_WIDTH 52

/* A pool's type, or the sites of one name where a workspace grew or spilled. */
struct detail {
    const char *label;
    uint64_t of[USE_FIGURE_COUNT];
};

struct details {
    ARRAY(struct detail) all;
    struct intern labels;
};

static void add_detail(struct details *details, const char *label, const uint64_t *of)
{
    size_t number = intern_add(&details->labels, label, strlen(label));
    ARRAY_AT(details->all, number)->label = intern_key(&details->labels, number, NULL);
    for (size_t figure = 0; figure < USE_FIGURE_COUNT; figure++)
        details->all.items[number].of[figure] += of[figure];
}

static struct details details_of(const struct object *object)
{
    struct details details = {0};
    for (size_t index = 0; index < object->types.count; index++)
        add_detail(&details, object->types.items[index].name, object->types.items[index].of);
    for (size_t index = 0; index < object->sites.count && object->kind != OBJECT_POOL; index++) {
        const struct object_site *site = &object->sites.items[index];
        if (use_misses(site->of) == 0)
            break;
        char *label = site_label(site->site);
        add_detail(&details, label, site->of);
        free(label);
    }
    return details;
}

static void print_row(FILE *out, bool of_pool, bool is_detail, const uint64_t *of,
                      const char *label)
{
    if (of_pool)
        fprintf(out, COLUMNS_FORMAT, count_cell(of[USE_GETS]).text, count_cell(of[USE_HITS]).text,
                count_cell(of[USE_INLINE]).text, count_cell(of[USE_RECLAIMS]).text,
                is_detail ? count_cell(of[USE_LENT]).text : size_text(of[USE_DEMAND]).text);
    else
        fprintf(out, COLUMNS_FORMAT, is_detail ? "" : size_text(of[USE_CAPACITY]).text,
                is_detail ? "" : size_text(of[USE_DEMAND]).text, count_cell(of[USE_GROWTHS]).text,
                count_cell(of[USE_SPILLS]).text, size_text(of[USE_SPILLED_BYTES]).text);
    print_fitted(out, LINE_WIDTH - COLUMNS_WIDTH, "%s%s", is_detail ? "  " : "", label);
}

static size_t print_object(FILE *out, const struct object *object, size_t most_details)
{
    struct details details = details_of(object);
    size_t shown = min_size(details.all.count, most_details);
    char label[2 * LINE_WIDTH];
    struct text text = TEXT_OVER(label);
    text_add(&text, "%s", object->name);
    if (object->created > 1)
        text_add(&text, ", created %s times", count_cell(object->created).text);
    if (object->of[USE_REFUSALS] != 0)
        text_add(&text, ", %s refused", count_cell(object->of[USE_REFUSALS]).text);
    if (shown != 0 && shown < details.all.count)
        text_add(&text, " (top %zu of %s)", shown, count_cell(details.all.count).text);

    bool is_pool = object->kind == OBJECT_POOL;
    print_row(out, is_pool, false, object->of, label);
    for (size_t index = 0; index < shown; index++)
        print_row(out, is_pool, true, details.all.items[index].of, details.all.items[index].label);
    free(details.all.items);
    intern_clear(&details.labels);
    return 1 + shown;
}

static size_t count_objects(const struct objects *objects, bool pools)
{
    size_t count = 0;
    for (size_t index = 0; index < objects->all.count; index++)
        count += (objects->all.items[index]->kind == OBJECT_POOL) == pools;
    return count;
}

static size_t print_table(const struct objects *objects, bool pools, FILE *out, size_t lines)
{
    size_t count = count_objects(objects, pools);
    if (count == 0 || lines <= HEADING_LINES)
        return 0;
    size_t shown = min_size(count, (lines - HEADING_LINES + 1) / 2);
    char top[LINE_WIDTH] = "";
    if (shown < count)
        snprintf(top, sizeof top, " (top %zu of %s)", shown, count_cell(count).text);
    if (pools)
        fprintf(out, "\n" COLUMNS_FORMAT "%s%s\n", "allocs", "hits", "inline", "frees", "most lent",
                "The program's pools", top);
    else
        fprintf(out, "\n" COLUMNS_FORMAT "%s%s\n", "capacity", "demand", "growths", "spills",
                "spilled", "The program's workspaces", top);

    size_t used = HEADING_LINES;
    for (struct object *const *object = objects->all.items; shown != 0; object++) {
        if (((*object)->kind == OBJECT_POOL) != pools)
            continue;
        size_t share = (lines - used + shown - 1) / shown;
        used += print_object(out, *object, min_size(share - 1, MOST_DETAILS));
        shown--;
    }
    return used;
}

size_t print_objects(const struct objects *objects, FILE *out, size_t lines)
{
    size_t used =
        print_table(objects, true, out, count_objects(objects, false) ? lines / 2 : lines);
    return used + print_table(objects, false, out, lines - used);
}
