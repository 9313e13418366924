/* Under a limit of 1.4 GiB: most of it can be allocated, running out is ENOMEM, and what is freed
 * can be had again, by mmap as well. */
#include "victim.h"

int main(void)
{
    for (int round = 0; round < 2; round++) {
        char *buffers[64];
        size_t count = 0;
        while ((buffers[count] = malloc(32 * MiB))) {
            touch(buffers[count], 1, 1);
            CHECK(++count < COUNT(buffers));
        }
        CHECK(errno == ENOMEM && count * 32 * MiB >= 1100 * MiB);
        while (count > 0)
            check_and_free(buffers[--count], 1, 1);

        char *whole = malloc(900 * MiB);
        touch(whole, 1, 1);
        free(whole);
        CHECK((whole = map(900 * MiB)) && munmap(whole, 900 * MiB) == 0);
    }
}
