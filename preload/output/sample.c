#include "output/sample.h"

#include <sys/resource.h>

#include "system/sys.h"

static bool visit_status_line(struct slice line, void *context)
{
    struct record *record = context;
    struct slice key = slice_split(&line, ":");
    uint64_t shared = 0;
    if (slice_is(key, "vmhwm"))
        parse_size(line, &record->sample.peak_resident);
    else if (slice_is(key, "rssanon"))
        parse_size(line, &record->sample.anonymous);
    else if (slice_is(key, "rssfile"))
        parse_size(line, &record->sample.file_backed);
    else if (slice_is(key, "rssshmem") && parse_size(line, &shared))
        record->sample.file_backed += shared;
    return slice_is(key, "rssshmem");
}

bool sample_take(struct record *record)
{
    *record = (struct record){.kind = RECORD_SAMPLE};
    char lines[512];
    struct rusage usage;
    if (!sys_find_line("/proc/thread-self/status", lines, sizeof lines, visit_status_line,
                       record) ||
        syscall(SYS_getrusage, RUSAGE_SELF, &usage) != 0)
        return false;
    record->sample.minor_faults = (uint64_t)usage.ru_minflt;
    record->sample.major_faults = (uint64_t)usage.ru_majflt;
    return true;
}
