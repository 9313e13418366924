#include "share/rings.h"

#include <string.h>

#include "base/text.h"
#include "share/folder.h"

#define REQUEST_SIZE 64 /* its first byte is the operation, or 0 if it was never used */
#define LIBUV_REQUESTS 256
#define OPERATION_EPOLL_CTL 29

bool ring_serves_epoll(const uint8_t *requests, size_t size)
{
    bool serves = size == (size_t)LIBUV_REQUESTS * REQUEST_SIZE;
    for (size_t at = 0; serves && at < size; at += REQUEST_SIZE)
        serves = requests[at] == 0 || requests[at] == OPERATION_EPOLL_CTL;
    return serves;
}

struct ring {
    uint64_t submitted, completed;
    unsigned matches;
};

/* No kernel thread submits, and no file or buffer is registered. */
static const char *const LIBUV_LINES[] = {"sqmask:\t0xff", "cqmask:\t0x1ff", "sqthread:\t-1",
                                          "userfiles:\t0", "userbufs:\t0"};

static bool visit_line(struct slice line, void *context)
{
    struct ring *ring = context;
    for (size_t index = 0; index < COUNT_OF(LIBUV_LINES); index++)
        ring->matches += slice_is(line, LIBUV_LINES[index]);
    struct slice name = slice_split(&line, ":");
    if (slice_is(name, "sqhead"))
        parse_count(line, &ring->submitted);
    else if (slice_is(name, "cqtail"))
        parse_count(line, &ring->completed);
    return false;
}

struct search {
    pid_t process;
    size_t missing;
    bool is_thorough, has_other;
};

static bool visit_file(int file, void *context)
{
    struct search *search = context;
    char path[48];
    char lines[256];
    struct text text = TEXT_OVER(path);
    text_add(&text, "/proc/%d/fd/%d", search->process, file);
    if (syscall(SYS_readlinkat, -1, path, lines, sizeof lines) != strlen(RING_PATH) ||
        memcmp(lines, RING_PATH, strlen(RING_PATH)) != 0)
        return false;
    text = TEXT_OVER(path);
    text_add(&text, "/proc/%d/fdinfo/%d", search->process, file);
    struct ring ring = {.submitted = UINT64_MAX};
    proc_find_line(path, lines, sizeof lines, visit_line, &ring);
    search->has_other = search->missing-- == 0 || ring.matches != COUNT_OF(LIBUV_LINES) ||
                        ring.submitted != ring.completed;
    return search->has_other || (search->missing == 0 && !search->is_thorough);
}

bool rings_are_idle(pid_t process, size_t count, bool is_thorough)
{
    struct search search = {process, count, is_thorough, false};
    if (count != 0 || is_thorough)
        folder_find_number(process, "fd", visit_file, &search);
    return search.missing == 0 && !search.has_other;
}
