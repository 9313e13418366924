/* Threads reuse one buffer each, fast enough to collide, then free it and end. What they leave must
 * serve the next get, go back on a trim or in time, and not be freed twice. */
#include "stumble.h"

#define THREADS 4
#define SIZE (8 * MiB)

static pthread_barrier_t barrier;
static bool stop;
static void *last[THREADS];

static void *work(void *argument)
{
    void **buffer = argument;
    do {
        free(*buffer);
        *buffer = malloc(SIZE);
    } while (!raised(&stop));
    touch(*buffer, SIZE, PAGE);
    pthread_barrier_wait(&barrier);
    free(*buffer);
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && pthread_barrier_init(&barrier, NULL, THREADS) == 0);
    size_t before = resident();
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++)
        threads[index] = start_thread(work, &last[index]);
    make_others_stumble();
    usleep(120000);
    raise_flag(&stop);
    for (size_t index = 0; index < THREADS; index++)
        join(threads[index]);

    if (is(argv[1], "twice")) {
        set_limit(RLIMIT_CORE, 0);
        free(last[THREADS - 1]);
    } else if (is(argv[1], "reuse")) {
        use(THREADS * SIZE);
    } else if (is(argv[1], "trim")) {
        malloc_trim(0);
        CHECK(resident() < before + SIZE / 2);
    } else {
        WAIT_UNTIL(resident() < before + SIZE / 2 && thread_count() == 1);
    }
}
