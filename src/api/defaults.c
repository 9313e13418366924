#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/handles.h"

static void *heap_allocate(void *context, size_t size, size_t alignment)
{
    (void)context;
    void *data;
    return posix_memalign(&data, max_size(alignment, sizeof data), size) == 0 ? data : NULL;
}

static void heap_deallocate(void *context, void *data, size_t size)
{
    (void)context;
    (void)size;
    free(data);
}

static void *map_reserve(void *context, size_t *size)
{
    (void)context;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    /* With no limit, twice the machine's memory leaves room for holes. */
    if (*size == SIZE_MAX)
        *size = 2 * page * (size_t)sysconf(_SC_PHYS_PAGES);
    for (; *size != 0; *size = align_down(*size / 2, page)) {
        void *data = mmap(NULL, *size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (data != MAP_FAILED)
            return data;
    }
    return NULL;
}

static void map_unreserve(void *context, void *data, size_t size)
{
    (void)context;
    munmap(data, size);
}

static bool map_extend(void *context, void *data, size_t size)
{
    (void)context;
    return mprotect(data, size, PROT_READ | PROT_WRITE) == 0;
}

static void map_release(void *context, void *data, size_t size)
{
    (void)context;
    madvise(data, size, MADV_DONTNEED);
}

tarn_backing default_backing(void)
{
    return (tarn_backing){
        .struct_size = sizeof(tarn_backing),
        .allocate = heap_allocate,
        .deallocate = heap_deallocate,
        .page_size = (size_t)sysconf(_SC_PAGESIZE),
        .reserve = map_reserve,
        .unreserve = map_unreserve,
        .extend = map_extend,
        .release = map_release,
    };
}
