/* Misuses a big buffer in the way named. Ending at all by itself is the failure. */
#include "victim.h"

static char *hide(char *buffer, size_t offset)
{
    return (char *)opaque((uintptr_t)buffer + offset);
}

/* Crash reporters allocate, so the abort must come with no lock held. */
static void on_abort(int number)
{
    (void)number;
    use(BIG);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    set_limit(RLIMIT_CORE, 0);
    signal(SIGABRT, on_abort);
    char *before = filled(2 * BIG, 0), *buffer = filled(BIG, 0), *again = hide(buffer, 0);
    if (is(argv[1], "inside")) {
        free(hide(buffer, 16));
    } else if (is(argv[1], "inside-page")) {
        free(hide(buffer, 64 * KiB));
    } else if (is(argv[1], "realloc")) {
        free(buffer);
        CHECK(realloc(again, 2 * BIG) != NULL);
    } else {
        if (is(argv[1], "merged"))
            free(before);
        free(buffer);
        if (is(argv[1], "merged"))
            malloc_trim(0);
        free(again);
    }
}
