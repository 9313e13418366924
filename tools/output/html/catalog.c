#include "output/html/catalog.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "util/escape.h"

#define STRING_MAX_SIZE 1000

/* page/model.js has the same. */
enum frame_flag {
    FRAME_WRAPPER = 1,
    FRAME_PYTHON = 2,
    FRAME_INLINED = 4,
    FRAME_UNNAMED = 8
};

json_t *bounded_string_value(const char *text)
{
    size_t length = strnlen(text, STRING_MAX_SIZE);
    while (length != 0 && is_utf8_continuation(text[length]))
        length--;
    char *cut = must_format("%.*s%s", (int)length, text, text[length] != '\0' ? "…" : "");
    json_t *value = string_value(cut);
    free(cut);
    return value;
}

void append_number(json_t *array, uint64_t number)
{
    if (json_array_append_new(array, number_value(number)) != 0)
        out_of_memory();
}

/* ---- Choosing ---- */

struct candidate {
    double weight;
    uint32_t number;
};

static double fraction(uint64_t part, uint64_t whole)
{
    return (double)part / ((double)whole + 1);
}

/* Whatever leads any one ranking gets a place. */
static double weight_of(const struct usage *usage, const uint64_t *totals)
{
    const uint64_t *of = usage->of;
    uint64_t mean_size = of[FIGURE_REQUESTED_BYTES] / max_size(of[FIGURE_GETS], 1);
    return fraction(of[FIGURE_BYTES_AT_PEAK] + mean_size, totals[COUNTER_PEAK_LIVE_BYTES]) +
           fraction(of[FIGURE_REQUESTED_BYTES], totals[COUNTER_REQUESTED_BYTES]) +
           fraction(of[FIGURE_SPILLED_BYTES], totals[COUNTER_SPILLED_BYTES]) +
           fraction(of[FIGURE_LIVE_BYTES], totals[COUNTER_LIVE_BYTES]);
}

static int heavier_first(const void *a, const void *b)
{
    const struct candidate *first = a;
    const struct candidate *second = b;
    int order = (first->weight < second->weight) - (first->weight > second->weight);
    return order != 0 ? order : (first->number > second->number) - (first->number < second->number);
}

/* Consumes the candidates, of which `count` out of `all` numbers stand. */
static struct numbering choose(struct candidate *candidates, size_t count, size_t all, size_t most)
{
    qsort(candidates, count, sizeof *candidates, heavier_first);
    struct numbering numbering = {must_alloc(all, sizeof(uint32_t)),
                                  must_alloc(count + 1, sizeof(uint32_t)), min_size(count, most),
                                  excess(count, most)};
    for (uint32_t place = 1; place <= numbering.count; place++) {
        numbering.chosen[place] = candidates[place - 1].number;
        numbering.on_page[numbering.chosen[place]] = place;
    }
    free(candidates);
    return numbering;
}

/* By site: the largest part of the account's peak that it owned at any reading. */
static double *account_weights(const struct model *model)
{
    const struct account *account = &model->account;
    double *weights = must_alloc(model->sites.all.count, sizeof *weights);
    for (size_t index = 0; index < account->owners.count; index++) {
        const struct owner *owner = &account->owners.items[index];
        uint64_t most = 0;
        for (size_t point = 0; point < account->points.count; point++)
            most = max_size(most, owner->shares[point].bytes);
        if (owner->site != NULL)
            weights[owner->site->number] +=
                fraction(most, account->points.items[account->peak].total);
    }
    return weights;
}

static struct numbering choose_sites(const struct model *model, size_t most)
{
    const uint64_t *totals = model->counters.of;
    size_t all = model->sites.all.count;
    struct candidate *candidates = must_alloc(all, sizeof *candidates);
    double *owned = account_weights(model);
    size_t count = 0;
    for (uint32_t number = 0; number < all; number++) {
        const struct site *site = model->sites.all.items[number];
        double freed = fraction(site->reclaims.bytes, totals[COUNTER_REQUESTED_BYTES]);
        if (site->usage.ever_held != 0 || site->reclaims.count != 0 || owned[number] > 0)
            candidates[count++] =
                (struct candidate){weight_of(&site->usage, totals) + freed + owned[number], number};
    }
    free(owned);
    return choose(candidates, count, all, most);
}

static struct numbering choose_types(const struct model *model, size_t most)
{
    size_t all = model->types.all.count;
    struct candidate *candidates = must_alloc(all, sizeof *candidates);
    size_t count = 0;
    for (uint32_t number = 0; number < all; number++) {
        const struct usage *usage = &model->types.all.items[number]->usage;
        if (usage->ever_held != 0)
            candidates[count++] = (struct candidate){weight_of(usage, model->counters.of), number};
    }
    return choose(candidates, count, all, most);
}

