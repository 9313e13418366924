/* calloc is zero whatever its pages held: the same size, parts, merged neighbours, the tail that
 * realloc gave up, usable bytes past the size asked for, and what a trim left around live buffers.
 */
#include "victim.h"

static char *dirty(char *buffer)
{
    return fill(buffer, malloc_usable_size(buffer), 0xff);
}

int main(void)
{
    char *slots[8] = {0};
    unsigned seed = 1;
    for (int round = 0; round < 400; round++) {
        char **slot = &slots[(size_t)rand_r(&seed) % COUNT(slots)];
        size_t size =
            round % 3 ? 70000 + (size_t)rand_r(&seed) % (round % 16 ? BIG : 5 * MiB) : BIG;
        if (round % 5 == 0) {
            *slot = dirty(realloc(*slot, size));
            continue;
        }
        free(*slot);
        if (round % 37 == 0)
            malloc_trim(0);
        *slot = calloc(1, size);
        CHECK(holds(*slot, size, 0));
        dirty(*slot);
    }
    for (size_t i = 0; i < COUNT(slots); i++)
        check_and_free(slots[i], malloc_usable_size(slots[i]), 0xff);
}
