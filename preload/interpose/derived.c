/* The C functions that are defined in terms of others. They call those by name, from a file of
 * their own, and so reach whichever allocator comes first in the process, even if not tarn. */
#include <errno.h>
#include <stdlib.h>

#include "os/sys.h"

void free_sized(void *data, size_t size);
void free_aligned_sized(void *data, size_t alignment, size_t size);

EXPORT void *reallocarray(void *data, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(data, total);
}

EXPORT void free_sized(void *data, size_t size)
{
    (void)size;
    free(data);
}

EXPORT void free_aligned_sized(void *data, size_t alignment, size_t size)
{
    (void)alignment;
    (void)size;
    free(data);
}
