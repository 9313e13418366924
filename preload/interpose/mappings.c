/* The calls that make and end mappings, which a recording notes. */
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "adapters/pymalloc.h"
#include "adapters/python_objects.h"
#include "interpose/next.h"
#include "process/fast_path.h"
#include "trace/mappings.h"
#include "trace/recorder.h"
#include "trace/trace.h"

extern HIDDEN const char __ehdr_start[], _etext[];

/* The embedded jemalloc holds locks that come after the recorder's. */
static bool is_recorded(const char *caller)
{
    return recorder_is_enabled() && (caller < __ehdr_start || caller >= _etext);
}

/* The next allocator calls with its own locks held, where the unwinder must not wait for the
 * loader's. Its blocks have their own stacks anyway. */
static void add(const void *data, size_t size, bool is_anonymous, const void *caller)
{
    mappings_add(data, size, is_anonymous, !next_is_allocator_code(caller));
    if (is_anonymous)
        python_objects_after_map(data, size, caller);
}

EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    const void *caller = __builtin_return_address(0);
    void *data = NEXT(mmap)(address, size, protection, flags, file, offset);
    if (data != MAP_FAILED && (flags & (MAP_ANONYMOUS | MAP_FIXED)) != 0 && is_recorded(caller))
        add(data, size, (flags & MAP_ANONYMOUS) != 0, caller);
    if (data == MAP_FAILED && errno == ENOMEM && (protection & PROT_WRITE) != 0 &&
        is_recorded(caller) && !next_is_allocator_code(caller))
        trace_refusal(size);
    return data;
}

EXPORT __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORT int munmap(void *data, size_t size)
{
    pymalloc_before_unmap(data, size);
    if (is_recorded(__builtin_return_address(0)))
        mappings_remove(data, size);
    return NEXT(munmap)(data, size);
}

EXPORT void *mremap(void *data, size_t old_size, size_t size, int flags, ...)
{
    const void *caller = __builtin_return_address(0);
    va_list arguments;
    va_start(arguments, flags);
    void *target = (flags & (MREMAP_FIXED | REMAP_DONTUNMAP)) != 0 ? va_arg(arguments, void *) : 0;
    va_end(arguments);
    bool is_known = is_recorded(caller) && mappings_remove(data, old_size);
    void *moved = NEXT(mremap)(data, old_size, size, flags, target);
    if (is_known && (moved == MAP_FAILED || (flags & REMAP_DONTUNMAP) != 0))
        add(data, old_size, true, caller);
    if (moved != MAP_FAILED && is_recorded(caller))
        add(moved, size, is_known, caller);
    return moved;
}
