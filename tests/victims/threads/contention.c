/* Threads fight over the heap: they reuse a few sizes, swap buffers, resize, protect and zero them,
 * while the main thread trims and forks. Every buffer carries its owner's mark on each page.
 * Prints the gets that it made and the most bytes that can have been live, as JSON. */
#include "stumble.h"

#define THREADS 6
#define ROUNDS 60000
#define LARGEST (4 * BIG)

struct head {
    size_t size;
    size_t mark;
};

static struct head *swapped[4];
static size_t gets;
static size_t running = THREADS;

static struct head *stamp(struct head *head, size_t size, size_t mark)
{
    CHECK(head != NULL && malloc_usable_size(head) >= size);
    for (size_t at = 0; at < size; at += 32 * KiB)
        head[at / sizeof *head] = (struct head){size, mark};
    return head;
}

static void verify(const struct head *head, size_t size, size_t mark)
{
    for (size_t at = 0; at < size; at += 32 * KiB)
        CHECK(head[at / sizeof *head].mark == mark);
}

static size_t live_one_life(size_t random, size_t mark)
{
    size_t size = random % 16 != 0 ? BIG : BIG * (1 + (random >> 4) % 3);
    size_t chance = (random >> 8) % 1024;
    struct head *head = chance == 0 ? calloc(1, size) : malloc(size);
    CHECK(chance != 0 || holds(head, size, 0));
    stamp(head, size, mark);
    if (chance == 1) {
        head = realloc(head, LARGEST);
        verify(head, size, mark);
        stamp(head, LARGEST, mark);
    } else if (chance == 2) {
        sched_yield();
    } else if (chance == 3 && aligned(head, PAGE)) {
        CHECK(mprotect(head, size, PROT_READ) == 0);
    }
    verify(head, head->size, mark);
    if (chance >= 992)
        head = __atomic_exchange_n(&swapped[chance % COUNT(swapped)], head, __ATOMIC_ACQ_REL);
    if (head != NULL)
        verify(head, head->size, head->mark);
    free(head);
    return 1 + (chance == 1);
}

static void *work(void *argument)
{
    size_t made = 0;
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t mark = (size_t)argument * ROUNDS + round;
        made += live_one_life(mark * 0x9e3779b97f4a7c15 >> 32, mark);
    }
    __atomic_add_fetch(&gets, made, __ATOMIC_SEQ_CST);
    __atomic_sub_fetch(&running, 1, __ATOMIC_SEQ_CST);
    return NULL;
}

static void child_work(void)
{
    for (size_t round = 0; round < 20; round++)
        use(BIG);
}

int main(void)
{
    pthread_t threads[THREADS];
    for (size_t index = 0; index < THREADS; index++)
        threads[index] = start_thread(work, (void *)index);
    make_others_stumble();
    for (unsigned round = 0; __atomic_load_n(&running, __ATOMIC_SEQ_CST) != 0; round++) {
        usleep(30000);
        if (round % 4 == 3)
            in_child(child_work);
        else
            malloc_trim(0);
    }
    for (size_t index = 0; index < THREADS; index++)
        join(threads[index]);
    for (size_t index = 0; index < COUNT(swapped); index++)
        free(swapped[index]);
    printf("{\"made\": %zu, \"most\": %zu}\n", gets, (2 * THREADS + COUNT(swapped)) * LARGEST);
}
