// Stands for a runtime whose allocation functions are worth hooking; it calls them through the GOT.
#include "victim.h"

static int live;

namespace c10
{
NOINLINE void *alloc_cpu(size_t size)
{
    live++;
    return memalign(64, size);
}

NOINLINE void free_cpu(void *buffer)
{
    live--;
    free(buffer);
}
} // namespace c10

extern "C" void infer()
{
    void *tensor = fill(c10::alloc_cpu(BIG), BIG, 1);
    CHECK(live == 1);
    c10::free_cpu(tensor);
    CHECK(live == 0);
}
