#include "stats/live_page.h"

#include <sys/mman.h>
#include <sys/shm.h>

struct live_page *live_page_create(void)
{
    long segment = syscall(SYS_shmget, IPC_PRIVATE, LIVE_SEGMENT_SIZE, 0600);
    if (segment < 0)
        return NULL;
    long address = syscall(SYS_shmat, segment, NULL, 0);
    syscall(SYS_shmctl, segment, IPC_RMID, NULL);
    if (address == -1)
        return NULL;
    struct live_page *made = (void *)address;
    made->magic = LIVE_MAGIC;
    return made;
}

bool live_counters_publish(struct live_counters *live, const struct counters *counters)
{
    *live_page_begin(live->page) = *counters;
    live_page_end(live->page);
    if (live->was_requested || counters->of[COUNTER_GETS] == 0)
        return false;
    live->was_requested = true;
    return true;
}

void live_counters_reset(struct live_counters *live)
{
    /* A child inherits the page, since a fork in a signal handler may return into a write. Private
     * zeros take its place, as attach_poll reads it from outside tarn. */
    if (live->page != NULL && live->page != &live->unshared)
        sys_mmap(live->page, LIVE_SEGMENT_SIZE, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    *live = (struct live_counters){.page = &live->unshared};
}
