/* A library keeps oversized scratch buffers, got while requests come and go. Only what it touches
 * may stay resident. */
#include <malloc.h>

#include "victim.h"

static NOINLINE void keep_scratch(void)
{
    fill(malloc(8 * MiB), 64 * KiB, 1);
}

int main(void)
{
    unmap_when_freed();
    size_t before = resident();
    for (int round = 0; round < 12; round++) {
        for (int request = 0; request < 16; request++)
            use(request == 0 ? 12 * MiB : BIG);
        keep_scratch();
    }
    malloc_trim(0);
    CHECK(resident() < before + 40 * MiB);
    return 0;
}
