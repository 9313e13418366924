/* Seeded gets, reallocs, callocs, frees, trims and pauses from two threads, with contents checked.
 * Usage: random_traffic STEPS */
#include <malloc.h>

#include "victim.h"

static long steps;

static void *work(void *seed_argument)
{
    unsigned seed = (unsigned)(uintptr_t)seed_argument;
    char *buffers[24] = {0};
    size_t sizes[COUNT(buffers)] = {0};
    for (long step = 0; step < steps; step++) {
        size_t slot = (size_t)rand_r(&seed) % COUNT(buffers);
        size_t size = rand_r(&seed) % 3 ? (size_t)(1 + rand_r(&seed) % 6) * 200 * KiB
                                        : 1 + (size_t)rand_r(&seed) % (2 * MiB);
        char *old = buffers[slot];
        CHECK(old == NULL || old[0] == (char)slot);
        int choice = rand_r(&seed) % 8;
        if (choice < 2) {
            buffers[slot] = realloc(old, size);
            CHECK(old == NULL || buffers[slot][0] == (char)slot);
        } else {
            CHECK(old == NULL || old[sizes[slot] - 1] == (char)slot);
            free(old);
            buffers[slot] = choice == 2   ? calloc(1, size)
                            : choice == 3 ? memalign(64 * KiB, size)
                                          : malloc(size);
            CHECK(choice != 2 || (buffers[slot][0] == 0 && buffers[slot][size - 1] == 0));
        }
        sizes[slot] = size;
        buffers[slot][0] = buffers[slot][size - 1] = (char)slot;
        if (rand_r(&seed) % 2000 == 0)
            malloc_trim(0);
        if (rand_r(&seed) % 1000 == 0)
            usleep(30000);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    steps = strtol(argv[1], NULL, 10);
    pthread_t other = start_thread(work, (void *)1);
    work((void *)2);
    join(other);
    /* So that no tick comes between the last event and a reading of the counters. */
    malloc_trim(0);
    return 0;
}
