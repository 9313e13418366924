#include "base/meta.h"

#include <stdlib.h>

void *meta_alloc(size_t size)
{
    return calloc(1, size);
}

void meta_free(void *data, size_t size)
{
    (void)size;
    free(data);
}
