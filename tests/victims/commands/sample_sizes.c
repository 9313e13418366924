/* Blocks of very different sizes, in the order most likely to bias a sampler: the same round again
 * and again, on many short threads, each of which draws its own random numbers. Every function
 * asks for the same bytes in all, which the program prints. */
#include "victim.h"

#define THREADS 400
#define BYTES_EACH (960 * KiB)

#define DEFINE(name, size, call)                                \
    NOINLINE static void name(void)                             \
    {                                                           \
        for (size_t left = 60 * KiB; left != 0; left -= (size)) \
            free(call);                                         \
    }

DEFINE(of_48_bytes, 48, malloc(48))
DEFINE(of_1_kib, KiB, calloc(4, KiB / 4))
DEFINE(of_10_kib, 10 * KiB, memalign(64, 10 * KiB))
DEFINE(of_60_kib, 60 * KiB, realloc(NULL, 60 * KiB))

static void *work(void *unused)
{
    for (size_t round = 0; round < BYTES_EACH / (60 * KiB); round++) {
        of_60_kib();
        of_48_bytes();
        of_1_kib();
        of_10_kib();
    }
    return unused;
}

int main(void)
{
    for (int thread = 0; thread < THREADS; thread++)
        join(start_thread(work, NULL));
    printf("%zu\n", THREADS * BYTES_EACH);
    return 0;
}