/* ---- Describing ---- */

/* A list of distinct items, numbered from 1. */
struct table {
    struct intern keys;
    json_t *items;
};

/* Stacks share their outer frames in a tree, whose nodes are a parent and a frame. */
struct stacks {
    const struct sites *sites;
    struct table strings;
    struct table frames;
    struct table nodes;
};

static uint32_t add_string(struct table *strings, const char *text)
{
    if (text == NULL)
        return 0;
    uint32_t number = intern_add(&strings->keys, text, strlen(text));
    if (number == json_array_size(strings->items))
        json_array_append_new(strings->items, bounded_string_value(text));
    return number + 1;
}

static uint32_t add_row(struct table *table, const uint32_t *row, size_t width)
{
    uint32_t number = intern_add(&table->keys, row, width * sizeof *row);
    if (number * width == json_array_size(table->items))
        for (size_t column = 0; column < width; column++)
            append_number(table->items, row[column]);
    return number + 1;
}

static uint32_t add_frame(struct stacks *stacks, const struct frame *frame,
                          const struct module *module)
{
    uint32_t row[] = {
        add_string(&stacks->strings, frame->name),
        add_string(&stacks->strings, frame->file),
        frame->line,
        add_string(&stacks->strings, module != NULL ? module->path : NULL),
        (frame->is_wrapper ? FRAME_WRAPPER : 0U) | (frame->is_python ? FRAME_PYTHON : 0U) |
            (frame->inlined ? FRAME_INLINED : 0U) | (frame->function == NULL ? FRAME_UNNAMED : 0U),
    };
    return add_row(&stacks->frames, row, COUNT_OF(row));
}

static json_t *site_value(struct stacks *stacks, const struct site *site)
{
    uint32_t node = 0;
    uint32_t named_after = 0;
    for (size_t level = site->depth; level-- != 0;) {
        const struct location *location = &stacks->sites->locations.items[site->locations[level]];
        for (size_t index = location->frames.count; index-- != 0;) {
            const struct frame *frame = &location->frames.items[index];
            uint32_t row[] = {node, add_frame(stacks, frame, location->module)};
            node = add_row(&stacks->nodes, row, COUNT_OF(row));
            named_after = frame == site->named_after ? row[1] : named_after;
        }
    }
    const struct reclaims *reclaims = &site->reclaims;
    uint64_t fields[] = {
        node,
        named_after != 0 ? named_after : add_frame(stacks, site->named_after, NULL),
        site->truncated,
        reclaims->count,
        reclaims->bytes,
        reclaims_mean_lifetime(reclaims),
        reclaims->longest,
        add_string(&stacks->strings, site->operator_name),
        add_string(&stacks->strings, site->remark),
        site->is_scratch,
    };
    json_t *value = json_array();
    for (size_t index = 0; index < COUNT_OF(fields); index++)
        append_number(value, fields[index]);
    return value;
}

void catalog_make(struct catalog *catalog, const struct model *model, size_t most, json_t *data)
{
    *catalog = (struct catalog){choose_sites(model, most), choose_types(model, most)};
    struct stacks stacks = {
        &model->sites, {.items = json_array()}, {.items = json_array()}, {.items = json_array()}};
    json_t *sites = json_array();
    for (size_t place = 1; place <= catalog->sites.count; place++)
        json_array_append_new(
            sites, site_value(&stacks, model->sites.all.items[catalog->sites.chosen[place]]));
    json_t *types = json_array();
    for (size_t place = 1; place <= catalog->types.count; place++) {
        const struct type *type = model->types.all.items[catalog->types.chosen[place]];
        json_array_append_new(
            types, json_pack("[oo]", string_value(type->name), number_value(type->min_size)));
    }
    set_key(data, "strings", stacks.strings.items);
    set_key(data, "frames", stacks.frames.items);
    set_key(data, "nodes", stacks.nodes.items);
    set_key(data, "sites", sites);
    set_key(data, "types", types);
    set_key(data, "sites_left_out", number_value(catalog->sites.left_out));
    set_key(data, "types_left_out", number_value(catalog->types.left_out));
    intern_clear(&stacks.strings.keys);
    intern_clear(&stacks.frames.keys);
    intern_clear(&stacks.nodes.keys);
}

void catalog_free(struct catalog *catalog)
{
    free(catalog->sites.on_page);
    free(catalog->sites.chosen);
    free(catalog->types.on_page);
    free(catalog->types.chosen);
}
