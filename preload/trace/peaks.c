#include "trace/peaks.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>

#include "base/text.h"
#include "format/bell.h"
#include "trace/recorder.h"

#define PATIENCE (500 * NS_PER_MS)

static struct bell *bell;

/* Threads update these without a lock. A lost update costs one reading more or less. */
static uint64_t highest_live, live_when_asked, resident_when_asked;
static uint32_t highs_seen;
static uint32_t ticket_in_vain; /* of a request that was not answered in time */
static bool has_waited_in_vain;

void peaks_init(const char *folder)
{
    static char path[PATH_MAX];
    struct text text = TEXT_OVER(path);
    text_add(&text, "%s/" BELL_FILE, folder);
    int file = sys_open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    struct stat status;
    if (file < 0)
        return;
    if (syscall(SYS_fstat, file, &status) == 0 && status.st_size == sizeof *bell)
        bell = sys_mmap(NULL, sizeof *bell, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    sys_close(file);
}

static bool is_answered(uint32_t ticket, uint32_t answered)
{
    return (int32_t)(answered - ticket) >= 0;
}

static void ask(void)
{
    /* `tarn record` may have been stopped, or have ended before this process. */
    if (!recorder_is_on() ||
        (LOAD(has_waited_in_vain) && !is_answered(LOAD(ticket_in_vain), LOAD(bell->answered))))
        return;
    uint32_t ticket = __atomic_add_fetch(&bell->asked, 1, __ATOMIC_SEQ_CST);
    syscall(SYS_futex, &bell->asked, FUTEX_WAKE, 1, NULL, NULL, 0);
    uint64_t deadline = sys_now() + PATIENCE;
    for (uint32_t answered; !is_answered(ticket, answered = LOAD(bell->answered));) {
        struct timespec left = {0, (long)excess(deadline, sys_now())};
        if (left.tv_nsec == 0) {
            STORE(ticket_in_vain, ticket);
            STORE(has_waited_in_vain, true);
            return;
        }
        syscall(SYS_futex, &bell->answered, FUTEX_WAIT, answered, &left, NULL, 0);
    }
}

/* A change of less than this is not worth a reading. */
static uint64_t step_at(uint64_t bytes)
{
    return max_size(bytes / 100, 2 * MIB);
}

static uint64_t resident_bytes(void)
{
    char buffer[128];
    struct slice fields = proc_read_file("/proc/self/statm", buffer, sizeof buffer);
    uint64_t pages = 0;
    slice_split(&fields, " ");
    parse_count(slice_split(&fields, " "), &pages);
    return pages * sys_page_size();
}

/* Where the peak ends. */
static uint64_t edge(void)
{
    uint64_t highest = LOAD(highest_live);
    return excess(highest, step_at(highest));
}

bool peaks_is_near(void)
{
    uint64_t live = recorder_live_bytes();
    if (live > LOAD(highest_live))
        STORE(highest_live, live);
    return bell != NULL && live >= edge() &&
           (edge() > LOAD(live_when_asked) || LOAD(bell->highs) != LOAD(highs_seen));
}

void peaks_before_free(size_t size)
{
    if (excess(recorder_live_bytes(), size) >= edge())
        return;
    STORE(live_when_asked, LOAD(highest_live));
    STORE(highs_seen, LOAD(bell->highs));
    /* Its allocator may unmap it next. A second reading then would find the pages with no owner. */
    STORE(resident_when_asked, max_size(LOAD(resident_when_asked), resident_bytes()));
    ask();
}

void peaks_before_unmap(size_t size)
{
    if (bell == NULL || size < 2 * step_at(LOAD(resident_when_asked)))
        return;
    uint64_t resident = resident_bytes();
    if (resident <= LOAD(resident_when_asked) + step_at(resident))
        return;
    STORE(resident_when_asked, resident);
    ask();
}

void peaks_after_fork_in_child(void)
{
    highest_live = live_when_asked = resident_when_asked = 0;
}

void peaks_before_exit(void)
{
    if (bell != NULL && recorder_has_file())
        ask();
}
