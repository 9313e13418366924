/* An exit handler may need memory, as those of the CUDA libraries do. It must find the idle memory
 * gone and a live buffer whole, and can still get buffers. */
#include "victim.h"

static char *live;
static size_t before;

static void at_exit(void)
{
    CHECK(resident() < before + 8 * MiB);
    CHECK(holds(live, 3 * MiB, 7));
    CHECK(holds(calloc(1, 20 * MiB), 20 * MiB, 0));
    use(20 * MiB);
}

int main(void)
{
    unmap_when_freed();
    live = filled(3 * MiB, 7);
    before = resident();
    for (int round = 0; round < 4; round++)
        use(40 * MiB);
    CHECK(!under_tarn() || resident() > before + 32 * MiB);
    CHECK(atexit(at_exit) == 0);
}
