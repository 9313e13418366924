/* Preloaded, it counts the calls that take memory and prints their number at exit. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *data, size_t size);

static _Atomic long calls;

void *malloc(size_t size)
{
    calls++;
    return __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    calls++;
    return __libc_calloc(count, size);
}

void *realloc(void *data, size_t size)
{
    calls++;
    return __libc_realloc(data, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
    calls++;
    return memalign(alignment, size);
}

int posix_memalign(void **data, size_t alignment, size_t size)
{
    *data = aligned_alloc(alignment, size);
    return *data != NULL ? 0 : ENOMEM;
}

void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    calls++;
    return (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

__attribute__((destructor)) static void print_calls(void)
{
    fprintf(stderr, "%ld\n", calls);
}
