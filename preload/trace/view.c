#include "trace/view.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "os/sys.h"

#define POPULATE_FOR_WRITING 23 /* MADV_POPULATE_WRITE, from Linux 5.14 */

static const char *file_path;
static struct stat identity;

/* Only the holder of the heap's lock moves on from NONE, READY and FAILED. Moving on from the
 * others takes the prefetch's lock, which comes after the heap's. */
static struct {
    pthread_mutex_t lock;
    enum stage {
        STAGE_NONE,
        STAGE_READY,
        STAGE_FAILED,
        STAGE_TO_MAP,
        STAGE_TO_UNMAP
    } stage;
    struct view view;
} prefetch = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool view_set_file(const char *path, int descriptor)
{
    file_path = path;
    return syscall(SYS_fstat, descriptor, &identity) == 0;
}

static int reopen(void)
{
    struct stat now;
    int descriptor = sys_open(file_path, O_RDWR | O_NOFOLLOW | O_NONBLOCK, 0);
    if (descriptor < 0 || (syscall(SYS_fstat, descriptor, &now) == 0 &&
                           now.st_dev == identity.st_dev && now.st_ino == identity.st_ino))
        return descriptor;
    sys_close(descriptor);
    errno = ESTALE;
    return -1;
}

/* Writing to a mapped hole on a full disk would be SIGBUS. */
static bool allocate(int descriptor, size_t offset, size_t end)
{
    errno = EFBIG;
    if (end > sys_limit(RLIMIT_FSIZE))
        return false;
    long status;
    do {
        status = syscall(SYS_fallocate, descriptor, 0, offset, end - offset);
    } while (status != 0 && errno == EINTR);
    if (status == 0 || errno != EOPNOTSUPP)
        return status == 0;

    static const char zeros[4 * KIB];
    long size = syscall(SYS_lseek, descriptor, 0L, SEEK_END);
    for (size_t at = (size_t)size; size >= 0 && at < end; at += sizeof zeros) {
        if (!sys_write_quietly(descriptor, zeros, min_size(sizeof zeros, end - at)))
            return false;
    }
    return size >= 0;
}

static void touch(const struct view *view)
{
    size_t size = view->end - view->offset;
    if (sys_advise(view->data, size, POPULATE_FOR_WRITING) || errno != EINVAL)
        return;
    /* Atomic, as another thread may be writing to the same page through the view before. */
    for (size_t at = 0; at < size; at += sys_page_size())
        __atomic_fetch_or((volatile uint8_t *)view->data + at, 0, __ATOMIC_RELAXED);
}

static struct view unmapped(size_t offset, size_t end)
{
    return (struct view){NULL, align_down(offset, sys_page_size()), end};
}

static bool map(struct view *view)
{
    int descriptor = reopen();
    if (descriptor < 0)
        return false;
    if (allocate(descriptor, view->offset, view->end))
        view->data = sys_mmap(NULL, view->end - view->offset, PROT_READ | PROT_WRITE, MAP_SHARED,
                              descriptor, view->offset);
    sys_close(descriptor);
    if (view->data != NULL)
        touch(view);
    return view->data != NULL;
}

static void unmap(struct view *view)
{
    if (view->data != NULL)
        sys_unmap(view->data, view->end - view->offset);
    *view = (struct view){0};
}

void view_serve(void)
{
    if (LOAD(prefetch.stage) < STAGE_TO_MAP || pthread_mutex_trylock(&prefetch.lock) != 0)
        return;
    int saved = errno;
    enum stage stage = LOAD(prefetch.stage);
    if (stage == STAGE_TO_MAP) {
        STORE(prefetch.stage, map(&prefetch.view) ? STAGE_READY : STAGE_FAILED);
    } else if (stage == STAGE_TO_UNMAP) {
        unmap(&prefetch.view);
        STORE(prefetch.stage, STAGE_NONE);
    }
    pthread_mutex_unlock(&prefetch.lock);
    errno = saved;
}

static void take_if_ready(struct view *view)
{
    if (LOAD(prefetch.stage) != STAGE_READY)
        return;
    struct view old = *view;
    *view = prefetch.view;
    prefetch.view = old;
    STORE(prefetch.stage, STAGE_TO_UNMAP);
}

void view_order(struct view *view, size_t offset, size_t end)
{
    take_if_ready(view);
    if (LOAD(prefetch.stage) != STAGE_NONE)
        return;
    prefetch.view = unmapped(offset, end);
    STORE(prefetch.stage, STAGE_TO_MAP);
}

void view_drop(struct view *view)
{
    pthread_mutex_lock(&prefetch.lock);
    unmap(&prefetch.view);
    STORE(prefetch.stage, STAGE_NONE);
    pthread_mutex_unlock(&prefetch.lock);
    unmap(view);
}

bool view_cover(struct view *view, size_t offset, size_t end, size_t ahead)
{
    take_if_ready(view);
    if (view->data != NULL && end <= view->end)
        return true;
    view_drop(view);
    struct view wanted = unmapped(offset, end + ahead);
    if (map(&wanted))
        *view = wanted;
    return view->data != NULL;
}

void view_cut_file(size_t size)
{
    int descriptor = reopen();
    if (descriptor < 0)
        return;
    syscall(SYS_ftruncate, descriptor, size);
    sys_close(descriptor);
}

void view_after_fork_in_child(void)
{
    /* If a thread was at work on it, there is no telling whether the view is mapped. */
    if (pthread_mutex_trylock(&prefetch.lock) != 0)
        prefetch.view = (struct view){0};
    prefetch.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
