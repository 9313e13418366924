/* The C allocation functions of one allocator. */
#pragma once

#include <stddef.h>

/* struct mallinfo2, which glibc has from 2.33 on. */
struct wide_info {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

struct allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *data, size_t size);
    void (*free)(void *data);
    int (*posix_memalign)(void **data, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
    size_t (*usable_size)(void *data);
    int (*trim)(size_t pad);
    int (*mallopt)(int parameter, int value);
    void *mallinfo;
    struct wide_info (*mallinfo2)(void); /* may be NULL */
};
