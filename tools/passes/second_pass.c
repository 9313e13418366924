#include "passes/second_pass.h"

#include "passes/analysis.h"
#include "reader/folder.h"

bool second_pass_read_one(struct model *model, size_t number, struct observer observer)
{
    /* Ranked domains take no more allocations. */
    if (!model->is_read_again) {
        domains_free(&model->domains);
        model->domains = (struct domains){0};
        model->moments.all.count = 0;
        model->is_read_again = true;
    }
    struct event_log log = recording_log(model->processes.items[number].file, READER_ALL_EVENTS);
    return log.visit(&log, analyse_process, &(struct analysis_target){model, &observer});
}

bool second_pass_read(struct model *model, struct observer observer)
{
    for (size_t index = 0, count = model->processes.count; index < count; index++)
        if (!second_pass_read_one(model, index, observer))
            return false;
    return true;
}

const struct site *named_site(const struct model *model, size_t number)
{
    static const struct frame LATE_FRAME = {.name = "(recorded during the export)"};
    static const struct site LATE = {.named_after = &LATE_FRAME};
    const struct site *site = model->sites.all.items[number];
    return site->named_after != NULL ? site : &LATE;
}
