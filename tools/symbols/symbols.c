#include "symbols/symbols.h"

#include <stdlib.h>
#include <string.h>

#include "symbols/lookup.h"
#include "symbols/wrappers.h"
#include "util/files.h"

static const struct frame NO_STACK = {.name = "(no stack)"};

static int by_module_and_address(const void *a, const void *b)
{
    const struct location *first = *(struct location *const *)a;
    const struct location *second = *(struct location *const *)b;
    if (first->module != second->module)
        return (uintptr_t)first->module < (uintptr_t)second->module ? -1 : 1;
    return (first->address > second->address) - (first->address < second->address);
}

/* One module is open at a time, however many there are. */
void symbols_look_up(struct sites *sites, const struct search *search)
{
    size_t count = 0;
    struct location **sorted = must_alloc(sites->locations.count, sizeof(struct location *));
    for (size_t index = 0; index < sites->locations.count; index++)
        if (sites->locations.items[index].frames.count == 0)
            sorted[count++] = &sites->locations.items[index];
    qsort(sorted, count, sizeof(struct location *), by_module_and_address);

    for (size_t first = 0, end = 0; first < count; first = end) {
        struct module *module = sorted[first]->module;
        while (end < count && sorted[end]->module == module)
            end++;
        /* The kernel's own module has no file. */
        if (module != NULL && !starts_with(module->path, "linux-vdso"))
            module->problem =
                module_look_up(module, search, sorted + first, end - first, &sites->strings);
    }
    free(sorted);
}

static void complete(struct location *location, struct intern *strings)
{
    ARRAY_REACH(location->frames, 1);
    for (size_t index = 0; index < location->frames.count; index++) {
        struct frame *frame = &location->frames.items[index];
        if (frame->is_python)
            continue;
        if (location->module == NULL) {
            frame->name = "(generated code)";
        } else if (frame->name == NULL) {
            char *name =
                must_format("%s+0x%lx", path_name(location->module->path), location->address);
            frame->name = intern_string(strings, name);
            free(name);
        }
        frame->is_wrapper = is_wrapper(frame, location->module);
    }
}

static const struct frame *first_meaningful(const struct sites *sites, const struct site *site)
{
    for (size_t level = 0; level < site->depth; level++) {
        const struct location *location = &sites->locations.items[site->locations[level]];
        for (size_t index = 0; index < location->frames.count; index++) {
            const struct frame *frame = &location->frames.items[index];
            /* The entry point is below every stack, and tells none apart. */
            if (!frame->is_wrapper && strcmp(frame->name, "_start") != 0)
                return frame;
        }
    }
    return site->depth != 0 ? sites->locations.items[site->locations[0]].frames.items : &NO_STACK;
}

void symbols_resolve(struct sites *sites)
{
    symbols_look_up(sites, &(struct search){0});
    for (size_t index = 0; index < sites->locations.count; index++)
        complete(&sites->locations.items[index], &sites->strings);
    for (size_t index = 0; index < sites->all.count; index++)
        sites->all.items[index]->named_after = first_meaningful(sites, sites->all.items[index]);
}
