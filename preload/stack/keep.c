#include "stack/keep.h"

#include <string.h>

#include "os/sys.h"

#define SLAB_SIZE (128 * KIB)

void *keep_alloc(size_t size)
{
    static char *next;
    static size_t left;
    size = align_up(size, sizeof(void *));
    if (size > left) {
        next = size <= SLAB_SIZE ? sys_map(SLAB_SIZE) : NULL;
        left = next != NULL ? SLAB_SIZE : 0;
        if (next == NULL)
            return NULL;
    }
    left -= size;
    next += size;
    return next - size;
}

const char *keep_string(struct slice text)
{
    char *copy = keep_alloc(text.length + 1);
    return copy != NULL ? memcpy(copy, text.data, text.length) : NULL;
}
