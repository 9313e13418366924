#include "os/reentry.h"

#include <errno.h>
#include <sys/mman.h>

THREAD_LOCAL uint8_t reentry_is_inside;
bool *reentry_is_same_process = &(bool){true};
bool reentry_has_caught_up;

static THREAD_LOCAL int saved_errno;
static bool (*catch_up_with_fork)(void);

bool reentry_watch_forks(bool (*catch_up)(void))
{
    bool *page = sys_map(sys_page_size());
    if (page == NULL)
        return false;
    sys_advise(page, sys_page_size(), MADV_WIPEONFORK);
    *page = true;
    catch_up_with_fork = catch_up;
    STORE(reentry_is_same_process, page);
    return true;
}

bool reentry_enter(void)
{
    if (reentry_is_inside)
        return false;
    reentry_mark(true);
    saved_errno = errno;
    if (*reentry_is_same_process)
        return true;
    STORE(reentry_has_caught_up, true);
    return catch_up_with_fork();
}

void reentry_leave(void)
{
    errno = saved_errno;
    reentry_mark(false);
}
