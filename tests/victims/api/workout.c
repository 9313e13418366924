/* A seeded mix of every call on sizes either side of the threshold, in three threads. The suites
 * use it wherever any busy program will do. */
#include "victim.h"

static void *work(void *first_seed)
{
    unsigned seed = (unsigned)(uintptr_t)first_seed;
    struct {
        char *bytes;
        size_t size;
        int mark;
    } slots[8] = {0};
    for (int round = 0; round < 300; round++) {
        __auto_type slot = &slots[(size_t)rand_r(&seed) % COUNT(slots)];
        size_t size = 1 + (size_t)rand_r(&seed) % (round % 2 ? 4 * KiB : BIG);
        int kind = rand_r(&seed) % 4;
        CHECK(!slot->bytes || holds(slot->bytes, slot->size, slot->mark));
        if (kind == 0) {
            slot->bytes = realloc(slot->bytes, size);
            CHECK(holds(slot->bytes, size < slot->size ? size : slot->size, slot->mark));
        } else {
            free(slot->bytes);
            slot->bytes = kind == 1   ? malloc(size)
                          : kind == 2 ? memalign(64, size)
                                      : calloc(size, 1);
            CHECK(kind != 3 || holds(slot->bytes, size, 0));
        }
        CHECK(malloc_usable_size(slot->bytes) >= size);
        slot->size = size;
        slot->mark = rand_r(&seed);
        fill(slot->bytes, size, slot->mark);
    }
    for (size_t i = 0; i < COUNT(slots); i++)
        free(slots[i].bytes);
    return NULL;
}

int main(void)
{
    pthread_t first = start_thread(work, (void *)1), second = start_thread(work, (void *)2);
    work((void *)3);
    join(first);
    join(second);
    puts("done");
}
