/* small_contents calloc|mallopt|variable: what a small block holds once its size is in steady use.
 * The last two expect glibc to overwrite freed blocks with 165. */
#include <malloc.h>

#include "victim.h"

#define SIZE 2000

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    for (int round = 0; round < 200; round++) {
        if (round == 100 && is(argv[1], "mallopt"))
            mallopt(M_PERTURB, 165);
        char *block = malloc(SIZE);
        CHECK(round < 100 || is(argv[1], "calloc") || holds(block, SIZE, 165 ^ 255));
        free(fill(block, malloc_usable_size(block), 1));
        block = calloc(1, SIZE - 20);
        CHECK(holds(block, malloc_usable_size(block), 0));
        free(block);
    }
}
