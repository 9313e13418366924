#include "report/objects.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/rows.h"
#include "util/cells.h"

#define MOST_DETAILS 6
#define HEADING_LINES 2
#define COLUMNS_FORMAT "%10s%10s%10s%10s%10s  "
#define COLUMNS_WIDTH 52

/* ---- Text ---- */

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
    ARRAY_REACH(details->all, number + 1);
    details->all.items[number].label = intern_key(&details->labels, number, NULL);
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
        fprintf(out, "\n" COLUMNS_FORMAT "%s%s\n", "gets", "hits", "inline", "reclaims",
                "most lent", "The program's pools", top);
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

/* ---- JSON ---- */

enum {
    OF_POOL = 1,
    OF_TYPE = 2,
    OF_POOL_SITE = 4,
    OF_WORKSPACE = 8,
    OF_WORKSPACE_SITE = 16,
    OF_POOLS = OF_POOL | OF_TYPE | OF_POOL_SITE,
    OF_WORKSPACES = OF_WORKSPACE | OF_WORKSPACE_SITE
};

static json_t *with_figures(json_t *value, const uint64_t *of, unsigned place)
{
    static const struct {
        const char *key;
        enum use_figure figure;
        unsigned places;
    } KEYS[] = {
        {"gets", USE_GETS, OF_POOLS | OF_WORKSPACES},
        {"hits", USE_HITS, OF_POOLS},
        {"inline_allocations", USE_INLINE, OF_POOLS},
        {"refusals", USE_REFUSALS, OF_POOLS | OF_WORKSPACES},
        {"reclaims", USE_RECLAIMS, OF_POOLS | OF_WORKSPACES},
        {"requested_bytes", USE_REQUESTED_BYTES, OF_POOLS | OF_WORKSPACES},
        {"most_lent", USE_LENT, OF_TYPE},
        {"peak_lent_bytes", USE_DEMAND, OF_POOL},
        {"capacity_bytes", USE_CAPACITY, OF_WORKSPACE},
        {"peak_demand_bytes", USE_DEMAND, OF_WORKSPACE},
        {"growths", USE_GROWTHS, OF_WORKSPACES},
        {"spills", USE_SPILLS, OF_WORKSPACES},
        {"spilled_bytes", USE_SPILLED_BYTES, OF_WORKSPACES},
    };
    for (size_t index = 0; index < COUNT_OF(KEYS); index++)
        if ((KEYS[index].places & place) != 0)
            set_key(value, KEYS[index].key, number_value(of[KEYS[index].figure]));
    return value;
}

static json_t *types_value(const struct object *pool)
{
    json_t *list = json_array();
    for (size_t index = 0; index < pool->types.count; index++) {
        const struct object_type *type = &pool->types.items[index];
        json_t *value = json_object();
        set_key(value, "name", string_value(type->name));
        set_key(value, "size", number_value(type->size));
        json_array_append_new(list, with_figures(value, type->of, OF_TYPE));
    }
    return list;
}

static json_t *object_value(const struct object *object)
{
    bool is_pool = object->kind == OBJECT_POOL;
    json_t *value = json_object();
    set_key(value, "name", string_value(object->name));
    set_key(value, "created", number_value(object->created));
    set_key(value, "destroyed", number_value(object->destroyed));
    set_key(value, "takes_reserves", json_boolean(object->flags & OBJECT_TAKES_RESERVES));
    with_figures(value, object->of, is_pool ? OF_POOL : OF_WORKSPACE);
    if (is_pool) {
        set_key(value, "types", types_value(object));
    } else {
        set_key(value, "use", string_value(object->kind == OBJECT_SCOPED ? "scoped" : "reusing"));
        set_key(value, "cycles", number_value(object->cycles));
    }
    json_t *sites = json_array();
    for (size_t index = 0; index < object->sites.count; index++) {
        const struct object_site *site = &object->sites.items[index];
        json_array_append_new(sites, with_figures(site_object(site->site), site->of,
                                                  is_pool ? OF_POOL_SITE : OF_WORKSPACE_SITE));
    }
    set_key(value, "sites", sites);
    return value;
}

json_t *objects_value(const struct objects *objects, bool pools)
{
    json_t *list = json_array();
    for (size_t index = 0; index < objects->all.count; index++)
        if ((objects->all.items[index]->kind == OBJECT_POOL) == pools)
            json_array_append_new(list, object_value(objects->all.items[index]));
    return list;
}
