/* Sizes that overflow when multiplied or rounded up, and sizes far beyond this machine's memory,
 * fail with ENOMEM and leave the old buffer as it was. */
#include "victim.h"
#include <sys/sysinfo.h>

#define REFUSED(call) (errno = 0, CHECK((call) == NULL && errno == ENOMEM))

static char *small, *big;

static void refuse(size_t size)
{
    void *untouched = &size;
    REFUSED(malloc(size));
    REFUSED(calloc(1, size));
    REFUSED(realloc(small, size));
    REFUSED(realloc(big, size));
    REFUSED(memalign(2 * MiB, size));
    REFUSED(aligned_alloc(64, size));
    REFUSED(valloc(size));
    REFUSED(pvalloc(size));
    CHECK(posix_memalign(&untouched, 4096, size) == ENOMEM && untouched == &size);
}

static void overflow(void)
{
    const size_t short_of_max[] = {0, 1, 63, 4095, 4096, 2 * MiB - 1, 2 * MiB, SIZE_MAX / 2};
    for (size_t i = 0; i < COUNT(short_of_max); i++)
        refuse(SIZE_MAX - opaque(short_of_max[i]));
    refuse(opaque(PTRDIFF_MAX));
    /* Times two, this wraps to a size that would be routed. */
    size_t count = opaque(SIZE_MAX / 2 + 1 + BIG);
    REFUSED(calloc(count, 2));
    REFUSED(reallocarray(NULL, count, 2));
    REFUSED(reallocarray(big, 2, count));
}

static void beyond_memory(void)
{
    struct sysinfo machine;
    CHECK(sysinfo(&machine) == 0);
    size_t memory = (machine.totalram + machine.totalswap) * machine.mem_unit;
    for (size_t size = memory + memory / 4; size < 100 * memory; size *= 2)
        refuse(size);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    small = filled(SMALL, 1);
    big = filled(BIG, 2);
    if (is(argv[1], "overflow"))
        overflow();
    else
        beyond_memory();
    check_and_free(small, SMALL, 1);
    check_and_free(big, BIG, 2);
}
