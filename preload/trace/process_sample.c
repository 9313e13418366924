#include "trace/process_sample.h"

#include <sys/resource.h>

#include "os/sys.h"

/* Counting shared pages walks the page tables, so it gets at most this fraction of the time. */
#define WALK_SHARE 200

struct rollup {
    uint64_t shared_dirty;
    uint64_t private_dirty;
    uint64_t anonymous;
};

static bool visit_rollup_line(struct slice line, void *context)
{
    struct rollup *rollup = context;
    struct slice key = slice_split(&line, ":");
    if (slice_is(key, "shared_dirty"))
        parse_size(line, &rollup->shared_dirty);
    else if (slice_is(key, "private_dirty"))
        parse_size(line, &rollup->private_dirty);
    return slice_is(key, "anonymous") && parse_size(line, &rollup->anonymous);
}

static uint64_t measure_shared(char *lines, size_t capacity)
{
    static uint64_t next_walk;
    uint64_t start = sys_now();
    if (start < LOAD(next_walk))
        return 0;
    STORE(next_walk, start + NS_PER_SECOND);
    struct rollup rollup = {0};
    if (!proc_find_line("/proc/thread-self/smaps_rollup", lines, capacity, visit_rollup_line,
                        &rollup))
        return 0;
    STORE(next_walk, start + max_size(NS_PER_SECOND, (sys_now() - start) * WALK_SHARE));
    /* Dirty pages of files count on both lines, which makes one bound too high and one too low. */
    return max_size(1,
                    min_size(rollup.shared_dirty, excess(rollup.anonymous, rollup.private_dirty)));
}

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

bool process_sample_take(struct record *record, bool is_forked)
{
    *record = (struct record){.kind = RECORD_SAMPLE};
    char lines[512];
    struct rusage usage;
    if (!proc_find_line("/proc/thread-self/status", lines, sizeof lines, visit_status_line,
                        record) ||
        syscall(SYS_getrusage, RUSAGE_SELF, &usage) != 0)
        return false;
    record->sample.minor_faults = (uint64_t)usage.ru_minflt;
    record->sample.major_faults = (uint64_t)usage.ru_majflt;
    record->sample.shared = is_forked ? measure_shared(lines, sizeof lines) : 0;
    return true;
}
