#include "analysis/sites.h"

#include <stdlib.h>

#include "base/arith.h"

uint32_t sites_add_module(struct sites *sites, const struct record *record)
{
    uint32_t number = intern_add(&sites->module_keys, record->tail, record->tail_size);
    if (number == sites->modules.count) {
        struct module *module = must_alloc(1, sizeof *module);
        module->build_id = intern_key(&sites->module_keys, number, NULL);
        module->build_id_size = record->module.build_id_size;
        module->path = must_copy(record->tail + module->build_id_size,
                                 record->tail_size - module->build_id_size);
        *ARRAY_PUSH(sites->modules) = module;
    }
    return number + 1;
}

static uint32_t add_location(struct sites *sites, struct recorded_frame frame)
{
    /* A plain address differs from run to run, and would keep equal sites apart. */
    if (frame.module == 0)
        frame.address = 0;
    uint32_t number = intern_add(&sites->location_keys, &frame, sizeof frame);
    if (number == sites->locations.count)
        *ARRAY_PUSH(sites->locations) = (struct location){
            .module = frame.module != 0 ? sites->modules.items[frame.module - 1] : NULL,
            .address = frame.address,
        };
    return number;
}

struct site *sites_add(struct sites *sites, const struct recorded_frame *frames, size_t depth)
{
    uint32_t locations[STACK_MAX_FRAMES] = {0};
    for (size_t index = 0; index < depth; index++)
        locations[index] = add_location(sites, frames[index]);
    uint32_t number = intern_add(&sites->stack_keys, locations, depth * sizeof *locations);
    if (number == sites->all.count) {
        struct site *site = must_alloc(1, sizeof *site);
        site->number = number;
        site->locations = intern_key(&sites->stack_keys, number, NULL);
        site->depth = depth;
        *ARRAY_PUSH(sites->all) = site;
    }
    return sites->all.items[number];
}

void sites_free(struct sites *sites)
{
    for (size_t index = 0; index < sites->modules.count; index++) {
        free(sites->modules.items[index]->path);
        free(sites->modules.items[index]);
    }
    for (size_t index = 0; index < sites->locations.count; index++)
        free(sites->locations.items[index].frames.items);
    for (size_t index = 0; index < sites->all.count; index++)
        free(sites->all.items[index]);
    free(sites->modules.items);
    free(sites->locations.items);
    free(sites->all.items);
    intern_clear(&sites->module_keys);
    intern_clear(&sites->location_keys);
    intern_clear(&sites->stack_keys);
    intern_clear(&sites->strings);
}

void reclaims_merge(struct reclaims *sum, const struct reclaims *more)
{
    if (more->count == 0)
        return;
    sum->shortest = sum->count != 0 ? min_size(sum->shortest, more->shortest) : more->shortest;
    sum->longest = max_size(sum->longest, more->longest);
    sum->count += more->count;
    sum->bytes += more->bytes;
    sum->lifetime_sum += more->lifetime_sum;
}
