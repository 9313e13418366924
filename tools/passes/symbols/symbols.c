#include "passes/symbols/symbols.h"

#include <stdlib.h>

#include "passes/symbols/parts.h"
#include "util/files.h"
#include "util/terminal.h"
#include "util/words.h"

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
        progress_show("looking up names", first, count);
        /* The kernel's own module has no file. */
        if (module != NULL && !starts_with(module->path, "linux-vdso"))
            module->problem =
                module_look_up(module, search, sorted + first, end - first, &sites->strings);
    }
    progress_clear();
    free(sorted);
}

static void complete(struct location *location, struct intern *strings)
{
    ARRAY_EXTEND(location->frames, 1);
    for (size_t index = 0; index < location->frames.count; index++) {
        struct frame *frame = &location->frames.items[index];
        if (frame->is_python)
            continue;
        if (location->module == NULL) {
            frame->name = location->address == ADDRESS_OF_EARLIER ? "(before the recording)"
                                                                  : "(generated code)";
        } else if (frame->name == NULL) {
            char *name =
                must_format("%s+0x%lx", path_name(location->module->path), location->address);
            frame->name = intern_string(strings, name);
            free(name);
        }
        frame->is_wrapper = is_wrapper(frame, location->module);
    }
}

/* libtarn asks for memory on its caller's behalf, linked statically or not. */
static void name_past_library(struct sites *sites)
{
    bool found = false;
    for (size_t number = 0; number < sites->locations.count; number++) {
        const struct location *location = &sites->locations.items[number];
        bool in_library = location->module != NULL &&
                          starts_with(path_name(location->module->path), "libtarn.so");
        for (size_t index = 0; index < location->frames.count; index++) {
            struct frame *frame = &location->frames.items[index];
            if (in_library ||
                patterns_match("tarn_pool_* tarn_workspace_* tarn_tensor_* recorded_pool_* "
                               "recorded_workspace_* watched_*",
                               frame->name))
                found = frame->is_wrapper = true;
        }
    }
    if (found)
        sites_name(sites);
}

void symbols_resolve(struct sites *sites, bool uses_library)
{
    symbols_resolve_under(sites, NULL, uses_library);
}

void symbols_resolve_under(struct sites *sites, const char *root, bool uses_library)
{
    symbols_look_up(sites, &(struct search){.root = root});
    for (size_t index = 0; index < sites->locations.count; index++)
        complete(&sites->locations.items[index], &sites->strings);
    sites_name(sites);
    if (uses_library)
        name_past_library(sites);
}
