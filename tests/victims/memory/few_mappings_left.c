/* With hardly any mappings left to the process, the kernel gives up in the middle of moving a very
 * big buffer's pages. realloc must keep the contents all the same. */
#include "victim.h"

#define SIZE (128 * MiB)
#define PIECE (64 * KiB)
#define PIECES 30
#define SPARE 10

int main(void)
{
    char *buffer = filled(SIZE, 1), *neighbour = filled(4 * MiB, 2);
    char *first_page = buffer + PAGE - (uintptr_t)buffer % PAGE;
    for (size_t piece = 0; piece < PIECES; piece++)
        CHECK(madvise(first_page + (2 * piece + 1) * PIECE, PIECE, MADV_RANDOM) == 0);

    size_t most = read_field("/proc/sys/vm/max_map_count", "", 10);
    size_t size = (most + 2) * PAGE, made = 0;
    char *stripes = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    CHECK(stripes != MAP_FAILED);
    while (2 * made < most && mprotect(stripes + (2 * made + 1) * PAGE, PAGE, PROT_READ) == 0)
        made++;
    for (size_t undone = 0; undone < SPARE; undone++)
        CHECK(mprotect(stripes + (2 * --made + 1) * PAGE, PAGE, PROT_NONE) == 0);

    char *grown = realloc(buffer, SIZE + 16 * MiB);
    CHECK(munmap(stripes, size) == 0);
    check_and_free(grown != NULL ? grown : buffer, SIZE, 1);
    check_and_free(neighbour, 4 * MiB, 2);
}
