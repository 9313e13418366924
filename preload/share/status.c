#include "share/status.h"

#include <errno.h>

#include "base/text.h"

uint64_t status_parse_hex(struct slice text)
{
    uint64_t value = 0;
    for (size_t at = 0; at < text.length; at++)
        value = value * 16 + (uint64_t)(text.data[at] & 0xf) + (text.data[at] > '9' ? 9 : 0);
    return value;
}

static bool visit_line(struct slice line, void *context)
{
    struct status *status = context;
    struct slice name = slice_split(&line, ":");
    line = slice_trim(line);
    if (slice_is(name, "state"))
        status->has_ended = line.length != 0 && (line.data[0] == 'Z' || line.data[0] == 'X');
    else if (slice_is(name, "threads"))
        parse_count(line, &status->threads);
    else if (slice_is(name, "tracerpid"))
        parse_count(line, &status->tracer);
    else if (slice_is(name, "seccomp_filters"))
        parse_count(line, &status->filters);
    else if (slice_is(name, "shdpnd"))
        status->pending = status_parse_hex(line);
    else if (slice_is(name, "sigblk"))
        status->blocked = status_parse_hex(line);
    else if (slice_is(name, "vmlck"))
        parse_size(line, &status->locked);
    else if (slice_is(name, "vmpin"))
        parse_size(line, &status->pinned);
    return slice_is(name, "cpus_allowed");
}

bool status_read(pid_t process, pid_t thread, struct status *status)
{
    char path[48];
    char lines[2048];
    struct text text = TEXT_OVER(path);
    text_add(&text, "/proc/%d/task/%d/status", process, thread);
    *status = (struct status){0};
    errno = 0;
    return proc_find_line(path, lines, sizeof lines, visit_line, status);
}
