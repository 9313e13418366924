/* The calls that tune and measure glibc's allocator. */
#include <malloc.h>

#include "os/symbols.h"
#include "process/process.h"
#include "process/settings.h"

EXPORT int malloc_trim(size_t pad)
{
    next_resolve();
    bool released = heap_release(&process_heap, RELEASE_TRIM, 0) != 0;
    small_caches_empty();
    return fast_path.next.trim(pad) != 0 || released;
}

EXPORT int mallopt(int parameter, int value)
{
    next_resolve();
    if (settings_note_mallopt(parameter, (size_t)value))
        vm_keep_pages(&process_heap.vm);
    return fast_path.next.mallopt(parameter, value);
}

/* Buffers count as glibc's own mappings would, and idle memory as its free blocks. */
#define ADD_HEAP(info)                                                    \
    do {                                                                  \
        struct heap_usage usage = heap_measure(&process_heap);            \
        (info).hblks += (__typeof__((info).hblks))usage.buffers;          \
        (info).hblkhd += (__typeof__((info).hblkhd))usage.live_bytes;     \
        (info).arena += (__typeof__((info).arena))usage.idle_bytes;       \
        (info).fordblks += (__typeof__((info).fordblks))usage.idle_bytes; \
    } while (0)

EXPORT struct mallinfo narrow_info(void) __asm__("mallinfo");
struct mallinfo narrow_info(void)
{
    next_resolve();
    struct mallinfo info = ((struct mallinfo(*)(void))fast_path.next.mallinfo)();
    ADD_HEAP(info);
    return info;
}

EXPORT struct wide_info wide_info(void) __asm__("mallinfo2");
struct wide_info wide_info(void)
{
    next_resolve();
    struct wide_info info = {0};
    if (fast_path.next.mallinfo2 != NULL)
        info = fast_path.next.mallinfo2();
    ADD_HEAP(info);
    return info;
}
