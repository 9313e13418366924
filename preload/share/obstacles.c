#include "share/obstacles.h"

#include <string.h>

#include "format/share.h"
#include "share/rings.h"
#include "share/status.h"

/* Each view can add two, and a process may have some 65,000. */
#define MOST_MAPPINGS 32768

struct survey {
    struct candidate *candidates;
    size_t count;
    size_t mappings;
    size_t rings;
    bool has_other_requests;
    bool is_complete;
    const char *obstacle;
};

static bool starts_with(struct slice text, const char *start)
{
    return text.length >= strlen(start) && memcmp(text.data, start, strlen(start)) == 0;
}

static const char *obstacle_of(struct slice path)
{
    if (starts_with(path, "/[aio]"))
        return "it uses asynchronous I/O (libaio), which writes to pages at any time";
    if ((starts_with(path, "/dev/") && !starts_with(path, "/dev/shm/") &&
         !starts_with(path, "/dev/zero")) ||
        starts_with(path, "anon_inode:[vfio"))
        return "it maps a device, such as a GPU, whose driver may have pinned pages";
    return NULL;
}

static bool visit_mapping(struct slice line, void *context)
{
    struct survey *survey = context;
    uintptr_t begin = status_parse_hex(slice_split(&line, "-"));
    uintptr_t end = status_parse_hex(slice_split(&line, " "));
    struct slice access = slice_split(&line, " ");
    bool is_private = starts_with(access, "rw-p");
    uintptr_t offset = status_parse_hex(slice_split(&line, " "));
    slice_split(&line, " ");
    bool is_anonymous = slice_is(slice_split(&line, " "), "0");
    struct slice path = slice_trim(line);
    if (offset == RING_REQUESTS_OFFSET && starts_with(path, RING_PATH)) {
        survey->rings++;
        survey->has_other_requests |=
            survey->count != 0 &&
            !(starts_with(access, "r") && ring_serves_epoll((const uint8_t *)begin, end - begin));
    }
    survey->is_complete |= starts_with(path, "[stack]");
    survey->obstacle =
        ++survey->mappings > MOST_MAPPINGS ? "it has too many mappings already" : obstacle_of(path);
    if (is_private && (is_anonymous || starts_with(path, SHARE_COPY_PATH))) {
        for (struct candidate *at = survey->candidates; at < survey->candidates + survey->count;
             at++)
            at->plain += excess(min_size(end, (uintptr_t)at->data + at->size),
                                max_size(begin, (uintptr_t)at->data));
    }
    return survey->obstacle != NULL;
}

const char *obstacles_find(pid_t process, pid_t thread, struct candidate *candidates, size_t count)
{
    struct status status;
    if (!status_read(process, thread, &status))
        return "it cannot read /proc";
    if (status.locked != 0)
        return "it has locked pages in memory (mlock)";
    if (status.pinned != 0)
        return "it has pinned pages, as RDMA and io_uring do";
    if (status.tracer != 0)
        return "a debugger is attached";

    char lines[2 * PATH_MAX];
    struct survey survey = {.candidates = candidates, .count = count};
    for (size_t index = 0; index < count; index++)
        candidates[index].plain = 0;
    proc_find_line("/proc/thread-self/maps", lines, sizeof lines, visit_mapping, &survey);
    if (survey.obstacle != NULL || !survey.is_complete)
        return survey.obstacle != NULL ? survey.obstacle : "it cannot read /proc";
    /* Looking at every descriptor, for a ring with no mapping, would make a stop too long. */
    return !survey.has_other_requests && rings_are_idle(process, survey.rings, count == 0)
               ? NULL
               : "it uses io_uring, which writes to pages at any time";
}
