#include "vm/jemalloc.h"

#include <errno.h>
#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "base/text.h"
#include "os/log.h"

/* Below this, jemalloc would pack spills into slabs, which it cannot purge one by one. */
#define SMALLEST_SPILL_PAGES 4
#define BOOT_STACK_SIZE (256 * KIB)

#define DECLARE_EMBEDDED(name) \
    __attribute__((visibility("hidden"))) __typeof__(name) embedded_##name
DECLARE_EMBEDDED(aligned_alloc);
DECLARE_EMBEDDED(calloc);
DECLARE_EMBEDDED(dallocx);
DECLARE_EMBEDDED(free);
DECLARE_EMBEDDED(mallctl);
DECLARE_EMBEDDED(malloc);
DECLARE_EMBEDDED(malloc_usable_size);
DECLARE_EMBEDDED(mallocx);
DECLARE_EMBEDDED(posix_memalign);
DECLARE_EMBEDDED(realloc);

struct region jemalloc_region;
static pthread_mutex_t region_lock = PTHREAD_MUTEX_INITIALIZER; /* taken inside jemalloc's own */
static bool serves_small;
static int spill_flags = MALLOCX_TCACHE_NONE;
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
    static char for_small[] = "retain:true,dirty_decay_ms:1000,muzzy_decay_ms:0";
    (void)name;
    return serves_small ? for_small : for_spills;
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
    void *data = NULL;
    if (!serves_small || (flags & MAP_FIXED) != 0) {
        data = sys_mmap(address, size, protection, flags, file, (size_t)at);
    } else if (address == NULL) {
        pthread_mutex_lock(&region_lock);
        size_t start = jemalloc_region.size;
        if (region_grow(&jemalloc_region, start + align_up(size, sys_page_size())))
            data = jemalloc_region.base + start;
        pthread_mutex_unlock(&region_lock);
    }
    return data != NULL ? data : MAP_FAILED;
}

int for_jemalloc_munmap(void *data, size_t size)
{
    if (serves_small)
        region_drop(&jemalloc_region, data, size);
    else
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
                            spill_flags | MALLOCX_ZERO | __builtin_ctzl(alignment));
}

void jemalloc_unspill(void *data)
{
    embedded_dallocx(data, spill_flags);
}

/* glibc rounds a bad alignment up, where jemalloc refuses it. */
static void *small_memalign(size_t alignment, size_t size)
{
    if (alignment > SIZE_MAX / 2 + 1) {
        errno = EINVAL;
        return NULL;
    }
    size_t rounded = 1;
    while (rounded < alignment)
        rounded *= 2;
    return embedded_aligned_alloc(rounded, size);
}

static void *small_valloc(size_t size)
{
    return embedded_aligned_alloc(sys_page_size(), size);
}

static int small_trim(size_t pad)
{
    (void)pad;
    _Static_assert(MALLCTL_ARENAS_ALL == 4096, "the name spells it");
    return embedded_mallctl("arena.4096.purge", NULL, NULL, NULL, 0) == 0;
}

/* An arena that keeps nothing, since those of the small blocks do. */
static bool create_spill_arena(void)
{
    unsigned arena;
    if (embedded_mallctl("arenas.create", &arena, &(size_t){sizeof arena}, NULL, 0) != 0)
        return false;
    char name[64];
    struct text text = TEXT_OVER(name);
    text_add(&text, "arena.%u.dirty_decay_ms", arena);
    spill_flags |= MALLOCX_ARENA(arena);
    return embedded_mallctl(name, NULL, NULL, &(ssize_t){0}, sizeof(ssize_t)) == 0;
}

const struct allocator *jemalloc_serve_small(struct region region)
{
    /* Blocks of whole pages are whole pages already, so valloc serves for pvalloc. */
    static const struct allocator small = {
        .malloc = embedded_malloc,
        .calloc = embedded_calloc,
        .realloc = embedded_realloc,
        .free = embedded_free,
        .posix_memalign = embedded_posix_memalign,
        .aligned_alloc = small_memalign,
        .memalign = small_memalign,
        .valloc = small_valloc,
        .pvalloc = small_valloc,
        .usable_size = (size_t(*)(void *))embedded_malloc_usable_size,
        .trim = small_trim,
    };
    jemalloc_region = region;
    serves_small = true;
    boot();
    return create_spill_arena() ? &small : NULL;
}

void jemalloc_before_fork(void)
{
    if (fork_handlers.prepare != NULL)
        fork_handlers.prepare();
    pthread_mutex_lock(&region_lock);
}

void jemalloc_after_fork(bool in_child)
{
    pthread_mutex_unlock(&region_lock);
    if (fork_handlers.prepare != NULL)
        (in_child ? fork_handlers.child : fork_handlers.parent)();
}
