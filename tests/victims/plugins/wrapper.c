/* A preload in the manner of tracers and sandboxes: it wraps system calls, and allocates when each
 * is first used and on every later call. */
#include "victim.h"
#include <stdarg.h>

static void *next(const char *name)
{
    static __thread __attribute__((tls_model("initial-exec"))) bool inside;
    if (!inside) {
        inside = true;
        free(calloc(1, SMALL));
        free(fill(malloc(BIG), SMALL, 1));
        inside = false;
    }
    return dlsym(RTLD_NEXT, name);
}

#define NEXT(function) ((__typeof__(&(function)))next(#function))

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return NEXT(mmap)(address, size, protection, flags, fd, offset);
}

int munmap(void *address, size_t size)
{
    return NEXT(munmap)(address, size);
}

int mprotect(void *address, size_t size, int protection)
{
    return NEXT(mprotect)(address, size, protection);
}

int madvise(void *address, size_t size, int advice)
{
    return NEXT(madvise)(address, size, advice);
}

int close(int fd)
{
    return NEXT(close)(fd);
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    mode_t mode = __OPEN_NEEDS_MODE(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return NEXT(open)(path, flags, mode);
}
