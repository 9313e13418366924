/* Size 0 and null pointers mean what they mean to glibc. */
#include "victim.h"

int main(void)
{
    void *aligned_block = NULL;
    CHECK(posix_memalign(&aligned_block, 2 * MiB, 0) == 0);
    void *blocks[] = {malloc(0),        calloc(0, BIG),       calloc(BIG, 0),
                      realloc(NULL, 0), memalign(1 * MiB, 0), aligned_alloc(BIG, 0),
                      valloc(0),        pvalloc(0),           aligned_block};
    for (size_t i = 0; i < COUNT(blocks); i++)
        for (size_t j = 0; j < i; j++)
            CHECK(blocks[i] && blocks[j] && blocks[i] != blocks[j]);
    for (size_t i = 0; i < COUNT(blocks); i++)
        free(blocks[i]);

    CHECK(realloc(filled(BIG, 1), 0) == NULL);
    CHECK(reallocarray(filled(BIG, 1), 0, BIG) == NULL);
    CHECK(malloc_usable_size(NULL) == 0);
    free(NULL);
}
