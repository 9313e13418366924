/* small_double_free SIZE same|thread|trimmed|merged|stale: frees a small block twice, of a size
 * that is in steady use. `stale` only looks like it: the block holds what it held while it was
 * free. */
#include <malloc.h>

#include "victim.h"

static void *free_it(void *block)
{
    free(block);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    size_t size = strtoul(argv[1], NULL, 10);
    char *blocks[3];
    for (int round = 0; round <= 100; round++) {
        for (size_t index = 0; index < COUNT(blocks); index++)
            blocks[index] = filled(size, 1);
        for (size_t index = 0; round < 100 && index < COUNT(blocks); index++)
            free(blocks[index]);
    }
    char *volatile block = blocks[1];
    if (is(argv[2], "merged")) {
        free(blocks[0]);
        free(blocks[2]);
        malloc_trim(0);
    }
    free(block);
    if (is(argv[2], "stale")) {
        char while_free[16];
        memcpy(while_free, block, sizeof while_free);
        CHECK(malloc(size) == block);
        memcpy(block, while_free, sizeof while_free);
    }
    if (is(argv[2], "trimmed") || is(argv[2], "merged"))
        malloc_trim(0);
    if (is(argv[2], "thread"))
        join(start_thread(free_it, block));
    else
        free(block);
}
