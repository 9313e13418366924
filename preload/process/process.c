#include "process/process.h"

#include "base/meta.h"
#include "os/metadata.h"

struct heap process_heap;
THREAD_LOCAL struct tarn_type type_hint;

/* The engines' and the backend's records. The heap's lock guards it. */
static struct metadata memory;

void *meta_alloc(size_t size)
{
    return metadata_alloc(&memory, size);
}

void meta_free(void *data, size_t size)
{
    metadata_free(&memory, data, size);
}
