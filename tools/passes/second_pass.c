#include "passes/second_pass.h"

#include "passes/analysis.h"
#include "reader/folder.h"

bool read_again(struct analysis *analysis, struct observer observer)
{
    /* Ranked domains take no more allocations, and no observer sees them. */
    domains_free(&analysis->domains);
    analysis->domains = (struct domains){0};
    size_t count = analysis->processes.count;
    for (size_t index = 0; index < count; index++) {
        struct event_log log =
            recording_log(analysis->processes.items[index].file, READER_ALL_EVENTS);
        if (!log.visit(&log, analyse_process, &(struct analysis_target){analysis, &observer}))
            return false;
    }
    return true;
}

const struct site *named_site(const struct analysis *analysis, size_t number)
{
    static const struct frame LATE_FRAME = {.name = "(recorded during the export)"};
    static const struct site LATE = {.named_after = &LATE_FRAME};
    const struct site *site = analysis->sites.all.items[number];
    return site->named_after != NULL ? site : &LATE;
}
