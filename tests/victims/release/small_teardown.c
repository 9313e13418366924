/* small_teardown up|down|scattered|late|elsewhere: frees 64 MiB of small blocks in that order, with
 * a temporary now and then. glibc then trims its heap, unless a block at the top is kept from it.
 * `late` frees the topmost only after other work. `elsewhere` frees all in another thread. */
#include "victim.h"

#define SIZE (8 * KiB)
#define BLOCKS 8192

static void work(void)
{
    for (int round = 0; round < 200; round++) {
        char *first = filled(SIZE, 1);
        free(filled(SIZE, 1));
        free(first);
    }
}

static char *blocks[BLOCKS];

static void *tear_down(void *order)
{
    size_t stride = is(order, "down") ? BLOCKS - 1 : is(order, "scattered") ? 3571 : 1;
    for (size_t step = 1; step <= BLOCKS; step++) {
        if (step == BLOCKS && is(order, "late"))
            work();
        check_and_free(blocks[(step * stride + (stride == 1 ? BLOCKS - 1 : 0)) % BLOCKS], SIZE, 2);
        if (step % 16 == 0)
            free(filled(SIZE, 3));
    }
    return NULL;
}

static pthread_barrier_t barrier;

/* It starts early, since what a start allocates would lie at the top. */
static void *wait_and_tear_down(void *unused)
{
    (void)unused;
    pthread_barrier_wait(&barrier);
    return tear_down("up");
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t other = start_thread(wait_and_tear_down, NULL);
    size_t before = resident();
    work();
    for (size_t index = 0; index < BLOCKS; index++)
        blocks[index] = filled(SIZE, 2);
    if (is(argv[1], "elsewhere")) {
        work();
        pthread_barrier_wait(&barrier);
        join(other);
    } else {
        tear_down(argv[1]);
    }
    CHECK(resident() < before + 8 * MiB);
}
