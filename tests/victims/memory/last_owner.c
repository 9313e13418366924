/* A buffer's owner changes its pages in the way named and frees it. The next owners must find
 * ordinary memory: writable, zero from calloc, and inherited by a child. */
#include "victim.h"
#include <linux/mempolicy.h>
#include <sys/syscall.h>

#define SIZE (2 * MiB)

static char *next;

static void change(const char *way, char *pages, size_t size)
{
    if (is(way, "dontfork"))
        CHECK(madvise(pages, size, MADV_DONTFORK) == 0);
    else if (is(way, "wipeonfork"))
        CHECK(madvise(pages, size, MADV_WIPEONFORK) == 0);
    else if (is(way, "free"))
        CHECK(madvise(pages, size, MADV_FREE) == 0);
    else if (is(way, "readonly"))
        CHECK(mprotect(pages, size, PROT_READ) == 0);
    else if (is(way, "noaccess"))
        CHECK(mprotect(pages, size, PROT_NONE) == 0);
    /* Containers often refuse these two, which leaves an ordinary buffer. */
    else if (is(way, "mlock"))
        mlock(pages, size);
    else if (is(way, "mbind"))
        syscall(SYS_mbind, pages, size, MPOL_BIND, &(unsigned long){1}, 2, 0);
    else
        CHECK(!"a known way");
}

static void check_inherited(void)
{
    check_and_free(next, SIZE, 2);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    unmap_when_freed();
    /* Freed whole, freed and released, and given up by a shrinking realloc. */
    for (int round = 0; round < 3; round++) {
        char *buffer = fill(valloc(SIZE), SIZE, 1), *neighbour = filled(BIG, 3);
        change(argv[1], buffer + SIZE / 2, SIZE / 2);
        if (round == 2) {
            CHECK((buffer = realloc(buffer, BIG)) != NULL);
        } else {
            free(buffer);
            buffer = NULL;
        }
        if (round == 1)
            malloc_trim(0);

        char *part = calloc(1, SIZE * 3 / 4);
        CHECK(holds(part, SIZE * 3 / 4, 0));
        free(fill(part, SIZE * 3 / 4, 4));
        next = fill(valloc(SIZE), SIZE, 2);
        in_child(check_inherited);
        check_inherited();
        check_and_free(neighbour, BIG, 3);
        free(buffer);
    }
}
