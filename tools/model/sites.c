#include "model/sites.h"

#include <stdlib.h>

#include "base/arith.h"

#define CODE_LINES 2
#define CODE_CALLS 3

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

uint32_t sites_add_address(struct sites *sites, uint64_t module, uint64_t address)
{
    /* A plain address differs from run to run, and would keep equal sites apart. */
    struct recorded_frame frame = {module,
                                   module != 0 || address == ADDRESS_OF_EARLIER ? address : 0};
    uint32_t number = intern_add(&sites->location_keys, &frame, sizeof frame);
    if (number == sites->locations.count)
        *ARRAY_PUSH(sites->locations) = (struct location){
            .module = frame.module != 0 ? sites->modules.items[frame.module - 1] : NULL,
            .address = frame.address,
        };
    return number;
}

uint32_t sites_add_source(struct sites *sites, const struct event *source)
{
    uint64_t key[] = {0, 0, min_size(source->record.source.line, INT32_MAX)};
    for (size_t half = 0; half < 2; half++)
        key[half] =
            intern_add(&sites->strings, source->names[half].data, source->names[half].length);
    uint32_t number = intern_add(&sites->location_keys, key, sizeof key);
    if (number == sites->locations.count) {
        struct location *location = ARRAY_PUSH(sites->locations);
        const char *function = intern_key(&sites->strings, key[0], NULL);
        *ARRAY_PUSH(location->frames) = (struct frame){
            .function = function,
            .name = function,
            .file = intern_key(&sites->strings, key[1], NULL),
            .line = (unsigned)key[2],
            .is_python = true,
        };
    }
    return number;
}

/* The two innermost lines of Python if there are any, else the innermost calls. */
static uint64_t code_of(const struct sites *sites, const uint32_t *locations, size_t depth)
{
    uint64_t hash = 0;
    size_t lines = 0;
    for (size_t level = 0; level < depth && lines < CODE_LINES; level++) {
        const struct location *location = &sites->locations.items[locations[level]];
        if (location->frames.count != 0 && location->frames.items->is_python) {
            hash = scramble(hash + locations[level] + 1);
            lines++;
        }
    }
    for (size_t level = 0; lines == 0 && level < min_size(depth, CODE_CALLS); level++)
        hash = scramble(hash + locations[level] + 1);
    return hash;
}

struct site *sites_add(struct sites *sites, const uint32_t *locations, size_t depth)
{
    uint32_t number = intern_add(&sites->stack_keys, locations, depth * sizeof *locations);
    if (number == sites->all.count) {
        struct site *site = must_alloc(1, sizeof *site);
        site->number = number;
        site->locations = intern_key(&sites->stack_keys, number, NULL);
        site->depth = depth;
        site->code = code_of(sites, locations, depth);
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

const struct frame *frame_walk_next(struct frame_walk *walk)
{
    for (; walk->level < walk->site->depth; walk->level++, walk->next = 0)
        if (walk->next < frame_walk_location(walk)->frames.count)
            return &frame_walk_location(walk)->frames.items[walk->next++];
    return NULL;
}
