/* Leaves holes that are too small for the next buffer, so that tarn moves their pages. Contents,
 * calloc's zeros and the mappings must be none the worse. Usage: moved_pages alone|threads|locked
 */
#include "victim.h"

static void leapfrog(size_t unit, int mark)
{
    for (size_t round = 1; round <= 6; round++) {
        size_t size = (6 + 3 * round) * unit + 12345;
        char *hole = filled(size - 2 * unit, mark);
        char *fence = filled(BIG, mark + 1);
        check_and_free(hole, size - 2 * unit, mark);
        char *buffer = filled(size, mark + 2);
        char *zeros = calloc(1, 3 * unit);
        CHECK(holds(zeros, 3 * unit, 0));
        check_and_free(fill(zeros, 3 * unit, mark + 3), 3 * unit, mark + 3);
        check_and_free(buffer, size, mark + 2);
        check_and_free(fence, BIG, mark + 1);
    }
}

static void *keep_leaping(void *number)
{
    for (size_t round = 0; round < 12; round++) {
        leapfrog((500 + 70 * ((size_t)number + round)) * KiB, 10 * (int)(size_t)number + 1);
        if (round % 3 == 0)
            malloc_trim(0);
    }
    return NULL;
}

static void keeps_its_locks(void)
{
    char *hole = filled(8 * MiB, 1);
    char *fence = filled(BIG, 2);
    CHECK(mlockall(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT) == 0);
    check_and_free(hole, 8 * MiB, 1);
    char *buffer = filled(12 * MiB, 3);
    CHECK(msync(fence - (uintptr_t)fence % PAGE, PAGE, MS_INVALIDATE) != 0 && errno == EBUSY);
    check_and_free(buffer, 12 * MiB, 3);
    check_and_free(fence, BIG, 2);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (is(argv[1], "locked")) {
        keeps_its_locks();
    } else if (is(argv[1], "alone")) {
        leapfrog(2 * MiB, 1);
    } else {
        pthread_t threads[4];
        for (size_t number = 0; number < COUNT(threads); number++)
            threads[number] = start_thread(keep_leaping, (void *)number);
        for (size_t number = 0; number < COUNT(threads); number++)
            join(threads[number]);
    }
    return 0;
}
