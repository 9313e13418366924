/* The reader of pymalloc's pools alone, as a preload. It wraps no allocator, so the interpreter
 * still prints its own figures for level.py to compare. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "adapters/pymalloc.h"

void *mmap64(void *address, size_t size, int protection, int flags, int file, off64_t offset)
{
    static bool is_watching;
    if (!is_watching)
        pymalloc_watch(__builtin_return_address(0));
    is_watching = true;
    void *data = (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
    pymalloc_after_map(data, size, __builtin_return_address(0));
    return data;
}

int munmap(void *data, size_t size)
{
    pymalloc_before_unmap(data, size);
    return (int)syscall(SYS_munmap, data, size);
}
