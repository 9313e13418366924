/* small_idlers trim|decay: threads use small blocks over and over, and then wait. What they freed
 * must reach glibc on malloc_trim, or when idle buffers decay, without their help. */
#include <malloc.h>

#include "victim.h"

#define THREADS 4

static pthread_barrier_t barrier;

static void *work_and_wait(void *unused)
{
    for (int round = 0; round < 100; round++) {
        char *blocks[10];
        for (size_t index = 0; index < COUNT(blocks); index++)
            blocks[index] = filled(50 * KiB, 1);
        for (size_t index = 0; index < COUNT(blocks); index++)
            free(blocks[index]);
    }
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (size_t index = 0; index < THREADS; index++)
        threads[index] = start_thread(work_and_wait, NULL);
    pthread_barrier_wait(&barrier);
    CHECK((mallinfo2().uordblks > MiB) == under_tarn());
    if (is(argv[1], "trim"))
        malloc_trim(0);
    else
        leave_idle_memory();
    WAIT_UNTIL(mallinfo2().uordblks < 100 * KiB);
    pthread_barrier_wait(&barrier);
    for (size_t index = 0; index < THREADS; index++)
        join(threads[index]);
}
