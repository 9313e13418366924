/* goes_idle decay|trim|child KEPT_MIB: frees 48 MiB around live buffers, twice. Resident memory
 * must fall to within 10 MiB of what is to be kept, and no lower: after a trim at once, otherwise
 * with no further call. */
#include "victim.h"

/* glibc takes this from each thread's stack, so it fails a thread that asks for a small one. */
static __thread volatile char thread_data[1 * MiB];

static bool trim;
static size_t kept;

static void burst_and_rest(void)
{
    size_t before = resident();
    for (int burst = 0; burst < 2; burst++) {
        char *buffers[3], *pins[3];
        for (size_t i = 0; i < COUNT(buffers); i++) {
            buffers[i] = filled(16 * MiB, 1);
            pins[i] = filled(BIG, 2);
        }
        for (size_t i = 0; i < COUNT(buffers); i++)
            free(buffers[i]);
        if (trim) {
            /* glibc has nothing left to release, so only tarn must answer 1. */
            CHECK(malloc_trim(0) == 1 || !under_tarn());
            CHECK(resident() < before + kept + 10 * MiB);
        }
        WAIT_UNTIL(resident() < before + kept + 10 * MiB);
        WAIT_UNTIL(thread_count() == 1);
        CHECK(resident() + 4 * MiB > kept);
        for (size_t i = 0; i < COUNT(pins); i++)
            check_and_free(pins[i], BIG, 2);
    }
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    thread_data[0] = 1;
    unmap_when_freed();
    trim = is(argv[1], "trim");
    kept = strtoul(argv[2], NULL, 10) * MiB;
    if (is(argv[1], "child")) {
        leave_idle_memory();
        in_child(burst_and_rest);
    } else {
        burst_and_rest();
    }
}
