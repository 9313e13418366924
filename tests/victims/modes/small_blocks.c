/* Uses small blocks through every function, and prints whether glibc's heap served them. */
#include <malloc.h>

#include "victim.h"

int main(void)
{
    static char *blocks[20000];
    size_t before = mallinfo2().uordblks;
    for (size_t index = 0; index < COUNT(blocks); index++) {
        char *made[] = {malloc(SMALL), calloc(1, SMALL), memalign(opaque(48), SMALL),
                        strdup("text")};
        CHECK(holds(made[1], SMALL, 0) && aligned(made[2], 64));
        CHECK(malloc_usable_size(made[0]) >= SMALL);
        blocks[index] = realloc(fill(made[0], SMALL, 7), index % 1000 == 0 ? BIG : 2 * SMALL);
        for (size_t other = 1; other < COUNT(made); other++)
            free(made[other]);
    }
    puts(mallinfo2().uordblks - before > MiB ? "glibc" : "elsewhere");
    for (size_t index = 0; index < COUNT(blocks); index++)
        check_and_free(realloc(blocks[index], SMALL), SMALL, 7);
    char *page = pvalloc(1);
    CHECK(aligned(page, PAGE) && malloc_usable_size(page) >= PAGE);
    free(page);
    malloc_trim(0);
    return 0;
}
