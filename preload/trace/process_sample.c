#include "trace/process_sample.h"

#include <sys/resource.h>

#include "os/sys.h"

/* Counting shared pages walks the page tables, so it gets at most this fraction of the time. */
#define WALK_SHARE 200

struct rollup {
    uint64_t resident, shared_dirty, private_dirty, anonymous;
};

static bool visit_rollup_line(struct slice line, void *context)
{
    struct rollup *rollup = context;
    struct slice key = slice_split(&line, ":");
    uint64_t *sum = slice_is(key, "rss")             ? &rollup->resident
                    : slice_is(key, "shared_dirty")  ? &rollup->shared_dirty
                    : slice_is(key, "private_dirty") ? &rollup->private_dirty
                    : slice_is(key, "anonymous")     ? &rollup->anonymous
                                                     : NULL;
    uint64_t bytes;
    if (sum != NULL && parse_size(line, &bytes))
        *sum += bytes;
    return false;
}

/* Adds up a file like smaps, unless that was done too recently. */
static bool walk(const char *path, uint64_t pause, char *lines, size_t capacity,
                 struct rollup *rollup)
{
    static uint64_t next_walk;
    uint64_t start = sys_now();
    if (start < LOAD(next_walk))
        return false;
    STORE(next_walk, start + NS_PER_SECOND);
    proc_find_line(path, lines, capacity, visit_rollup_line, rollup);
    STORE(next_walk, start + max_size(pause, (sys_now() - start) * WALK_SHARE));
    return rollup->resident != 0;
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
    struct rollup rollup = {0};
    if (!proc_find_line("/proc/thread-self/status", lines, sizeof lines, visit_status_line,
                        record)) {
        /* gVisor tells anonymous memory from files only mapping by mapping. */
        if (!walk("/proc/thread-self/smaps", 0, lines, sizeof lines, &rollup))
            return false;
        record->sample.anonymous = rollup.anonymous;
        record->sample.file_backed = excess(rollup.resident, rollup.anonymous);
    } else if (is_forked && walk("/proc/thread-self/smaps_rollup", NS_PER_SECOND, lines,
                                 sizeof lines, &rollup)) {
        /* Dirty pages of files count on both lines, so one bound is too high and one too low. */
        record->sample.shared = max_size(
            1, min_size(rollup.shared_dirty, excess(rollup.anonymous, rollup.private_dirty)));
    }
    if (syscall(SYS_getrusage, RUSAGE_SELF, &usage) != 0)
        return false;
    record->sample.minor_faults = (uint64_t)usage.ru_minflt;
    record->sample.major_faults = (uint64_t)usage.ru_majflt;
    return true;
}
