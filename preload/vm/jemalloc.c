#include "vm/jemalloc.h"

#include <errno.h>
#include <jemalloc/jemalloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "os/log.h"

/* Below this, jemalloc would pack spills into slabs, which it cannot purge one by one. */
#define SMALLEST_SPILL_PAGES 4
#define BOOT_STACK_SIZE (256 * KIB)

#define DECLARE_EMBEDDED(name) \
    __attribute__((visibility("hidden"))) __typeof__(name) embedded_##name
DECLARE_EMBEDDED(dallocx);
DECLARE_EMBEDDED(mallctl);
DECLARE_EMBEDDED(mallocx);

static size_t own_page_size; /* fixed when it was built, and may exceed the system's */

static struct {
    void (*prepare)(void);
    void (*parent)(void);
    void (*child)(void);
} fork_handlers;

char *for_jemalloc_getenv(const char *name);
ssize_t for_jemalloc_readlink(const char *path, char *buffer, size_t size);
int for_jemalloc_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void));
void *for_jemalloc_mmap(void *address, size_t size, int protection, int flags, int file, off_t at);
int for_jemalloc_munmap(void *data, size_t size);
int for_jemalloc_madvise(void *data, size_t size, int advice);

char *for_jemalloc_getenv(const char *name)
{
    static char for_spills[] = "narenas:1,tcache:false,retain:false,dirty_decay_ms:0,"
                               "muzzy_decay_ms:0,oversize_threshold:0";
    (void)name;
    return for_spills;
}

ssize_t for_jemalloc_readlink(const char *path, char *buffer, size_t size)
{
    (void)path;
    (void)buffer;
    (void)size;
    errno = ENOENT;
    return -1;
}

int for_jemalloc_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void))
{
    fork_handlers.prepare = prepare;
    fork_handlers.parent = parent;
    fork_handlers.child = child;
    return 0;
}

void *for_jemalloc_mmap(void *address, size_t size, int protection, int flags, int file, off_t at)
{
    void *data = sys_mmap(address, size, protection, flags, file, (size_t)at);
    return data != NULL ? data : MAP_FAILED;
}

int for_jemalloc_munmap(void *data, size_t size)
{
    sys_unmap(data, size);
    return 0;
}

int for_jemalloc_madvise(void *data, size_t size, int advice)
{
    return sys_advise(data, size, advice) ? 0 : -1;
}

static void profiler_only(void)
{
    die("the private jemalloc tried to profile");
}

#define PROFILER_ONLY(name) void for_jemalloc_##name(void) __attribute__((alias("profiler_only")))
PROFILER_ONLY(unwind_backtrace);
PROFILER_ONLY(unwind_get_ip);
PROFILER_ONLY(exp);
PROFILER_ONLY(log);
PROFILER_ONLY(round);

static void boot(void)
{
    embedded_mallctl("arenas.page", &own_page_size, &(size_t){sizeof own_page_size}, NULL, 0);
}

/* Starting jemalloc takes more stack than a small thread has. */
static bool boot_on_own_stack(void)
{
    static ucontext_t caller;
    static ucontext_t booter;
    void *stack = sys_map(BOOT_STACK_SIZE);
    if (stack == NULL)
        return false;
    getcontext(&booter);
    sigfillset(&booter.uc_sigmask);
    booter.uc_stack = (stack_t){.ss_sp = stack, .ss_size = BOOT_STACK_SIZE};
    booter.uc_link = &caller;
    makecontext(&booter, boot, 0);
    swapcontext(&caller, &booter);
    sys_unmap(stack, BOOT_STACK_SIZE);
    return fork_handlers.prepare != NULL;
}

void *jemalloc_spill(size_t size, size_t alignment)
{
    if (fork_handlers.prepare == NULL && !boot_on_own_stack())
        return NULL;
    return embedded_mallocx(max_size(size, SMALLEST_SPILL_PAGES * own_page_size),
                            MALLOCX_TCACHE_NONE | MALLOCX_ZERO | __builtin_ctzl(alignment));
}

void jemalloc_unspill(void *data)
{
    embedded_dallocx(data, MALLOCX_TCACHE_NONE);
}

void jemalloc_before_fork(void)
{
    if (fork_handlers.prepare != NULL)
        fork_handlers.prepare();
}

void jemalloc_after_fork(bool in_child)
{
    if (fork_handlers.prepare != NULL)
        (in_child ? fork_handlers.child : fork_handlers.parent)();
}
