/* small_teardown up|down|scattered|late: frees 64 MiB of small blocks in that order, with a
 * temporary now and then. glibc then trims its heap, unless a block at the top is kept from it.
 * `late` frees the topmost only after other work. */
#include "victim.h"

#define SIZE (8 * KiB)
#define BLOCKS 8192

static void work(void)
{
    for (int round = 0; round < 200; round++) {
        char *first = filled(SIZE, 1);
        free(filled(SIZE, 1));
        free(first);
    }
}

int main(int argc, char **argv)
{
    static char *blocks[BLOCKS];
    CHECK(argc == 2);
    size_t before = resident();
    work();
    for (size_t index = 0; index < BLOCKS; index++)
        blocks[index] = filled(SIZE, 2);
    size_t stride = is(argv[1], "down") ? BLOCKS - 1 : is(argv[1], "scattered") ? 3571 : 1;
    for (size_t step = 1; step <= BLOCKS; step++) {
        if (step == BLOCKS && is(argv[1], "late"))
            work();
        check_and_free(blocks[(step * stride + (stride == 1 ? BLOCKS - 1 : 0)) % BLOCKS], SIZE, 2);
        if (step % 16 == 0)
            free(filled(SIZE, 3));
    }
    CHECK(resident() < before + 8 * MiB);
}
