/* sparse malloc|calloc|realloc COUNT MIB ALLOWED_MIB: fresh buffers, touched once in every 2 MiB,
 * must not become resident as a whole. */
#include "victim.h"

int main(int argc, char **argv)
{
    CHECK(argc == 5);
    size_t size = strtoul(argv[3], NULL, 10) * MiB;
    use(BIG);
    size_t before = resident();
    for (size_t left = strtoul(argv[2], NULL, 10); left > 0; left--) {
        char *buffer = is(argv[1], "calloc")    ? calloc(1, size)
                       : is(argv[1], "realloc") ? realloc(filled(BIG, 1), size)
                                                : malloc(size);
        touch(buffer, size, 2 * MiB);
    }
    CHECK(resident() < before + strtoul(argv[4], NULL, 10) * MiB);
}
