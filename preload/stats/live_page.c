#include "stats/live_page.h"

#include <sys/shm.h>

static struct live_page unseen;
struct live_page *live_page = &unseen;
static bool tried;

struct live_page *live_create(void)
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

void live_install(struct live_page *page)
{
    if (page == NULL)
        return;
    live_page = page;
    live_publish(&unseen.counters);
}

bool live_publish(const struct counters *counters)
{
    live_begin()->counters = *counters;
    live_end(live_page);
    if (tried || counters->of[COUNTER_GETS] == 0)
        return false;
    tried = true;
    return true;
}

void live_after_fork_in_child(void)
{
    /* The child inherits the page, since a fork in a signal handler may return into a write. */
    if (live_page != &unseen)
        syscall(SYS_shmdt, live_page);
    live_page = &unseen;
    tried = false;
}
