#include "output/live.h"

#include <sys/mman.h>
#include <sys/shm.h>

#include "format/live.h"
#include "system/sys.h"

static struct live_page *page;
static bool tried;

static struct live_page *create_page(void)
{
    long segment = syscall(SYS_shmget, IPC_PRIVATE, LIVE_SEGMENT_SIZE, 0600);
    if (segment < 0)
        return NULL;
    long address = syscall(SYS_shmat, segment, NULL, 0);
    syscall(SYS_shmctl, segment, IPC_RMID, NULL);
    if (address == -1)
        return NULL;
    struct live_page *made = (void *)address;
    sys_advise(made, LIVE_SEGMENT_SIZE, MADV_DONTFORK);
    made->magic = LIVE_MAGIC;
    return made;
}

void live_publish(const struct counters *counters)
{
    if (!tried && counters->of[COUNTER_GETS] != 0) {
        tried = true;
        page = create_page();
    }
    if (page == NULL)
        return;
    STORE(page->sequence, page->sequence + 1);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    page->counters = *counters;
    STORE(page->sequence, page->sequence + 1);
}

void live_after_fork_in_child(void)
{
    page = NULL;
    tried = false;
}
