/* The program maps memory just behind the workspace, and then asks for more than fits before it. */
#include "victim.h"

#define SIZE (16 * MiB)

static void *work(void *mark)
{
    for (int round = 0; round < 4; round++) {
        char *buffer = calloc(1, SIZE);
        CHECK(holds(buffer, SIZE, 0));
        check_and_free(fill(buffer, SIZE, (int)(size_t)mark), SIZE, (int)(size_t)mark);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    char *buffer = filled(BIG, 1);
    char *obstacle = buffer + 4 * MiB;
    CHECK(mmap(obstacle, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
          obstacle);
    fill(obstacle, SIZE, 2);

    if (is(argv[1], "realloc")) {
        buffer = realloc(buffer, SIZE);
        fill(buffer + BIG, SIZE - BIG, 3);
    } else if (is(argv[1], "threads")) {
        pthread_t threads[4];
        for (size_t index = 0; index < COUNT(threads); index++)
            threads[index] = start_thread(work, (void *)(3 + index));
        for (size_t index = 0; index < COUNT(threads); index++)
            join(threads[index]);
    }
    work((void *)9);
    use(MiB);
    check_and_free(buffer, BIG, 1);
    malloc_trim(0);
    CHECK(holds(obstacle, SIZE, 2));
}
