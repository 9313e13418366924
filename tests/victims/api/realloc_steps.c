/* Buffers that grow in turns, in small steps, get in each other's way. The time is linear only if
 * the bytes moved stay within a small multiple of the final size. */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    const size_t count = strtoul(argv[1], NULL, 10), step = 4 * KiB, last = 24 * MiB / count;
    char *buffers[8] = {0};
    size_t moved = 0;
    CHECK(count <= COUNT(buffers));
    for (size_t size = 0; size < last; size += step) {
        for (size_t i = 0; i < count; i++) {
            uintptr_t before = (uintptr_t)buffers[i];
            buffers[i] = realloc(buffers[i], size + step);
            CHECK(buffers[i] != NULL);
            moved += (uintptr_t)buffers[i] == before ? 0 : size;
            fill(buffers[i] + size, step, (int)(i + size / step));
        }
        /* glibc moves pages rather than bytes, so its moves cost nothing. */
        CHECK(!under_tarn() || moved <= 16 * last * count);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < last; at += step)
            CHECK(holds(buffers[i] + at, step, (int)(i + at / step)));
        free(buffers[i]);
    }
}
