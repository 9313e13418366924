#include "report/load.h"

#include "reader/folder.h"
#include "replay/replay.h"
#include "symbols/naming.h"
#include "symbols/stored.h"
#include "symbols/symbols.h"
#include "util/files.h"
#include "util/message.h"
#include "util/patterns.h"
#include "util/words.h"

static bool add_process(struct reader *reader, void *analysis)
{
    analysis_add(analysis, reader);
    return true;
}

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

static bool replay_without_limit(struct reader *reader, void *context)
{
    static const uint64_t ROOMY = SIZE_CEILING; /* TARN_NO_LIMIT would let a plan's limit apply */
    struct process *process = context;
    process->needed_limit = replay_all(reader, &(struct changes){.limit = &ROOMY}).reach;
    return true;
}

/* The footprint cannot tell, since the workspace would have placed the spills elsewhere. */
static bool find_needed_limits(struct analysis *analysis)
{
    for (size_t index = 0; index < analysis->processes.count; index++) {
        struct process *process = &analysis->processes.items[index];
        if (process->counters.of[COUNTER_SPILLS] != 0 && process->limit != TARN_NO_LIMIT &&
            process_was_routed(process) &&
            !recording_revisit(process->file, process->events, replay_without_limit, process))
            return false;
    }
    return true;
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
                patterns_match("tarn_pool_* tarn_workspace_* tarn_tensor_* watched_*", frame->name))
                found = frame->is_wrapper = true;
        }
    }
    if (found)
        sites_name(sites);
}

bool analysis_read(struct analysis *analysis, char *const *operands)
{
    bool done = recordings_visit(operands, add_process, analysis, &analysis->skipped_files);
    objects_rank(&analysis->objects);
    domains_rank(&analysis->domains);
    return done;
}

bool analysis_load(struct analysis *analysis, char *const *operands)
{
    if (!analysis_read(analysis, operands) || !find_needed_limits(analysis))
        return false;
    stored_names_load(analysis);
    symbols_resolve(&analysis->sites);
    if (analysis->objects.all.count != 0)
        name_past_library(&analysis->sites);
    warn_of_modules(&analysis->sites);
    return true;
}
