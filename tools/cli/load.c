#include "cli/load.h"

#include "findings/runtimes.h"
#include "passes/symbols/stored.h"
#include "passes/symbols/symbols.h"
#include "util/log.h"

static void warn_of_modules(const struct sites *sites)
{
    const struct module *first = NULL;
    size_t others = 0;
    for (size_t index = 0; index < sites->modules.count; index++) {
        const struct module *module = sites->modules.items[index];
        if (module->problem != NULL && first == NULL)
            first = module;
        else if (module->problem != NULL)
            others++;
    }
    if (first != NULL && others == 0)
        say("%s %s, so its frames have no names", first->path, first->problem);
    else if (first != NULL)
        say("%s %s, so its frames have no names; nor have those of %zu more (the JSON lists them)",
            first->path, first->problem, others);
}

bool analysis_load(struct analysis *analysis, char *const *operands,
                   const struct observer *observer)
{
    if (!analysis_read(analysis, operands, observer) || !find_needed_limits(analysis))
        return false;
    stored_names_load(analysis);
    symbols_resolve(&analysis->sites, analysis->objects.all.count != 0);
    runtimes_mark_arenas(&analysis->sites);
    warn_of_modules(&analysis->sites);
    return true;
}
