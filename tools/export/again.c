#include "export/again.h"

#include "reader/folder.h"

static bool add_again(struct reader *reader, void *analysis)
{
    analysis_add(analysis, reader);
    return true;
}

bool read_again(struct analysis *analysis, struct observer observer)
{
    analysis->observer = observer;
    domains_free(&analysis->domains);
    analysis->domains = (struct domains){0};
    size_t count = analysis->processes.count;
    for (size_t index = 0; index < count; index++) {
        const char *path = analysis->processes.items[index].file;
        if (!recording_revisit(path, READER_ALL_EVENTS, add_again, analysis))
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
