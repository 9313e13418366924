/* One thread allocates 500 buffers; another resizes some and frees them all. */
#include "victim.h"

static int ends[2];

static void *consume(void *unused)
{
    char *buffer;
    for (int i = 0; read(ends[0], &buffer, sizeof buffer) == sizeof buffer; i++)
        check_and_free(i % 4 ? buffer : realloc(buffer, 2 * BIG), PAGE, i);
    return unused;
}

int main(void)
{
    CHECK(pipe(ends) == 0);
    pthread_t consumer = start_thread(consume, NULL);
    for (int i = 0; i < 500; i++) {
        char *buffer = fill(malloc(70000 + (size_t)i), PAGE, i);
        CHECK(write(ends[1], &buffer, sizeof buffer) == sizeof buffer);
    }
    close(ends[1]);
    join(consumer);
}
