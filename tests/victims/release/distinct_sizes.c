/* Two million buffers, no two of one size and none touched: what stays resident is the allocator's.
 */
#include "victim.h"

static void allocate_sizes(size_t from, size_t to)
{
    static char *live[16];
    for (size_t i = from; i < to; i++) {
        free(live[i % COUNT(live)]);
        /* The factor is odd, so this visits each remainder once. */
        CHECK((live[i % COUNT(live)] = malloc(64 * KiB + i * 1000003 % (2 * MiB))) != NULL);
    }
}

int main(void)
{
    allocate_sizes(0, 100000);
    size_t before = resident();
    allocate_sizes(100000, 2000000);
    CHECK(resident() < before + 4 * MiB);
}
